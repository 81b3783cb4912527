package host

import (
	"fmt"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// neighbourScope is a node that consists of the processes in the NodeManager's container, for
// when that container's cgroup cannot be seen. Nothing here tells its limits.
type neighbourScope struct {
	neighbour *Neighbour
	table     processTable
	members   roster
}

func newNeighbourScope(b *Neighbour, proc procDir) *neighbourScope {
	return &neighbourScope{neighbour: b, table: processTable{proc: proc}}
}

func (s *neighbourScope) narrow(files *reader, reading Reading) (Reading, error) {
	used, err := s.memory(files)
	reading.Used, reading.Dirty, reading.CPUTime = wire.MiBOf(used), 0, s.members.cpuTime
	return reading, err
}

// memory is in bytes.
func (s *neighbourScope) memory(files *reader) (int64, error) {
	if err := s.table.scan(files); err != nil {
		return 0, err
	}
	nodeManager, found := s.table.byPID[s.neighbour.pid]
	if !found || nodeManager.started != s.neighbour.started || !nodeManager.alive() {
		return 0, fmt.Errorf("%w: the NodeManager, pid %d, has exited", ErrNoProcess, s.neighbour.pid)
	}
	s.members.begin()
	enrol(&s.members, &s.table, nodeManager, false)
	for known := range s.table.still(s.members.previous) {
		enrol(&s.members, &s.table, known, false)
	}
	// That leaves the pod's other containers, and the orphans and the entrypoint of this one.
	for pid, p := range s.table.byPID {
		if _, enrolled := s.members.current[pid]; enrolled {
			continue
		}
		if container, err := containerOf(files, s.table.proc.ofPID(pid, "mountinfo")); err == nil && container == s.neighbour.container {
			enrol(&s.members, &s.table, p, false)
		}
	}
	s.members.finish()
	return s.members.memory(files, s.table.proc)
}
