package proc

import (
	"cmp"
	"errors"
	"io/fs"
	"iter"
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/kernelfile"
)

// A Table is every visible process at one moment. Reading them all is the
// only way to find a session, and cheaper than asking each of a JVM's threads for
// its children.
type Table struct {
	FS    FS
	ByPID map[int]Process

	boot     time.Time // zero if unknown
	taken    time.Time // when the scan began
	links    []link    // sorted by from
	previous map[int]Process
}

// A link leads from a process to a child, or to a member of the session it leads.
type link struct{ from, to int }

// Scan reads every process.
func (t *Table) Scan() error {
	t.taken = time.Now()
	listed, err := t.FS.library.AllProcs()
	if err != nil {
		return err
	}
	t.ByPID, t.previous = t.previous, t.ByPID
	if t.ByPID == nil {
		t.ByPID = make(map[int]Process, len(listed))
	}
	clear(t.ByPID)
	t.links = t.links[:0]
	for _, entry := range listed {
		pid := entry.PID
		p, err := t.FS.refresh(pid, t.previous[pid])
		if kernelfile.Vanished(err) || errors.Is(err, fs.ErrPermission) {
			continue
		}
		if err != nil {
			return err
		}
		t.ByPID[pid] = p
		t.links = append(t.links, link{p.parent, pid}, link{p.session, pid})
	}
	slices.SortFunc(t.links, func(a, b link) int { return cmp.Compare(a.from, b.from) })
	t.boot = t.FS.BootTime()
	return nil
}

// linkedTo yields the children of pid and the members of its session, some twice.
func (t *Table) linkedTo(pid int) iter.Seq[Process] {
	return func(yield func(Process) bool) {
		i, _ := slices.BinarySearchFunc(t.links, pid, func(l link, pid int) int { return cmp.Compare(l.from, pid) })
		for i < len(t.links) && t.links[i].from == pid && yield(t.ByPID[t.links[i].to]) {
			i++
		}
	}
}

// session yields the members of a session, some twice.
func (t *Table) session(id int) iter.Seq[Process] {
	return func(yield func(Process) bool) {
		for p := range t.linkedTo(id) {
			if p.session == id && !yield(p) {
				return
			}
		}
	}
}

// survivors yields those of some processes that are in the table, as they are now.
func (t *Table) survivors(earlier map[int]Process) iter.Seq[Process] {
	return func(yield func(Process) bool) {
		for _, known := range earlier {
			if p, ok := t.ByPID[known.PID]; ok && p.Started == known.Started && !yield(p) {
				return
			}
		}
	}
}
