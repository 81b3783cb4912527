package backtest

import (
	"context"
	"time"

	"github.com/headroom-scheduler/headroom/internal/backtest/model"
	"github.com/headroom-scheduler/headroom/internal/backtest/tracefile"
	"github.com/headroom-scheduler/headroom/internal/policy/capacity"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
)

// second is the simulation's clock, and its tick.
type second int

const minute second = 60

func secondsIn(d time.Duration) second   { return second(d / time.Second) }
func (s second) duration() time.Duration { return time.Duration(s) * time.Second }

// time is on an arbitrary day that is not Go's zero, which means "never".
func (s second) time() time.Time { return time.Unix(int64(s), 0) }

// cluster is one run of one policy.
type cluster struct {
	Setup
	policy    Policy
	now, end  second
	nodes     []*node
	backlog   backlog
	profiles  profiles
	oversized map[*tracefile.Container]bool
	// signalled counts each application's containers that have used its budget.
	signalled map[string]int
	totals    totals
}

func newCluster(trace []tracefile.Container, s Setup, p Policy) *cluster {
	c := &cluster{Setup: s, policy: p, end: secondsIn(s.Duration), backlog: newBacklog(trace, s.Seed), profiles: profiles{}, signalled: map[string]int{}}
	c.Rules.Sizing, c.oversized = p.sizing, map[*tracefile.Container]bool{}
	for i := range trace {
		c.oversized[&trace[i]] = s.Oversized(trace[i])
	}
	conditions := s.conditions(trace)
	for i := range s.Nodes {
		n := &node{cluster: c, Node: model.Node[containerData]{Conditions: conditions}}
		if p.sizing != "" {
			n.agent = newAgent(n, second(i))
		}
		c.nodes = append(c.nodes, n)
	}
	return c
}

// conditions are a node's at the start. YARN's maximum allocation is taken to be the trace's largest request.
func (s Setup) conditions(trace []tracefile.Container) capacitywire.Conditions {
	c := capacitywire.Conditions{Physical: s.Physical, Baseline: s.Baseline.Or(s.Physical), CountsVCores: s.Physical.VCores > 0}
	if !c.CountsVCores {
		c.Physical.VCores, c.Baseline.VCores, s.Bounds.Cap.VCores = model.UnlimitedVCores, model.UnlimitedVCores, 0
	}
	var largest wire.Size
	for _, t := range trace {
		largest = largest.Max(t.Request)
	}
	c.Capacity = c.Baseline
	c.Bounds = capacitywire.Bounds{Floor: capacity.Floor(s.Bounds.Floor, capacity.StockMinimum, largest, c.Baseline), Cap: s.Bounds.Cap}
	return c
}

func (c *cluster) run(ctx context.Context, advance func()) {
	for ; c.now < c.end && ctx.Err() == nil; c.now++ {
		if c.tick(); (c.now+1)%minute == 0 {
			advance()
		}
	}
}

// tick runs one second. Nodes take turns to be offered the backlog first, as their heartbeats would.
func (c *cluster) tick() {
	for i := range c.nodes {
		n := c.nodes[(i+int(c.now))%len(c.nodes)]
		n.tick()
		c.totals.observe(n)
	}
}
