package host

import (
	"errors"
	"fmt"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/cgroup"
	"github.com/headroom-scheduler/headroom/internal/node/kernelfile"
	"github.com/headroom-scheduler/headroom/internal/node/proc"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// A scope is the part of a machine that a node consists of. It is for one goroutine.
type scope interface {
	// narrow turns a reading of the whole machine into one of the node.
	narrow(machine Reading) (Reading, error)
	// memory is what ReadMemory returns.
	memory() (cgroup.Memory, error)
}

// hostScope is a node that has the whole machine.
type hostScope struct {
	procfs proc.FS
	files  kernelfile.Kept
}

func (s hostScope) narrow(machine Reading) (Reading, error) {
	machine.Load = s.procfs.Load()
	return machine, nil
}

func (s hostScope) memory() (cgroup.Memory, error) {
	memory, err := s.procfs.Memory(s.files)
	return cgroup.Memory{Used: wire.MiBOf(memory.Used), Dirty: wire.MiBOf(memory.Dirty)}, err
}

// cgroupScope is a node that consists of one cgroup.
type cgroupScope struct {
	meter   cgroup.Meter
	procfs  proc.FS
	members proc.Set // only without CPU accounting
}

func (s *cgroupScope) narrow(machine Reading) (Reading, error) {
	reading, err := applyLimits(machine, s.meter.Group)
	if err != nil {
		return Reading{}, err
	}
	memory, err := cgroup.ReadOnce(s.meter.Group)
	if err != nil {
		return Reading{}, err
	}
	reading.Used, reading.Dirty = memory.Used, memory.Dirty
	reading.CPUTime, err = s.cpuTime()
	return reading, err
}

func (s *cgroupScope) memory() (cgroup.Memory, error) { return s.meter.Read() }

func (s *cgroupScope) cpuTime() (time.Duration, error) {
	used, err := s.meter.Group.CPUTime()
	if !errors.Is(err, cgroup.ErrNoCPUAccounting) {
		return used, err
	}
	pids, err := cgroup.PIDs(s.meter.Group)
	if err == nil {
		err = s.members.Update(s.procfs, pids)
	}
	return s.members.CPUTime(), err
}

// applyLimits lowers the size in a reading to the limits at and above a cgroup.
func applyLimits(reading Reading, group cgroup.Group) (Reading, error) {
	memory, err := group.MemoryLimit()
	if err != nil {
		return Reading{}, err
	}
	cpus, err := group.CPULimit()
	reading.Memory, reading.CPUs = min(reading.Memory, wire.MiBOf(memory)), min(reading.CPUs, cpus)
	return reading, err
}

// treeScope is a node that consists of the NodeManager and its descendants.
type treeScope struct {
	pidFile string
	cgroups cgroup.Hierarchy // nil if none is mounted
	table   proc.Table
	tree    proc.Tree
	members proc.Set
}

// narrow applies the limits of whatever cgroup the NodeManager is in.
func (s *treeScope) narrow(reading Reading) (Reading, error) {
	memory, err := s.memory()
	reading.Used, reading.CPUTime = memory.Used, s.members.CPUTime()
	if err != nil || s.cgroups == nil {
		return reading, err
	}
	name, err := s.cgroups.NameIn(s.table.FS.FileOf(s.tree.Root, "cgroup"))
	if err != nil {
		return Reading{}, err
	}
	group, _ := s.cgroups.Find(name)
	return applyLimits(reading, group)
}

func (s *treeScope) memory() (cgroup.Memory, error) {
	if err := s.tree.ReadPIDFile(s.pidFile); err != nil {
		return cgroup.Memory{}, err
	}
	if err := s.table.Scan(); err != nil {
		return cgroup.Memory{}, err
	}
	if err := s.tree.Gather(&s.table, &s.members); err != nil {
		return cgroup.Memory{}, err
	}
	// Without the NodeManager, what is left of its tree may not be all that runs.
	if !s.tree.RootAlive {
		return cgroup.Memory{}, fmt.Errorf("%w: pid %d from %s has exited; start the NodeManager", ErrNoProcess, s.tree.Root, s.pidFile)
	}
	used, err := s.members.Memory(s.table.FS)
	return cgroup.Memory{Used: wire.MiBOf(used)}, err
}

// sidecarScope is a node that consists of the processes in the NodeManager's container, for
// when that container's cgroup cannot be seen. Nothing here tells the container's limits.
type sidecarScope struct {
	nodeManager *NodeManager
	table       proc.Table
	members     proc.Set
}

func (s *sidecarScope) narrow(reading Reading) (Reading, error) {
	memory, err := s.memory()
	reading.Used, reading.Dirty, reading.CPUTime = memory.Used, 0, s.members.CPUTime()
	return reading, err
}

func (s *sidecarScope) memory() (cgroup.Memory, error) {
	if err := s.table.Scan(); err != nil {
		return cgroup.Memory{}, err
	}
	known := s.nodeManager.process
	root, found := s.table.ByPID[known.PID]
	if !found || root.Started != known.Started || !root.Alive() {
		return cgroup.Memory{}, fmt.Errorf("%w: the NodeManager, pid %d, has exited", ErrNoProcess, known.PID)
	}
	// Outside the NodeManager's family are the pod's other containers, and the orphans and the entrypoint of this one.
	s.members.Gather(&s.table, root, func(pid int) bool {
		container, err := containerOf(s.table.FS.FileOf(pid, "mountinfo"))
		return err == nil && container == s.nodeManager.container
	})
	used, err := s.members.Memory(s.table.FS)
	return cgroup.Memory{Used: wire.MiBOf(used)}, err
}
