package rollout

import (
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
)

// GateNodes judges the present step of a node policy's rollout, by the nodes' counts since it began.
func GateNodes(r rolloutwire.Rollout, nodes []nodewire.NodeMemo, fleetLimits fleetwire.Limits, now time.Time) rolloutwire.GateVerdict {
	// Each step hands every node a policy, which starts the node's counts afresh.
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(n nodewire.NodeMemo) bool {
		return n.Totals == nil || !n.Totals.SincePolicy.PolicyAt.Equal(n.PolicyAt) || n.PolicyAt.Before(r.Gates[len(r.Gates)-1].Since)
	})
	canaries, peers := map[string]bool{}, map[string]bool{}
	for _, n := range nodes {
		class := n.Totals.Class
		canaries[class], peers[class] = canaries[class] || n.Canary, peers[class] || !n.Canary
	}
	// Canaries without a peer, as in a class that the new policy brings in, are held against the whole fleet.
	orphans := slices.ContainsFunc(nodes, func(n nodewire.NodeMemo) bool { return !peers[n.Totals.Class] })
	nodes = slices.DeleteFunc(nodes, func(n nodewire.NodeMemo) bool { return !orphans && !canaries[n.Totals.Class] })

	e := evidence{things: "containers", against: "the other nodes of the canaries' classes", measures: []rolloutwire.Measure{rolloutwire.EvictionRate, rolloutwire.KernelKills}}
	for _, n := range nodes {
		if n.Canary {
			e.treated, e.lost = e.treated+n.Totals.SincePolicy.Containers, e.lost+n.Totals.SincePolicy.Evictions+n.Totals.SincePolicy.OOMs
		} else {
			e.others += n.Totals.SincePolicy.Containers
		}
	}
	if fleetLimits.Stop != nil || fleetLimits.Freeze != nil {
		e.hold = "the emergency stop or the freeze to end"
	}
	e.units = func(m rolloutwire.Measure) (treated, others []unit) { return nodeUnits(nodes, m) }
	verdict := judge(r, e, now)
	verdict.Held = e.hold != ""
	return verdict
}

// nodeUnits takes the classes' own rates out of the counts, so that a canary is held only against its like.
func nodeUnits(nodes []nodewire.NodeMemo, m rolloutwire.Measure) (treated, others []unit) {
	sample := func(n nodewire.NodeMemo) totalswire.Sample {
		counts := n.Totals.SincePolicy
		kills := map[rolloutwire.Measure]int64{rolloutwire.EvictionRate: counts.Evictions, rolloutwire.KernelKills: counts.OOMs}[m]
		return totalswire.Sample{N: float64(max(counts.Containers, kills)), Sum: float64(kills)}
	}
	var fleet, expected totalswire.Sample
	classes := map[string]totalswire.Sample{}
	for _, n := range nodes {
		if !n.Canary {
			fleet, classes[n.Totals.Class] = fleet.Plus(sample(n)), classes[n.Totals.Class].Plus(sample(n))
		}
	}
	usual := func(n nodewire.NodeMemo) float64 {
		if class := classes[n.Totals.Class]; class.N > 0 {
			return mean(class)
		}
		return mean(fleet)
	}
	for _, n := range nodes {
		if n.Canary {
			expected = expected.Plus(totalswire.Sample{N: sample(n).N, Sum: sample(n).N * usual(n)})
		}
	}
	for _, n := range nodes {
		s := sample(n)
		if s.Sum -= s.N * (usual(n) - mean(expected)); n.Canary {
			treated = append(treated, unit{now: s})
		} else {
			others = append(others, unit{now: s})
		}
	}
	return treated, others
}
