package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/kernelfile"
)

// clockSlack is how far the wall clock may be stepped, between the writing of a pid
// file and our first look at its process, without that process seeming too young.
// That is good enough to measure a process. To act on one takes the stricter tests in proof.go.
const clockSlack = time.Minute

// A Tree is the process that a pid file names, its session, and their descendants.
type Tree struct {
	// Root is the pid in the file, or 0 until that has been read.
	Root int
	// RootAlive is as of the last Gather.
	RootAlive bool

	written time.Time // the pid file's modification time
	name    string    // the pid file's, less its extension: a container's id

	rootSeen    bool
	rootStarted time.Duration // if rootSeen
	// sessionProvenAt is the last time, since boot, that a proven process was in the root's session.
	sessionProvenAt time.Duration
}

// ReadPIDFile starts the tree anew if the file has changed. The error wraps ErrNoProcess if there is no file.
func (t *Tree) ReadPIDFile(path string) error {
	info, err := os.Stat(path)
	var pid int64
	if err == nil {
		pid, err = kernelfile.Number(path)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%w: there is no pid file %s", ErrNoProcess, path)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w; run as the NodeManager's user or as root", err)
	case err != nil:
		return err
	case pid <= 1: // Everything descends from these.
		return fmt.Errorf("parse %s: found pid %d, want one above 1", path, pid)
	}
	if int(pid) != t.Root || !info.ModTime().Equal(t.written) {
		*t = Tree{Root: int(pid), written: info.ModTime(), name: strings.TrimSuffix(info.Name(), ".pid")}
	}
	return nil
}

// Gather makes members the tree's processes. Those that are members already
// stay, since nothing else ties an orphan with a session of its own to the tree.
func (t *Tree) Gather(table *Table, members *Set) error {
	root, exists := table.ByPID[t.Root]
	if !exists {
		if err := table.FS.checkNotHidden(t.Root); err != nil {
			t.RootAlive = false
			return err
		}
	}
	ours := exists && t.recognizes(root, table.boot)
	t.RootAlive = ours && root.Alive()

	members.begin()
	// Proven processes go first, since their descendants are proven too.
	members.addSurvivors(table, true)
	switch {
	case ours:
		t.rootSeen, t.rootStarted = true, root.Started
		members.addFamily(table, root, members.current[t.Root].Proven || t.provesRoot(table, root))
	case !exists: // A session outlives its leader, and keeps the pid from being reused.
		proven := t.provesSession(table, members)
		for _, p := range table.session(t.Root) {
			members.addFamily(table, p, proven)
		}
	}
	members.addSurvivors(table, false)
	members.finish()
	t.noteSession(table, members)
	return nil
}

// recognizes tells the root from a later process that was given its pid.
func (t *Tree) recognizes(p Process, boot time.Time) bool {
	if t.rootSeen {
		return p.Started == t.rootStarted
	}
	return boot.IsZero() || boot.Add(p.Started).Before(t.written.Add(clockSlack))
}
