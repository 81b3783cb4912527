package observe

import (
	"cmp"
	"math"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/policy"
)

// inVCores converts a snapshot's CPU usage from cores, so that the node's vcores together stand for
// all that containers can use. A node has whole vcores, and a quota need not be whole or be the
// node's: with 1 vcore and a quota of half a core, 0.49 cores are 0.98 vcores.
func (o *Observer) inVCores(s *policy.Snapshot) {
	node := cmp.Or(float64(o.Physical.VCores), o.node.last.CPUs)
	usable := min(node, cmp.Or(o.node.last.YARNCPUs, node))
	if usable == 0 || usable == node && node == float64(s.Physical.VCores) {
		return
	}
	convert := func(cores *float64) *float64 {
		if cores == nil {
			return nil
		}
		return new(math.Round(1000**cores*float64(s.Physical.VCores)/usable) / 1000)
	}

	if used := s.NodeUsage.VCores; used != nil {
		// Other work costs containers nothing while it fits in the cores beyond YARN's quota.
		contested := max(0, *used-(node-usable))
		if yarn := s.YARNUsage.VCores; yarn != nil {
			contested = max(contested, *yarn)
		}
		s.NodeUsage.VCores = convert(&contested)
	}
	s.YARNUsage.VCores = convert(s.YARNUsage.VCores)
	s.Containers = slices.Clone(s.Containers)
	for i, c := range s.Containers {
		s.Containers[i].Usage.VCores = convert(c.Usage.VCores)
	}
}
