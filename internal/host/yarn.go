package host

import (
	"fmt"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// readYARNLimits adds to a reading the limits at and above YARN's own cgroup that are tighter than the node's.
func (n *Node) readYARNLimits(reading Reading) (Reading, error) {
	if n.yarn == nil {
		return reading, nil
	}
	// On v1, YARN may have a cgroup with either controller alone.
	switch memory, err := n.yarn.memoryCeiling(&n.files); {
	case vanished(err):
	case err != nil:
		return Reading{}, fmt.Errorf("read YARN's memory limit: %w", err)
	case wire.MiBOf(memory) < reading.Memory:
		reading.YARNMemory = wire.MiBOf(memory)
	}
	switch cpus, err := n.yarn.cpuCeiling(&n.files); {
	case err != nil:
		return Reading{}, fmt.Errorf("read YARN's CPU limit: %w", err)
	case cpus < reading.CPUs:
		reading.YARNCPUs = cpus
	}
	return reading, nil
}
