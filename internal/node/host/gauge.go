package host

import (
	"fmt"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
)

// A Gauge reads a node's memory and nothing else, cheaply enough to do so many
// times a second. It may be used at the same time as its Node, by one goroutine.
type Gauge struct{ node Node }

// Gauge returns a new gauge.
func (n *Node) Gauge() *Gauge {
	return &Gauge{Node{env: n.env, procfs: n.procfs, group: n.group, scope: n.newScope()}}
}

// Size returns the node's Memory and CPUs. It costs as much as a whole Reading.
func (g *Gauge) Size() (memory wire.MiB, cpus float64, err error) {
	reading, err := g.node.Read()
	return reading.Memory, reading.CPUs, err
}

// Read returns what a Reading calls Used and Dirty. For a process tree, whose dirty
// pages cannot be told from the machine's, dirty is 0.
func (g *Gauge) Read() (used, dirty wire.MiB, err error) {
	usedBytes, dirtyBytes, err := g.node.scope.memory()
	if err != nil {
		return 0, 0, fmt.Errorf("measure the node: %w", err)
	}
	return wire.MiBOf(usedBytes), wire.MiBOf(dirtyBytes), nil
}

// Unsettled reports whether the last Read may have been too high. See cgroup.Meter.
func (g *Gauge) Unsettled() bool {
	s, isCgroup := g.node.scope.(*cgroupScope)
	return isCgroup && s.meter.Unsettled()
}

// Lagging reports whether the last Read may have been too low. See cgroup.Meter.
func (g *Gauge) Lagging() bool {
	s, isCgroup := g.node.scope.(*cgroupScope)
	return isCgroup && s.meter.Lagging()
}

// Stalls is as in a Reading.
func (g *Gauge) Stalls() *capacitywire.Stalls { return g.node.stalls() }

// SumsProcesses reports whether the node is a process tree. Then Read stops counting a
// process as soon as it begins to exit, and OOM kills are the whole machine's.
func (g *Gauge) SumsProcesses() bool { return g.node.env.Scope == scopeProcesses }
