package simulation

import (
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/policy/capacity"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
)

// past is how long a grown node has been overcommitted.
const past = time.Hour

// begin starts the node's clock, with containers of all ages. The caller holds n.mu.
func (n *Node) begin(now time.Time) {
	if n.at = now; n.cluster.grown {
		n.at = now.Add(-past)
	}
	for _, c := range n.running {
		c.started = n.at.Add(-time.Duration(n.random.Float64() * c.Lifetime() * float64(time.Second)))
	}
	rules := policy.Default().Rules
	for step := rules.MinInterval.Std(); n.at.Before(now); {
		cpuTime := n.cpuTime
		n.advance(n.at.Add(step))
		s := n.snapshot()
		s.NodeUsage.VCores = new(float64(n.cpuTime-cpuTime) / float64(step))
		s.YARNUsage.VCores = s.NodeUsage.VCores
		n.capacity = capacity.Decide(capacity.Read(s, rules), rules).Capacity
	}
	n.outcomes = Outcomes{}
}

// snapshot describes the node's memory. The caller holds n.mu.
func (n *Node) snapshot() policy.Snapshot {
	s := policy.Snapshot{Conditions: capacitywire.Conditions{
		Physical: n.physical, Baseline: n.baseline, Capacity: n.capacity, Bounds: capacitywire.Bounds{Floor: largest},
		NodeUsage: wire.Usage{Memory: new(n.used)}, YARNUsage: wire.Usage{Memory: new(wire.MiB)},
	}}
	for _, c := range n.running {
		s.Containers = append(s.Containers, policy.Container{
			ID: c.id, App: c.app, Request: c.Request, AgeSeconds: new(n.at.Sub(c.started).Seconds()),
			Usage: wire.Using(c.used(), float64(c.now.VCores)),
		})
		*s.YARNUsage.Memory += c.used()
	}
	return s
}
