package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy/capacity"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

// stuckAfter is longer than any one round of the reconcile loop can rightly take.
const stuckAfter = 3 * time.Minute

// renew extends the lease. An answer proves that Temporal, a worker and the node's workflow are all there.
func (a *Agent) renew(ctx context.Context) error {
	asked := a.Now()
	standing, err := a.Control.Renew(ctx, a.Node, nodewire.RenewRequest{PolicyAt: a.checkpointed().Workflow.PolicyAt, Ephemeral: a.Observer.Pod})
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

// onLease reports whether the agent must answer for the node's size, by a fresh reading of YARN.
func (now assessment) onLease() bool {
	leases := func(size wire.Size) bool { return capacity.Leases(now.Inputs.Conditions, size) }
	if !now.Inputs.KeepsSize() {
		return now.state.Leased
	}
	// An active agent answers for any size, even if it has lost the record of writing it.
	ours := now.state.Leased || now.state.Workflow.Leased || now.Mode == policywire.Active
	return ours && leases(now.Inputs.Capacity) || slices.ContainsFunc(now.state.Unconfirmed, leases)
}

// hasExtra reports whether YARN may have more than the baseline on the agent's account.
func (now assessment) hasExtra() bool {
	extra := func(size wire.Size) bool { return size.Exceeds(now.Inputs.Baseline) }
	return now.state.Leased && (!now.Settled || extra(now.Inputs.Capacity) || slices.ContainsFunc(now.state.Unconfirmed, extra))
}
