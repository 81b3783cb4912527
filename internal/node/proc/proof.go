package proc

import (
	"os"
	"path/filepath"
	"time"
)

// A pid file holds only a number, which the kernel gives out again, and which means
// another process if the NodeManager is in another pid namespace. This file decides
// which processes are a container's beyond doubt.

const (
	// launchTime is the longest that a container's first process runs before its pid file is written.
	launchTime = 5 * time.Second
	// resolution covers the coarseness of file times, of start times and of the uptime.
	// No kernel comes round to the same pid in that time.
	resolution = 50 * time.Millisecond
)

// provesRoot reports whether p is the process that the pid file was written for.
func (t *Tree) provesRoot(table *Table, p Process) bool {
	lead := t.written.Sub(table.boot.Add(p.Started))
	return !table.boot.IsZero() && -resolution <= lead && lead <= launchTime || t.worksInContainerDir(table, p)
}

// provesSession reports whether a session without its leader is still the root's. It
// might be that of a daemon whose parent was given the same pid.
func (t *Tree) provesSession(table *Table, members *Set) bool {
	for _, p := range table.session(t.Root) {
		if members.current[p.PID].Proven || t.sessionProvenAt != 0 && p.Started <= t.sessionProvenAt+resolution || t.worksInContainerDir(table, p) {
			return true
		}
	}
	return false
}

// worksInContainerDir reports whether p works in the container's directory, where YARN starts it.
// Unlike the start time, that evidence survives a step of the wall clock.
func (t *Tree) worksInContainerDir(table *Table, p Process) bool {
	dir, err := os.Readlink(table.FS.FileOf(p.PID, "cwd"))
	return err == nil && filepath.Base(dir) == t.name
}

func (t *Tree) noteSession(table *Table, members *Set) {
	for _, p := range members.current {
		if p.Proven && p.session == t.Root && !table.boot.IsZero() {
			t.sessionProvenAt = table.taken.Sub(table.boot)
		}
	}
}
