package host

import (
	"fmt"

	"github.com/headroom-scheduler/headroom/internal/node/cgroup"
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
// pages cannot be told from the machine's, Dirty is 0.
func (g *Gauge) Read() (cgroup.Memory, error) {
	memory, err := g.node.scope.memory()
	if err != nil {
		return cgroup.Memory{}, fmt.Errorf("measure the node: %w", err)
	}
	return memory, nil
}

// Stalls is as in a Reading.
func (g *Gauge) Stalls() *capacitywire.Stalls { return g.node.stalls() }

// SumsProcesses reports whether the node is a process tree. Then Read stops counting a
// process as soon as it begins to exit, and OOM kills are the whole machine's.
func (g *Gauge) SumsProcesses() bool { return g.node.env.Scope == scopeProcesses }
