package proc

import (
	"errors"
	"io/fs"
	"iter"
	"maps"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/kernelfile"
)

// A Set is a changing set of processes, and the CPU time that they have used.
// Each update is a begin, an add for each process, and a finish.
type Set struct {
	current, previous map[int]Process

	cpuTime time.Duration
	// unreaped is the time of the processes that left at the last update. It has been
	// counted, but has not yet shown up in a parent's reapedCPU.
	unreaped time.Duration
}

func (s *Set) begin() {
	s.current, s.previous = s.previous, s.current
	if s.current == nil {
		s.current = map[int]Process{}
	}
	clear(s.current)
}

// add reports whether p is new to this update. If it is not, the earlier entry stays.
func (s *Set) add(p Process) bool {
	_, present := s.current[p.PID]
	if !present {
		s.current[p.PID] = p
	}
	return !present
}

// addFamily adds p, its descendants, and the members of the sessions that they lead.
func (s *Set) addFamily(table *Table, p Process, proven bool) {
	if p.Proven = proven; s.add(p) {
		for _, pid := range table.linked[p.PID] {
			// A sleeping orphan still names its old parent, whose pid may have been reused.
			if relative := table.ByPID[pid]; relative.Started >= p.Started {
				s.addFamily(table, relative, proven)
			}
		}
	}
}

// addSurvivors adds the families of the last update's members that still run, and that were proven or else were not.
func (s *Set) addSurvivors(table *Table, proven bool) {
	for pid, known := range s.previous {
		if p, runs := table.ByPID[pid]; runs && p.Started == known.Started && known.Proven == proven {
			s.addFamily(table, p, proven)
		}
	}
}

// finish counts the CPU time since the last update. A plain sum would fall
// whenever an orphan exits, and so hide what the others used meanwhile.
func (s *Set) finish() {
	var reaped, departed time.Duration
	for pid, p := range s.current {
		before := s.previous[pid]
		if before.Started != p.Started {
			before = Process{}
		}
		s.cpuTime += max(p.cpu-before.cpu, 0)
		reaped += max(p.reapedCPU-before.reapedCPU, 0)
	}
	for pid, before := range s.previous {
		if p, present := s.current[pid]; !present || p.Started != before.Started {
			departed += before.cpu + before.reapedCPU
		}
	}
	// Reaped time covers children too brief to be seen, but repeats the time of those
	// that were. It comes one update late if a child goes just after its parent was read.
	reaped = max(reaped-s.unreaped, 0)
	s.cpuTime += max(reaped-departed, 0)
	s.unreaped = max(departed-reaped, 0)
}

// Update makes the set the given processes. If it fails, the set stays as it was.
func (s *Set) Update(procfs FS, pids []int) error {
	s.begin()
	for _, pid := range pids {
		p, err := procfs.refresh(pid, s.previous[pid])
		switch {
		case err == nil:
			s.add(p)
		case kernelfile.Vanished(err) || errors.Is(err, fs.ErrPermission):
			err = procfs.checkNotHidden(pid)
		}
		if err != nil {
			s.current, s.previous = s.previous, s.current
			return err
		}
	}
	s.finish()
	return nil
}

// Gather makes the set the families of root, of the present members, and of any other process that belongs.
func (s *Set) Gather(table *Table, root Process, belongs func(pid int) bool) {
	s.begin()
	s.addFamily(table, root, false)
	s.addSurvivors(table, false)
	for pid, p := range table.ByPID {
		if _, present := s.current[pid]; !present && belongs(pid) {
			s.addFamily(table, p, false)
		}
	}
	s.finish()
}

// All yields the members as they were at the last update.
func (s *Set) All() iter.Seq[Process] { return maps.Values(s.current) }

// Get returns a member, or the zero Process.
func (s *Set) Get(pid int) Process { return s.current[pid] }

// CPUTime never decreases, whichever processes leave.
func (s *Set) CPUTime() time.Duration { return s.cpuTime }

// Oldest returns the living member that started first.
func (s *Set) Oldest() (oldest Process, found bool) {
	for _, p := range s.current {
		if p.Alive() && (!found || p.Started < oldest.Started) {
			oldest, found = p, true
		}
	}
	return oldest, found
}

// AnyProven reports whether a living member is Proven.
func (s *Set) AnyProven() bool {
	for _, p := range s.current {
		if p.Proven && p.Alive() {
			return true
		}
	}
	return false
}

// Memory is in bytes. A process with exactly as many resident pages as at the last update is not measured again.
func (s *Set) Memory(procfs FS) (int64, error) {
	var total int64
	for pid, p := range s.current {
		before := s.previous[pid]
		if p.memory = before.memory; p.memory == 0 || p.resident == 0 || p.resident != before.resident || p.Started != before.Started {
			var err error
			if p.memory, err = procfs.MemoryOf(pid); err != nil {
				return 0, err
			}
		}
		s.current[pid] = p
		total += p.memory
	}
	return total, nil
}
