package simulation

import (
	"context"
	"syscall"

	"github.com/headroom-scheduler/headroom/internal/node/guard"
	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/policy/capacity"
	"github.com/headroom-scheduler/headroom/internal/policy/eviction"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
)

type guardState struct {
	events            chan guard.Event
	kills, generation uint64
}

// post drops the events of a node that has no agent.
func (g *guardState) post(event guard.Event) {
	select {
	case g.events <- event:
	default:
	}
}

// Guard stands in for the one that needs a kernel. It judges by the same policy, but only
// when it is briefed, which is whenever the node has moved on. Its victims die at once.
type Guard struct{ *Node }

// Run waits for the end.
func (Guard) Run(ctx context.Context) { <-ctx.Done() }

// Configure kills, if the node is at the critical level.
func (g Guard) Configure(b guard.Settings) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !b.Armed || g.model.Used() < policy.CriticalLevel(b.Rules, g.model.Conditions.Physical.Memory) {
		return
	}
	s := g.model.Snapshot(g.model.VCoresUsed(), nil)
	for i := range s.Containers {
		b.Describe(&s.Containers[i])
	}
	plan := eviction.Guard(s, b.Rules)
	if len(plan.Victims) == 0 {
		return
	}
	for _, victim := range plan.Victims {
		g.evict(victim.Container)
	}
	g.guard.kills, g.guard.generation = g.guard.kills+1, g.guard.generation+1
	g.guard.post(guard.Event{Time: g.at, Plan: plan, Reading: capacity.Read(s, b.Rules)})
}

// Events has the guard's kills, and the kernel's.
func (g Guard) Events() <-chan guard.Event { return g.guard.events }

// Kills counts the times that it has killed.
func (g Guard) Kills() uint64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.guard.kills
}

// Check passes.
func (Guard) Check() error { return nil }

// Dying lists nobody.
func (g Guard) Dying() guard.Dying {
	g.mu.Lock()
	defer g.mu.Unlock()
	return guard.Dying{Generation: g.guard.generation}
}

// Claim refuses if anyone has claimed since that generation.
func (g Guard) Claim(generation uint64, _ []eventwire.Victim) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if generation != g.guard.generation {
		return false
	}
	g.guard.generation++
	return true
}

// Release has nothing to take back.
func (Guard) Release([]eventwire.Victim) {}

// Signal ends a container, whatever the signal.
func (g Guard) Signal(victim eventwire.Victim, _ syscall.Signal) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.evict(victim.Container) {
		return host.ErrNoProcess
	}
	return nil
}
