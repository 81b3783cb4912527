package host

import (
	"errors"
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
	// grain covers the coarseness of file times, of start times and of the uptime.
	// No kernel comes round to the same pid in that time.
	grain = 50 * time.Millisecond
)

var errUnproven = errors.New("its pid file names a process that did not start when that file was written, and that works in another directory; " +
	"the pid has been reused, or the NodeManager is in another pid namespace")

// provesRoot reports whether p is the process that the pid file was written for.
func (t *tree) provesRoot(table *processTable, p process) bool {
	lead := t.written.Sub(table.boot.Add(p.started))
	return !table.boot.IsZero() && -grain <= lead && lead <= launchTime || t.houses(table, p)
}

// provesSession reports whether a session without its leader is still the root's. It
// might be that of a daemon whose parent was given the same pid.
func (t *tree) provesSession(table *processTable, members *roster) bool {
	for p := range table.session(t.root) {
		if members.current[p.pid].proven || t.sessionHeld != 0 && p.started <= t.sessionHeld+grain || t.houses(table, p) {
			return true
		}
	}
	return false
}

// houses reports whether p works in the container's directory, where YARN starts it.
// Unlike the times, that survives a step of the wall clock.
func (t *tree) houses(table *processTable, p process) bool {
	dir, err := os.Readlink(table.proc.ofPID(p.pid, "cwd"))
	return err == nil && filepath.Base(dir) == t.name
}

func (t *tree) noteSession(table *processTable, members *roster) {
	for _, p := range members.current {
		if p.proven && p.session == t.root && !table.boot.IsZero() {
			t.sessionHeld = table.taken.Sub(table.boot)
		}
	}
}

// anyProven reports whether a living process on the roster is proven.
func (r *roster) anyProven() bool {
	for _, p := range r.current {
		if p.proven && p.alive() {
			return true
		}
	}
	return false
}

// isStill reports whether a pid still belongs to the process that started at that time.
func (d procDir) isStill(files *reader, pid int, started time.Duration) bool {
	p, err := d.process(files, pid)
	return err == nil && p.started == started
}
