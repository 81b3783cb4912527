package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"
)

// clockSlack is how far the wall clock may be stepped, between the writing of a pid
// file and our first look at its process, without that process seeming too young.
const clockSlack = time.Minute

// A tree is the process that a pid file names, its session, and their descendants.
type tree struct {
	root    int
	written time.Time // when the pid file was

	rootSeen    bool
	rootStarted time.Duration // if rootSeen
	rootAlive   bool          // at the last gather
}

func (t *tree) readPIDFile(files *reader, path string) error {
	info, err := os.Stat(path)
	var pid int64
	if err == nil {
		pid, err = files.number(path)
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
	if int(pid) != t.root || !info.ModTime().Equal(t.written) {
		*t = tree{root: int(pid), written: info.ModTime()}
	}
	return nil
}

// gather calls the roll of the tree's processes. Those already on the roster stay
// on it, since nothing else ties an orphan with a session of its own to the tree.
func (t *tree) gather(files *reader, table *processTable, members *roster) error {
	root, exists := table.byPID[t.root]
	if !exists {
		if err := table.proc.concealed(files, t.root); err != nil {
			t.rootAlive = false
			return err
		}
	}
	ours := exists && t.recognizes(root, table.boot)
	t.rootAlive = ours && root.alive()

	members.begin()
	switch {
	case ours:
		t.rootSeen, t.rootStarted = true, root.started
		enrol(members, table, root)
	case !exists: // A session outlives its leader, and keeps the pid from being reused.
		for p := range table.tiedTo(t.root) {
			if p.session == t.root {
				enrol(members, table, p)
			}
		}
	}
	for _, known := range members.previous {
		if p, ok := table.byPID[known.pid]; ok && p.started == known.started {
			enrol(members, table, p)
		}
	}
	members.finish()
	return nil
}

// recognizes tells the root from a later process that was given its pid.
func (t *tree) recognizes(p process, boot time.Time) bool {
	if t.rootSeen {
		return p.started == t.rootStarted
	}
	return boot.IsZero() || boot.Add(p.started).Before(t.written.Add(clockSlack))
}

func enrol(members *roster, table *processTable, p process) {
	if members.add(p) {
		for kin := range table.tiedTo(p.pid) {
			// A sleeping orphan still names its old parent, whose pid may have been reused.
			if kin.started >= p.started {
				enrol(members, table, kin)
			}
		}
	}
}
