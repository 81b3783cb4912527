package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/observe"
)

// reconcile does whatever is due. It runs after each sample, and usually finds nothing.
// Failures are retried at its own pace; it returns only a reason not to go on.
func (a *Agent) reconcile(ctx context.Context) error {
	p := &a.pace
	if view := a.Observer.View(); p.shouldAsk(view) {
		if err := a.ask(ctx); errors.Is(err, observe.ErrUnsupported) {
			return err
		}
	}
	if now, nudged := a.Now(), a.nudged.Swap(false); nudged || !now.Before(p.renew) && p.renewing.over(now) {
		err := a.renew(ctx)
		if err == nil && (nudged || p.renewing.wait > 0) {
			p.reporting = backoff{} // whatever failed may work now
		}
		p.renewing.after(a.Now(), err, a.renewalBackoff())
	}
	if err := ctx.Err(); err != nil {
		return err
	}

	now := a.assess()
	a.mu.Lock()
	if a.loopAt = now.Time; now.HostErr == nil && now.ResourceManagerErr == nil {
		a.sightedAt = now.Time
	}
	a.findings, a.inspectedAt = now.findings, now.Time
	a.mu.Unlock()
	a.rehearse(ctx, now)

	shortage := a.shortage(now)
	if shortage != p.shortage {
		p.shortage, p.relieving = shortage, backoff{}
	}
	switch end := a.leaseEnded(now); {
	case end.due(now) && p.givingBack.over(now.Time):
		p.givingBack.after(now.Time, a.giveBack(ctx, end), maxUrgentBackoff)
	case shortage != "" && now.state.Workflow.Epoch != "" && p.relieving.over(now.Time):
		// While the shortage lasts, each report after the first waits longer, whatever came of it.
		_ = a.consult(ctx) // it has logged its failure
		p.relieving.extend(a.Now(), reliefBackoff[shortage])
	case a.due(now) == "" || now.calm():
	case now.urgent():
		if p.pressing.over(now.Time) {
			p.pressing.after(now.Time, a.consult(ctx), maxUrgentBackoff)
		}
	case (now.ResourceManagerErr == nil || len(now.state.Kills) > 0) && p.reporting.over(now.Time):
		p.reporting.after(now.Time, a.consult(ctx), maxBackoff)
	}
	return a.retire(ctx, now)
}

// ask reads the node from the ResourceManager, and keeps the checkpoint in step with it.
func (a *Agent) ask(ctx context.Context) error {
	a.writing.Lock()
	defer a.writing.Unlock()
	_, err := a.Observer.AskResourceManager(ctx)
	if a.pace.asked(a.Now(), err); ctx.Err() == nil {
		a.troubles.note("read the ResourceManager", err)
	}
	now := a.assess()
	if err != nil || !now.Settled {
		return err
	}

	old, in := now.state, now.Inputs
	restarted := !old.YARN.SameNodeManager(now.YARN)
	if restarted {
		now.state.Unconfirmed = nil
		a.Log.Info("found the node in YARN", "id", now.YARN.NodeID, "baseline", in.Baseline.String(), "capacity", in.Capacity.String(),
			"physical", in.Physical.String(), "floor", in.Bounds.Floor.String(), "counts_vcores", in.CountsVCores)
	}
	var ignored error
	if in.Baseline.Exceeds(in.Bounds.Cap.Or(in.Baseline)) {
		ignored = fmt.Errorf("it is under the baseline of %v, which stays; lower YARN's own setting", in.Baseline)
	}
	a.troubles.note("keep to bounds.cap", ignored)

	leased, deadline := now.onLease(), now.deadline()
	if restarted || leased != old.Leased || deadline != old.Deadline || in.Baseline != old.Baseline || now.BaselineStated != old.BaselineStated {
		a.remember(func(s *checkpoint.State) {
			s.YARN, s.Baseline, s.BaselineStated = now.YARN, in.Baseline, now.BaselineStated
			s.Leased, s.Unconfirmed, s.Deadline = leased, now.state.Unconfirmed, deadline
		})
	}
	return nil
}
