package host

import (
	"cmp"
	"errors"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strconv"
	"time"
)

// A processTable is every visible process at one moment. Reading them all is the
// only way to find a session, and cheaper than asking each of a JVM's threads for
// its children.
type processTable struct {
	proc     procDir
	boot     time.Time // zero if unknown
	taken    time.Time // when the scan began
	byPID    map[int]process
	ties     []tie // sorted by elder
	previous map[int]process
}

// A tie leads from a process to a child, or to a member of the session it leads.
type tie struct{ elder, pid int }

func (t *processTable) scan(files *reader) error {
	t.taken = time.Now()
	dir, err := os.Open(t.proc.path)
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	names, err := dir.Readdirnames(0)
	if err != nil {
		return err
	}

	t.byPID, t.previous = t.previous, t.byPID
	if t.byPID == nil {
		t.byPID = make(map[int]process, len(names))
	}
	clear(t.byPID)
	t.ties = t.ties[:0]
	for _, name := range names {
		if name[0] < '0' || name[0] > '9' {
			continue
		}
		pid, err := strconv.Atoi(name)
		if err != nil {
			continue
		}
		p, err := t.proc.refresh(files, pid, t.previous[pid])
		if vanished(err) || errors.Is(err, fs.ErrPermission) {
			continue
		}
		if err != nil {
			return err
		}
		t.byPID[pid] = p
		t.ties = append(t.ties, tie{p.parent, pid}, tie{p.session, pid})
	}
	slices.SortFunc(t.ties, func(a, b tie) int { return cmp.Compare(a.elder, b.elder) })
	t.boot = readBootTime(files, t.proc)
	return nil
}

// tiedTo yields the children of pid and the members of its session, some twice.
func (t *processTable) tiedTo(pid int) iter.Seq[process] {
	return func(yield func(process) bool) {
		i, _ := slices.BinarySearchFunc(t.ties, pid, func(t tie, pid int) int { return cmp.Compare(t.elder, pid) })
		for i < len(t.ties) && t.ties[i].elder == pid && yield(t.byPID[t.ties[i].pid]) {
			i++
		}
	}
}

// session yields the members of a session, some twice.
func (t *processTable) session(id int) iter.Seq[process] {
	return func(yield func(process) bool) {
		for p := range t.tiedTo(id) {
			if p.session == id && !yield(p) {
				return
			}
		}
	}
}

// still yields those of some processes that are in the table, as they are now.
func (t *processTable) still(earlier map[int]process) iter.Seq[process] {
	return func(yield func(process) bool) {
		for _, known := range earlier {
			if p, ok := t.byPID[known.pid]; ok && p.started == known.started && !yield(p) {
				return
			}
		}
	}
}
