package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"
)

// clockSlack is how far the wall clock may be stepped, between the writing of a pid
// file and our first look at its process, without that process seeming too young.
// It serves to measure. To act on a process takes the proof in proof.go.
const clockSlack = time.Minute

// A tree is the process that a pid file names, its session, and their descendants.
type tree struct {
	root    int
	written time.Time // when the pid file was
	name    string    // the pid file's, less its extension: a container's id

	rootSeen    bool
	rootStarted time.Duration // if rootSeen
	rootAlive   bool          // at the last gather
	// sessionHeld is the last time, since boot, that a proven process was in the root's session.
	sessionHeld time.Duration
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
		*t = tree{root: int(pid), written: info.ModTime(), name: strings.TrimSuffix(info.Name(), ".pid")}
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
	// The proven go first, since they pass their proof on to their kin.
	for known := range table.still(members.previous) {
		if members.previous[known.pid].proven {
			enrol(members, table, known, true)
		}
	}
	switch {
	case ours:
		t.rootSeen, t.rootStarted = true, root.started
		enrol(members, table, root, members.current[t.root].proven || t.provesRoot(table, root))
	case !exists: // A session outlives its leader, and keeps the pid from being reused.
		proven := t.provesSession(table, members)
		for p := range table.session(t.root) {
			enrol(members, table, p, proven)
		}
	}
	for known := range table.still(members.previous) {
		enrol(members, table, known, false)
	}
	members.finish()
	t.noteSession(table, members)
	return nil
}

// recognizes tells the root from a later process that was given its pid.
func (t *tree) recognizes(p process, boot time.Time) bool {
	if t.rootSeen {
		return p.started == t.rootStarted
	}
	return boot.IsZero() || boot.Add(p.started).Before(t.written.Add(clockSlack))
}

func enrol(members *roster, table *processTable, p process, proven bool) {
	if p.proven = proven; members.add(p) {
		for kin := range table.tiedTo(p.pid) {
			// A sleeping orphan still names its old parent, whose pid may have been reused.
			if kin.started >= p.started {
				enrol(members, table, kin, proven)
			}
		}
	}
}
