package backtest

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/headroom-scheduler/headroom/internal/backtest/tracefile"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/policy/eviction"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
)

// node is a machine with its kernel and its NodeManager. Nothing but containers runs on it.
type node struct {
	*cluster
	conditions capacitywire.Conditions
	running    []*container
	allocated  wire.Size
	used       wire.MiB
	demand     float64 // in cores, of which the node may have fewer
	agent      *agent
	future     future
}

// container is a task while it runs.
type container struct {
	task
	// known is what an agent can know of it. Its pointers are into this container.
	known       policy.Container
	age, vcores float64
	used        wire.MiB

	// progress is the seconds of its trace that it has been through, and sample its place there.
	progress float64
	sample   int
	holds    float64 // the progress up to which that sample does
	work     float64 // in MB-seconds
	// diesAt is set for a victim.
	diesAt second
	pupil
}

// maxAssignments is the CapacityScheduler's default limit for one heartbeat, of which there is one a second.
const maxAssignments = 100

func (n *node) heartbeat() {
	for range maxAssignments {
		switch t := n.backlog.next(); {
		case n.policy.oracle && n.oversized[t.Container]:
			n.backlog.take() // it knows better than to try
		case n.admits(t):
			n.start(n.backlog.take())
		default:
			return
		}
	}
}

func (n *node) admits(t task) bool {
	if n.policy.oracle {
		return n.oracleAdmits(t)
	}
	return !n.allocated.Plus(t.Request).Exceeds(n.conditions.Capacity)
}

func (n *node) start(t task) {
	n.tally.started++
	c := &container{task: t}
	c.known = policy.Container{
		ID: strconv.Itoa(n.tally.started), App: t.app(), Job: t.Job, Priority: t.Priority, Master: t.Master, Request: t.Request,
		GrantedAt: n.now.time(), AgeSeconds: &c.age, Usage: wire.Usage{Memory: &c.used, VCores: &c.vcores},
	}
	n.running, n.allocated = append(n.running, c), n.allocated.Plus(t.Request)
	n.measure(c, t.Samples[0])
	if n.policy.oracle {
		n.future.add(t, n.end-n.now)
	}
}

func (n *node) measure(c *container, s tracefile.Sample) {
	n.used, n.demand = n.used-c.used, n.demand-c.vcores
	if c.used = wire.MiB(s.Memory); n.conditions.CountsVCores {
		c.vcores = float64(s.VCores)
	}
	n.used, n.demand = n.used+c.used, n.demand+c.vcores
}

// advance runs the containers for a second. Where cores are short, all slow down alike.
func (n *node) advance() {
	n.future.advance()
	speed := min(1, float64(n.conditions.Physical.VCores)/max(1, n.demand))
	for i := len(n.running) - 1; i >= 0; i-- {
		c := n.running[i]
		c.age, c.progress, c.work = c.age+1, c.progress+speed, c.work+speed*float64(c.used)
		if c.progress < c.holds && !c.known.Dying {
			continue
		}
		switch sample := sampleAt(c.Samples, c.sample, c.progress); {
		case c.known.Dying && n.now >= c.diesAt:
			n.lose(c)
		case !c.known.Dying && sample == len(c.Samples)-1:
			n.remove(c)
			n.tally.work += c.work
			n.profiles.learn(c)
		case sample < len(c.Samples)-1:
			c.sample, c.holds = sample, c.Samples[sample+1].Seconds-c.Samples[0].Seconds
			n.measure(c, c.Samples[sample])
		}
	}
}

// sampleAt finds the sample that holds some seconds into a life, looking on from an earlier one.
func sampleAt(samples []tracefile.Sample, from int, seconds float64) int {
	for from+1 < len(samples) && samples[from+1].Seconds-samples[0].Seconds <= seconds {
		from++
	}
	return from
}

func (n *node) remove(c *container) {
	n.measure(c, tracefile.Sample{})
	n.allocated = n.allocated.Plus(wire.Size{Memory: -c.Request.Memory, VCores: -c.Request.VCores})
	n.running = slices.DeleteFunc(n.running, func(other *container) bool { return other == c })
}

// lose ends a victim. Its work is lost, and it is queued again, unless it would only be lost for ever.
func (n *node) lose(c *container) {
	n.remove(c)
	n.tally.lost += c.work
	if !n.oversized[c.Container] {
		n.backlog.requeue(c.task)
	}
}

// killLikeTheKernel ends a jump in usage that passes the node's memory before any guard can see it.
func (n *node) killLikeTheKernel() {
	badness := func(c *container) wire.MiB {
		if n.agent == nil {
			return c.used
		}
		return c.used + wire.MiB(eviction.OOMScore(c.known, n.Rules))*n.Physical.Memory/1000
	}
	for n.used > n.Physical.Memory {
		victim := slices.MaxFunc(n.running, func(a, b *container) int { return cmp.Compare(badness(a), badness(b)) })
		if !victim.known.Dying {
			n.tally.evictions.Kernel++
		}
		if n.lose(victim); n.agent != nil {
			n.agent.noteOOM()
		}
	}
}
