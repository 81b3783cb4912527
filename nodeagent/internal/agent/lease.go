package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// stuckAfter is longer than any one round of the reconcile loop can rightly take.
const stuckAfter = 3 * time.Minute

// renew extends the lease. An answer proves that Temporal, a worker and the node's workflow are all there.
func (a *Agent) renew(ctx context.Context) error {
	asked := a.Now()
	standing, err := a.Control.Renew(ctx, a.Node, wire.Renewal{PolicyAt: a.checkpointed().Standing.PolicyAt, Ephemeral: a.Observer.Pod})
	if err == nil {
		err = a.takeStanding(standing, asked, nil)
	}
	if ctx.Err() == nil {
		a.troubles.note("renew the lease", err)
	}
	return err
}

// renewalBackoff is the longest wait between failing renewals. Once the lease is lost there is
// no hurry, and a fleet that went on pressing would keep an overloaded Temporal down.
func (a *Agent) renewalBackoff() time.Duration {
	if a.lapsed() == nil {
		return maxUrgentBackoff
	}
	return max(maxUrgentBackoff, a.config.Load().Agent.Lease/renewalsPerLease)
}

// lapsed fails if the control plane has been silent for longer than the lease.
func (a *Agent) lapsed() error {
	lease, renewed := a.config.Load().Agent.Lease, a.checkpointed().RenewedAt
	if renewed.IsZero() || a.Now().Sub(renewed) > lease {
		return fmt.Errorf("the control plane has not answered within the lease of %v", lease)
	}
	return nil
}

// unfit fails if the agent could not be trusted to notice pressure and act on it.
func (a *Agent) unfit() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case a.stopping:
		return errors.New("the agent is stopping")
	case a.loopAt.Sub(a.sightedAt) > a.config.Load().Agent.Lease:
		return errors.New("the node's usage or size has been unreadable for longer than the lease")
	}
	return cmp.Or(a.stuck(), a.Guard.Check())
}

// Ping answers a probe, and has the agent ask for its standing.
func (a *Agent) Ping(context.Context) error {
	a.nudged.Store(true)
	a.stir()
	a.rouse()
	return a.unfit()
}

// onLease reports whether the agent must answer for extra capacity, by a fresh reading of YARN.
func (now assessment) onLease() bool {
	extra := func(size wire.Size) bool { return size.Exceeds(now.Inputs.Baseline) }
	if !now.Inputs.SizeStands() {
		return now.state.Leased
	}
	// An active agent answers for any, even if it has lost the record of adding it.
	ours := now.state.Leased || now.state.Standing.Leased || now.Mode == wire.Active
	return ours && extra(now.Inputs.Capacity) || slices.ContainsFunc(now.state.Unconfirmed, extra)
}

// leaseEnded says why the extra capacity must go back now, if there is any and it must.
func (a *Agent) leaseEnded(now assessment) error {
	switch {
	case !now.state.Leased:
		return nil
	case now.Mode != wire.Active:
		return errors.New("the node is in shadow mode")
	case now.retiring:
		return errors.New("the agent is retiring")
	case now.Inputs.Stopped && !now.Time.Before(now.heard.giveBackAt):
		return errors.New("the emergency stop is on")
	}
	if err := a.lapsed(); err != nil {
		return err
	}
	return a.unfit()
}

// giveBack lowers the node to its baseline, and voids every order that is on its way.
// It needs only the ResourceManager.
func (a *Agent) giveBack(ctx context.Context, reason string) (err error) {
	a.mu.Lock()
	a.term = newTerm()
	a.mu.Unlock()
	a.writing.Lock()
	defer a.writing.Unlock()
	if !a.checkpointed().Leased {
		return nil
	}
	defer func() { a.troubles.note("give back the extra capacity", err) }()

	node, err := a.Observer.AskResourceManager(ctx)
	if err == nil {
		err = node.Resizable()
	}
	if err != nil {
		return err
	}
	now := a.assess()
	size := node.Capacity
	if armed := now.state.Armed; armed != nil && armed.Size == size {
		size = armed.Closed // it is a closed node, and only larger for a preemption
	}
	decision := policy.Restore(size, now.Inputs.Baseline, false, reason)
	to := decision.Capacity
	if to == node.Capacity && len(now.state.Unconfirmed) == 0 {
		a.remember(func(s *checkpoint.State) { s.Leased = false })
		return nil
	}

	ctx, span := a.Tracer.Start(ctx, "restore")
	defer span.End()
	now.Decision = decision
	event := wire.Event{Action: wire.ActionRestore, From: node.Capacity, To: to, Reason: reason}
	if event = a.write(ctx, node.ID, event, &now.Rationale, 0); event.Result != wire.Done {
		return errors.New(event.Error)
	}
	return nil
}
