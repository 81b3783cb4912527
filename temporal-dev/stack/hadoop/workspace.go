package hadoop

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/gofrs/flock"
)

// plainPath is a path that Hadoop can take. The NodeManager writes paths unquoted
// into shell scripts, and reads others as URIs or as comma-separated lists.
var plainPath = regexp.MustCompile(`^[\w./-]+$`)

// workspace is the directory that one cluster owns.
type workspace struct {
	root string // always a plainPath
	link string // set when root goes through a symbolic link made to get one
	lock *flock.Flock
}

// openWorkspace locks dir/cluster and empties it. Were it kept, the ResourceManager
// would recover the applications of an earlier run.
func openWorkspace(dir string) (_ *workspace, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	w := &workspace{root: filepath.Join(dir, "cluster"), lock: flock.New(filepath.Join(dir, "cluster.lock"))}
	if exists(w.root) && !exists(w.lock.Path()) {
		return nil, fmt.Errorf("%s exists and was not made by Headroom; choose another directory", w.root)
	}
	locked, err := w.lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, fmt.Errorf("another cluster runs in %s; stop it, or choose another directory", dir)
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, w.close())
		}
	}()

	// A run that was killed leaves its containers behind.
	if err := killSessions(findContainers(w.root)); err != nil {
		return nil, err
	}
	if err := os.RemoveAll(w.root); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(w.path("tmp"), 0o755); err != nil {
		return nil, err
	}
	if plainPath.MatchString(w.root) {
		return w, nil
	}
	link := filepath.Join("/tmp", "headroom-yarn-"+rand.Text()) // TMPDIR may be no plainer.
	if err := os.Symlink(w.root, link); err != nil {
		return nil, err
	}
	w.root, w.link = link, link
	return w, nil
}

func (w *workspace) path(elem ...string) string {
	return filepath.Join(append([]string{w.root}, elem...)...)
}

// close leaves the files, for their logs.
func (w *workspace) close() error {
	var err error
	if w.link != "" {
		err = os.Remove(w.link)
	}
	return errors.Join(err, w.lock.Close())
}
