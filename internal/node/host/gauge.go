package host

import (
	"fmt"
	"os"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
)

// A Gauge reads a node's memory and nothing else, cheaply enough to do so thousands of
// times a second. It may be used at the same time as its Node, by one goroutine.
type Gauge struct {
	node     Node // a copy, with readers of its own
	pressure pressureFiles
	open     reader // for the few files of each Read

	// These keep a check on a cgroup's memory.stat.
	last               tally
	used               int64
	firstRead          time.Time
	lagging, unsettled bool
}

// Gauge returns a new gauge.
func (n *Node) Gauge() *Gauge {
	g := &Gauge{node: Node{env: n.env, proc: n.proc, cgroups: n.cgroups, group: n.group, scope: hostScope{}}, pressure: n.pressureFiles()}
	g.open.kept = map[string]*os.File{}
	switch scope := n.scope.(type) {
	case *cgroupScope:
		g.node.scope = &cgroupScope{group: n.group, proc: n.proc}
	case *treeScope:
		g.node.scope = &treeScope{pidFile: scope.pidFile, cgroups: n.cgroups, table: processTable{proc: n.proc}}
	case *neighbourScope:
		g.node.scope = newNeighbourScope(scope.neighbour, n.proc)
	}
	return g
}

// Size returns the node's Memory and CPUs. It costs as much as a whole Reading.
func (g *Gauge) Size() (memory wire.MiB, cpus float64, err error) {
	reading, err := g.node.Read()
	return reading.Memory, reading.CPUs, err
}

// Read returns what a Reading calls Used and Dirty. For a process tree, whose dirty
// pages cannot be told from the machine's, dirty is 0.
func (g *Gauge) Read() (used, dirty wire.MiB, err error) {
	var usedBytes, dirtyBytes int64
	switch scope := g.node.scope.(type) {
	case *cgroupScope:
		usedBytes, dirtyBytes, err = g.readCgroup(scope.group)
	case *treeScope:
		usedBytes, err = scope.memory(&g.node.files)
	case *neighbourScope:
		usedBytes, err = scope.memory(&g.node.files)
	default:
		var memory machineMemory
		memory, err = readMeminfo(&g.open, g.node.proc)
		usedBytes, dirtyBytes = memory.used, memory.dirty
	}
	if err != nil {
		return 0, 0, fmt.Errorf("measure the node: %w", err)
	}
	return wire.MiBOf(usedBytes), wire.MiBOf(dirtyBytes), nil
}

func (g *Gauge) readCgroup(group cgroup) (used, dirty int64, err error) {
	now, err := group.tally(&g.open)
	if err != nil {
		return 0, 0, err
	}
	first, changed := g.firstRead.IsZero(), now.checksum != g.last.checksum
	if g.lagging = !first && now.lags(g.last); first || g.lagging {
		rouse(&g.node.files, group.dir())
	}
	if first {
		g.firstRead = time.Now()
	}
	g.unsettled = first || g.unsettled && !changed && time.Since(g.firstRead) < longestStandstill
	// The last tally stands while the file does, so that a slow rise adds up.
	if g.lagging || changed {
		g.last = now
	}
	// What has been freed stays so until the file says otherwise, though page cache takes its place.
	if changed || now.surelyUsed() < g.used {
		g.used = now.surelyUsed()
	}
	return g.used, now.dirty, nil
}

// Unsettled reports whether the last Read may have been too high, since the gauge is new and
// cannot yet tell what happened before it.
func (g *Gauge) Unsettled() bool { return g.unsettled }

// Lagging reports whether the last Read may have been too low. One a moment later should not be.
func (g *Gauge) Lagging() bool { return g.lagging }

// Stalls is as in a Reading.
func (g *Gauge) Stalls() *capacitywire.Stalls { return readStalls(&g.node.files, g.pressure) }

// SumsProcesses reports whether the node is a process tree. Then Read stops counting a
// process as soon as it begins to exit, and OOM kills are the whole machine's.
func (g *Gauge) SumsProcesses() bool { return g.node.env.Scope == scopeProcesses }
