package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

const holdFile = "hold.json"

// SetHold stops the node's agent from growing it. The agent passes the hold to
// its workflow as a pause, and only then removes it.
func (d Dir) SetHold(hold wire.Pause) error { return save(d.path(holdFile), hold) }

// Hold returns the hold, or nil. A file that cannot be read holds all the same.
func (d Dir) Hold() *wire.Pause {
	info, err := os.Stat(d.path(holdFile))
	if err != nil {
		return nil
	}
	hold, err := load[wire.Pause](d.path(holdFile))
	if err != nil {
		return &wire.Pause{Since: info.ModTime().UTC(), Note: wire.Note{Reason: "held by " + d.path(holdFile)}}
	}
	return &hold
}

// Release removes a hold, unless a later one has replaced it.
func (d Dir) Release(hold wire.Pause) error {
	if current := d.Hold(); current == nil || !current.Since.Equal(hold.Since) {
		return nil
	}
	return os.RemoveAll(d.path(holdFile))
}

// NoKillFile is the switch that stops all kills on a node for as long as it exists.
func (d Dir) NoKillFile() string { return d.path("no-kill") }

// MayKill reports whether the switch is known to be absent.
func (d Dir) MayKill() bool {
	_, err := os.Lstat(d.NoKillFile())
	return errors.Is(err, fs.ErrNotExist)
}

// LockResizes keeps the agent and an operator's command on its node from writing to
// YARN at once. It locks the directory itself, so it works on a full disk, and for any user.
func (d Dir) LockResizes(ctx context.Context) (unlock func(), err error) {
	lock := flock.New(string(d), flock.SetFlag(os.O_RDONLY))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, fmt.Errorf("wait for another resize of this node (lock %s): %w", d, err)
	}
	return func() { _ = lock.Close() }, nil // closing the file is what unlocks it
}
