package agent

import (
	"context"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/policy/capacity"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

// leaseEnd is why a node must return to its baseline. The zero value is a lease that stands.
type leaseEnd struct {
	reason string
	// raise is false if a node under its baseline is to stay there for now.
	raise bool
}

// leaseEnded says whether the node's lease has ended, if it has one.
func (a *Agent) leaseEnded(now assessment) leaseEnd {
	restored := func(p *wire.Pause) bool { return p != nil && p.Restored }
	switch {
	case !now.state.Leased:
		return leaseEnd{}
	case now.Mode != policywire.Active:
		return leaseEnd{"the node is in shadow mode", true}
	case now.retiring:
		return leaseEnd{"the agent is retiring", false} // it raises the node as it goes
	case restored(now.state.Workflow.Pause) || restored(now.hold):
		return leaseEnd{"an operator has restored the node", false}
	case now.Inputs.Stopped && !now.Time.Before(now.heard.giveBackAt):
		return leaseEnd{"the emergency stop is on", len(now.Inputs.Taints) == 0}
	}
	if err := a.lapsed(); err != nil {
		short := now.Decision.Memory == capacitywire.Dropoff || slices.Contains(now.Inputs.Taints, capacitywire.OOMTaint)
		return leaseEnd{err.Error(), !short}
	}
	if err := a.unfit(); err != nil {
		return leaseEnd{err.Error(), false} // the workflow would only shrink it again
	}
	return leaseEnd{}
}

// step is the next one towards the baseline.
func (end leaseEnd) step(now assessment) capacitywire.Decision {
	c := now.Inputs.Conditions
	if armed := now.state.Armed; armed != nil && armed.Size == c.Capacity {
		c.Capacity = armed.Closed // it is a closed node, and only larger for a preemption
	}
	return capacity.Restore(c, end.raise && !capacity.KeptSmall(c), end.reason)
}

// due reports whether the lease has ended, and the node may not be as near to its baseline as it can be.
func (end leaseEnd) due(now assessment) bool {
	if end == (leaseEnd{}) {
		return false
	}
	size := now.Inputs.Capacity
	doubt := !now.Settled || now.ResourceManagerErr != nil || len(now.state.Unconfirmed) > 0
	return doubt || end.step(now).Capacity != size || !capacity.Leases(now.Inputs.Conditions, size)
}

// giveBack takes the node as near to its baseline as it can go now, and voids every order
// that is on its way. It needs only the ResourceManager.
func (a *Agent) giveBack(ctx context.Context, end leaseEnd) (err error) {
	a.mu.Lock()
	a.term = newTerm()
	a.mu.Unlock()
	a.writing.Lock()
	defer a.writing.Unlock()
	if !a.checkpointed().Leased {
		return nil
	}
	defer func() { a.troubles.note("return the node to its baseline", err) }()

	node, err := a.Observer.AskResourceManager(ctx)
	if err == nil {
		err = node.Resizable()
	}
	if err != nil {
		return err
	}
	now := a.assess()
	now.Decision = end.step(now)
	to := now.Decision.Capacity
	if to == node.Capacity && len(now.state.Unconfirmed) == 0 {
		a.remember(func(s *checkpoint.State) { s.Leased = capacity.Leases(now.Inputs.Conditions, to) })
		return nil
	}

	ctx, span := a.Tracer.Start(ctx, "restore")
	defer span.End()
	event := eventwire.Event{Action: eventwire.ActionRestore, From: node.Capacity, To: to, Reason: capacity.Summary(now.Decision)}
	return failure(a.write(ctx, node.ID, event, &now.Explanation, 0))
}
