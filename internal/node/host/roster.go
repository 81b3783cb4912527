package host

import (
	"errors"
	"io/fs"
	"time"
)

// A roster is a changing set of processes, and the CPU time that they have used.
// Each roll call is a begin, an add for each process, and a finish.
type roster struct {
	current, previous map[int]process

	cpuTime time.Duration // never decreases, whoever leaves
	// unreaped is the time of those who left at the last roll call, which has been
	// counted but has not yet shown up in a parent's reapedCPU.
	unreaped time.Duration
}

func (r *roster) begin() {
	r.current, r.previous = r.previous, r.current
	if r.current == nil {
		r.current = map[int]process{}
	}
	clear(r.current)
}

// add reports whether p is new to this roll call. Its first entry stands.
func (r *roster) add(p process) bool {
	_, present := r.current[p.pid]
	if !present {
		r.current[p.pid] = p
	}
	return !present
}

// finish counts the CPU time since the last roll call. A plain sum would fall
// whenever an orphan exits, and so hide what the others used meanwhile.
func (r *roster) finish() {
	var reaped, departed time.Duration
	for pid, p := range r.current {
		before := r.previous[pid]
		if before.started != p.started {
			before = process{}
		}
		r.cpuTime += max(p.cpu-before.cpu, 0)
		reaped += max(p.reapedCPU-before.reapedCPU, 0)
	}
	for pid, before := range r.previous {
		if p, present := r.current[pid]; !present || p.started != before.started {
			departed += before.cpu + before.reapedCPU
		}
	}
	// Reaped time covers children too brief to be seen, but repeats that of those
	// who were. It comes one call late if a child goes just after its parent was read.
	reaped = max(reaped-r.unreaped, 0)
	r.cpuTime += max(reaped-departed, 0)
	r.unreaped = max(departed-reaped, 0)
}

// callPIDs calls the roll of the given processes. If it fails, the last one stands.
func (r *roster) callPIDs(files *reader, proc procDir, pids []int) error {
	r.begin()
	for _, pid := range pids {
		p, err := proc.refresh(files, pid, r.previous[pid])
		switch {
		case err == nil:
			r.add(p)
		case vanished(err) || errors.Is(err, fs.ErrPermission):
			err = proc.concealed(files, pid)
		}
		if err != nil {
			r.current, r.previous = r.previous, r.current
			return err
		}
	}
	r.finish()
	return nil
}

// oldest returns the living process that started first.
func (r *roster) oldest() (oldest process, found bool) {
	for _, p := range r.current {
		if p.alive() && (!found || p.started < oldest.started) {
			oldest, found = p, true
		}
	}
	return oldest, found
}

// memory is in bytes. It does not measure again those who have not run.
func (r *roster) memory(files *reader, proc procDir) (int64, error) {
	var total int64
	for pid, p := range r.current {
		before := r.previous[pid]
		if p.memory = before.memory; p.memory == 0 || p.clock == 0 || p.clock != before.clock {
			var err error
			if p.memory, err = proc.memory(files, pid); err != nil {
				return 0, err
			}
		}
		r.current[pid] = p
		total += p.memory
	}
	return total, nil
}

// A counter keeps CPU time from decreasing when its source starts again, as that
// of a recreated cgroup does.
type counter struct{ last, total time.Duration }

func (c *counter) advance(now time.Duration) time.Duration {
	c.total += max(now-c.last, 0)
	c.last = now
	return c.total
}
