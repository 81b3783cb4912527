// Package checkpoint holds what must outlive an agent on its node's own disk: its
// checkpoint, and the hold that an operator can set without any daemon.
package checkpoint

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
)

// Version is the format of the checkpoint and of the hold.
const Version = 1

// MaxBytes is the size limit of either file.
const MaxBytes = 4 << 20

const checkpointFile = "checkpoint.json"

// Why a file cannot be used.
var (
	ErrCorrupt = errors.New("corrupt")
	ErrNewer   = errors.New("written by a later release")
)

// State is what an agent knows after a restart.
type State struct {
	Node wire.Node `json:"node"`
	// Baseline belongs to the run of the NodeManager that YARN names. Once a node is
	// resized, neither daemon's node info has it any more.
	YARN     wire.YARNNode `json:"yarn,omitzero"`
	Baseline wire.Size     `json:"baseline,omitzero"`
	// BaselineStated is true if it came from the config, and so must not outlive that setting.
	BaselineStated bool `json:"baseline_stated,omitempty"`

	// Leased is set before YARN is asked for another size than the baseline, and cleared
	// once YARN was seen with the baseline.
	Leased    bool      `json:"leased"`
	RenewedAt time.Time `json:"renewed_at,omitzero"`
	ResizedAt time.Time `json:"resized_at,omitzero"`

	Standing nodewire.WorkflowStatus `json:"standing,omitzero"`
	// LastOrder is the sequence number of the last order that was carried out, in the standing's epoch.
	LastOrder  int64           `json:"last_order,omitempty"`
	LastResult eventwire.Event `json:"last_result,omitzero"`

	Journal []eventwire.Event `json:"journal,omitempty"`
	// Unconfirmed are the sizes written since YARN last confirmed one.
	Unconfirmed []wire.Size `json:"unconfirmed,omitempty"`
	// InFlight is a write to YARN that has no audit record yet.
	InFlight *Write `json:"in_flight,omitempty"`

	// Armed is set before YARN is asked to preempt, and cleared once it is disarmed.
	Armed    *Preemption `json:"armed,omitempty"`
	Deadline Deadline    `json:"deadline,omitzero"`
	// Evicting are the victims of the order in hand, saved before anything is done to them.
	Evicting []eventwire.Event `json:"evicting,omitempty"`
	// Kills are the evictions and the kernel's kills that the workflow has not acknowledged.
	Kills []eventwire.Event `json:"kills,omitempty"`
	// OOM is the last ExtremeKill, or the last kill by the kernel for the node's shortage.
	OOM capacitywire.Finding `json:"oom,omitzero"`

	// Physical is the size of a pod that its capacity was last fitted to, and DrainedAt when it was last told to drain.
	Physical  wire.MiB  `json:"physical_mb,omitempty"`
	DrainedAt time.Time `json:"drained_at,omitzero"`

	Account *totalswire.NodeTotals `json:"account,omitempty"`
}

// Preemption is a size that was sent to YARN with a deadline. Until another size
// replaces it, anyone's shrink of the node would kill.
type Preemption struct {
	NodeID string    `json:"node_id"`
	Size   wire.Size `json:"size"`
	Closed wire.Size `json:"closed"` // the size to go back to
}

// Deadline is what is known of the node's overcommit deadline, which YARN does not show.
// It lasts as long as the node's id and the run of the ResourceManager.
type Deadline struct {
	NodeID                 string    `json:"node_id"`
	ResourceManagerStarted time.Time `json:"resourcemanager_started,omitzero"`
	// None is true while nothing suggests that anyone has set one.
	None bool `json:"none,omitempty"`
	// MovedAt is when the agent last moved it far off. It is zero if someone may have set another since.
	MovedAt time.Time `json:"moved_at,omitzero"`
}

// Write is a resize, and the reason for it.
type Write struct {
	Event     eventwire.Event           `json:"event"`
	Rationale *capacitywire.Explanation `json:"rationale,omitempty"`
}

// Dir is an agent's state directory.
type Dir string

func (d Dir) path(name string) string { return filepath.Join(string(d), name) }

// Load reads the checkpoint. If there is none, the error is fs.ErrNotExist.
func (d Dir) Load() (State, error) { return load[State](d.path(checkpointFile)) }

// Save replaces the checkpoint atomically, and waits for the disk.
func (d Dir) Save(s State) error { return save(d.path(checkpointFile), s) }

// SetAside renames the checkpoint, for someone to look at, and returns its new path.
func (d Dir) SetAside(now time.Time) (string, error) {
	aside := d.path(checkpointFile + ".bad-" + now.UTC().Format("20060102T150405.000Z"))
	return aside, os.Rename(d.path(checkpointFile), aside)
}

// envelope has a checksum because a damaged digit in a baseline is still JSON.
type envelope struct {
	Version int             `json:"version"`
	CRC32   uint32          `json:"crc32"` // of Data without white space
	Data    json.RawMessage `json:"data"`
}

func save[T State | wire.Pause](path string, value T) error {
	data, err := json.Marshal(value)
	if err == nil {
		data, err = json.MarshalIndent(envelope{Version, crc32.ChecksumIEEE(data), data}, "", "  ")
	}
	if err == nil {
		// The temporary file goes beside the real one, so that the rename is atomic.
		err = renameio.WriteFile(path, append(data, '\n'), 0o644, renameio.WithTempDir(filepath.Dir(path)))
	}
	if err == nil {
		err = syncDir(filepath.Dir(path))
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

func syncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

func load[T State | wire.Pause](path string) (value T, err error) {
	f, err := os.Open(path)
	if err != nil {
		return value, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxBytes+1))
	if err != nil {
		return value, err
	}
	if value, err = decode[T](data); err != nil {
		return value, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return value, nil
}

func decode[T State | wire.Pause](data []byte) (value T, err error) {
	if len(data) > MaxBytes {
		return value, fmt.Errorf("%w: larger than 4 MiB", ErrCorrupt)
	}
	var e envelope
	if err := json.Unmarshal(data, &e); err != nil {
		return value, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	if e.Version > Version {
		return value, fmt.Errorf("%w (format %d, and this one reads %d)", ErrNewer, e.Version, Version)
	}
	var compact bytes.Buffer
	if json.Compact(&compact, e.Data) != nil || crc32.ChecksumIEEE(compact.Bytes()) != e.CRC32 {
		return value, fmt.Errorf("%w: the checksum does not match", ErrCorrupt)
	}
	var decoded T
	if err := json.Unmarshal(e.Data, &decoded); err != nil {
		return value, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return decoded, nil
}
