package host

import (
	"fmt"

	"github.com/headroom-scheduler/headroom/internal/node/kernelfile"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// readYARNLimits adds to a reading the limits at and above YARN's own cgroup that are tighter than the node's.
func (n *Node) readYARNLimits(reading Reading) (Reading, error) {
	if n.yarn == nil {
		return reading, nil
	}
	// On v1, YARN may have a cgroup with either controller alone.
	switch memory, err := n.yarn.MemoryLimit(); {
	case kernelfile.Vanished(err):
	case err != nil:
		return Reading{}, fmt.Errorf("read YARN's memory limit: %w", err)
	case wire.MiBOf(memory) < reading.Memory:
		reading.YARNMemory = wire.MiBOf(memory)
	}
	switch cpus, err := n.yarn.CPULimit(); {
	case err != nil:
		return Reading{}, fmt.Errorf("read YARN's CPU limit: %w", err)
	case cpus < reading.CPUs:
		reading.YARNCPUs = cpus
	}
	return reading, nil
}

// YARN returns the cgroup that holds all containers as a node of its own, or nil if there can be none.
// While it does not exist, or lacks the memory controller, its readings fail with fs.ErrNotExist.
func (n *Node) YARN(hierarchy string) *Node {
	if n.cgroups == nil || hierarchy == "" {
		return nil
	}
	inner := &Node{env: n.env, procfs: n.procfs, cgroups: n.cgroups}
	inner.useCgroup(hierarchy, n.cgroups.Below(hierarchy))
	inner.scope = inner.newScope()
	return inner
}
