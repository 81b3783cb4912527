package audit

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

func lockPath(stateDir string, actor Actor) string {
	return filepath.Join(stateDir, string(actor)+".lock")
}

// InUse reports whether a process has an actor's log open, which a daemon does for as long as it runs.
func InUse(stateDir string, actor Actor) (bool, error) {
	lock := flock.New(lockPath(stateDir, actor), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return !free, err
}
