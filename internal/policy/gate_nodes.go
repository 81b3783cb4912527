package policy

import (
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// GateNodes judges the present step of a node policy's rollout, by the nodes' accounts of it.
func GateNodes(r wire.Rollout, nodes []wire.NodeMemo, fleetLimits wire.Limits, now time.Time) wire.GateVerdict {
	// Each step hands every node a policy, which begins its stint.
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(n wire.NodeMemo) bool {
		return n.Totals == nil || !n.Totals.SincePolicy.PolicyAt.Equal(n.PolicyAt) || n.PolicyAt.Before(r.Gates[len(r.Gates)-1].Since)
	})
	canaries, peers := map[string]bool{}, map[string]bool{}
	for _, n := range nodes {
		class := n.Totals.Class
		canaries[class], peers[class] = canaries[class] || n.Canary, peers[class] || !n.Canary
	}
	// Canaries without a peer, as in a class that the new policy brings in, are held against the whole fleet.
	orphans := slices.ContainsFunc(nodes, func(n wire.NodeMemo) bool { return !peers[n.Totals.Class] })
	nodes = slices.DeleteFunc(nodes, func(n wire.NodeMemo) bool { return !orphans && !canaries[n.Totals.Class] })

	e := evidence{things: "containers", against: "the other nodes of the canaries' classes", measures: []wire.Measure{wire.EvictionRate, wire.KernelKills}}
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
	e.units = func(m wire.Measure) (treated, others []unit) { return nodeUnits(nodes, m) }
	verdict := judge(r, e, now)
	verdict.Held = e.hold != ""
	return verdict
}

// nodeUnits takes the classes' own rates out of the counts, so that a canary is held only against its like.
func nodeUnits(nodes []wire.NodeMemo, m wire.Measure) (treated, others []unit) {
	sample := func(n wire.NodeMemo) wire.Sample {
		stint := n.Totals.SincePolicy
		kills := map[wire.Measure]int64{wire.EvictionRate: stint.Evictions, wire.KernelKills: stint.OOMs}[m]
		return wire.Sample{N: float64(max(stint.Containers, kills)), Sum: float64(kills)}
	}
	var fleet, expected wire.Sample
	classes := map[string]wire.Sample{}
	for _, n := range nodes {
		if !n.Canary {
			fleet, classes[n.Totals.Class] = fleet.Plus(sample(n)), classes[n.Totals.Class].Plus(sample(n))
		}
	}
	usual := func(n wire.NodeMemo) float64 {
		if class := classes[n.Totals.Class]; class.N > 0 {
			return mean(class)
		}
		return mean(fleet)
	}
	for _, n := range nodes {
		if n.Canary {
			expected = expected.Plus(wire.Sample{N: sample(n).N, Sum: sample(n).N * usual(n)})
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
