package host

import (
	"errors"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// cgroupScope is a node that consists of one cgroup.
type cgroupScope struct {
	group   cgroup
	proc    procDir
	pids    []int
	members roster
}

func (s *cgroupScope) narrow(files *reader, machine Reading) (Reading, error) {
	reading, err := confine(files, machine, s.group)
	if err != nil {
		return Reading{}, err
	}
	memory, err := s.group.tally(files)
	if err != nil {
		return Reading{}, err
	}
	reading.Used, reading.Dirty = wire.MiBOf(memory.surelyUsed()), wire.MiBOf(memory.dirty)
	reading.CPUTime, err = s.cpuTime(files)
	return reading, err
}

func (s *cgroupScope) cpuTime(files *reader) (time.Duration, error) {
	used, err := s.group.cpuTime(files)
	if !errors.Is(err, errNoCPUAccounting) {
		return used, err
	}
	if s.pids, err = appendMembers(s.pids[:0], files, s.group.dir()); err != nil {
		return 0, err
	}
	err = s.members.callPIDs(files, s.proc, s.pids)
	return s.members.cpuTime, err
}

// confine lowers the size in a reading to the limits at and above a cgroup.
func confine(files *reader, reading Reading, group cgroup) (Reading, error) {
	memory, err := group.memoryCeiling(files)
	if err != nil {
		return Reading{}, err
	}
	cpus, err := group.cpuCeiling(files)
	if err != nil {
		return Reading{}, err
	}
	reading.Memory = min(reading.Memory, wire.MiBOf(memory))
	reading.CPUs = min(reading.CPUs, cpus)
	return reading, nil
}
