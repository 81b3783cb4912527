package host

import (
	"log/slog"

	"github.com/headroom-scheduler/headroom/internal/node/cgroup"
)

// OOMs is what the kernel's OOM killer has done between two counts.
type OOMs struct {
	// InNode counts the processes that it killed in the node, for whatever limit. For a
	// process tree it is the same as OnMachine.
	InNode, OnMachine int
	// Exhausted is true if a v2 cgroup that is the node, or one above it, ran out. On
	// v1 an Alarm says so, and for a whole host nothing does.
	Exhausted bool
}

// An OOMCounter follows the kernel's OOM killer. Before Linux 4.13 it counts nothing.
type OOMCounter struct {
	node            *Node
	machine, cgroup cgroup.Counters
	machineRose     bool // at the last count
	// nodeManager is the one through which a sidecar reads the cgroup, until it has been seen to end.
	nodeManager *NodeManager
}

// OOMCounter returns a counter that starts now. It may be used at the same time as n.
func (n *Node) OOMCounter() *OOMCounter {
	c := &OOMCounter{node: n, machine: cgroup.Counters{}, cgroup: cgroup.Counters{}, machineRose: true, nodeManager: n.nodeManager}
	c.Count()
	return c
}

// Count returns what has happened since it was last called.
func (c *OOMCounter) Count() OOMs {
	kills, err := c.node.procfs.OOMKills()
	found := OOMs{OnMachine: c.machine.Rise("kills", kills, err)}
	switch {
	case c.node.group == nil:
		found.InNode = found.OnMachine
	// On v1 a count reads every container, so it waits for the machine's count, which rises just before a cgroup's.
	case c.node.env.CgroupVersion == 2 || found.OnMachine > 0 || c.machineRose:
		found.InNode, found.Exhausted = c.node.group.CountOOMs(c.cgroup)
	}
	c.machineRose = found.OnMachine > 0

	// A kill that ends the NodeManager also ends a sidecar's view of its cgroup, so the coincidence has to do.
	if c.nodeManager != nil && !c.nodeManager.Running() {
		if c.nodeManager = nil; found.OnMachine > 0 {
			found.InNode, found.Exhausted = found.OnMachine, true
		}
	}
	return found
}

// LimitKills starts to follow the kills at containers' own limits, beneath a cgroup such as "/hadoop-yarn".
func (n *Node) LimitKills(hierarchy string, log *slog.Logger) *cgroup.LimitKills {
	return cgroup.FollowLimitKills(n.cgroups, hierarchy, log)
}

// Wake says what the kernel had to tell an Alarm.
type Wake struct {
	Hinted bool
	// Exhausted is true if a v1 cgroup that is the node, or one above it, ran out.
	Exhausted bool
}
