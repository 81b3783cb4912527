package proc

import (
	"errors"
	"io/fs"
	"strconv"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/kernelfile"
)

// A Table is every visible process at one moment. Reading them all is the
// only way to find a session, and cheaper than asking each of a JVM's threads for
// its children.
type Table struct {
	FS    FS
	ByPID map[int]Process

	boot  time.Time // zero if unknown
	taken time.Time // when the scan began
	// linked has the pids of each process's children and of the members of the session that it leads, some twice.
	linked   map[int][]int
	previous map[int]Process
}

// Scan reads every process.
func (t *Table) Scan() error {
	t.taken = time.Now()
	listed, err := kernelfile.List(t.FS.path, "")
	if err != nil {
		return err
	}
	t.ByPID, t.previous = t.previous, t.ByPID
	if t.ByPID == nil {
		t.ByPID, t.linked = make(map[int]Process, len(listed)), map[int][]int{}
	}
	clear(t.ByPID)
	clear(t.linked)
	for _, name := range listed {
		pid, err := strconv.Atoi(name)
		if err != nil {
			continue // It is no process.
		}
		p, err := t.FS.refresh(pid, t.previous[pid])
		if kernelfile.Vanished(err) || errors.Is(err, fs.ErrPermission) {
			continue
		}
		if err != nil {
			return err
		}
		t.ByPID[pid] = p
		t.linked[p.parent] = append(t.linked[p.parent], pid)
		t.linked[p.session] = append(t.linked[p.session], pid)
	}
	t.boot = t.FS.BootTime()
	return nil
}

// session returns the members of a session, some twice.
func (t *Table) session(id int) (members []Process) {
	for _, pid := range t.linked[id] {
		if p := t.ByPID[pid]; p.session == id {
			members = append(members, p)
		}
	}
	return members
}
