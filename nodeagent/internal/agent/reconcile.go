package agent

import (
	"context"
	"errors"
	"time"

	"github.com/headroom-scheduler/headroom/internal/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/observe"
)

const (
	renewalsPerLease = 3
	// resourceManagerInterval is the pace of reading a node about which nothing is in doubt.
	// The NodeManager is told of every resize, so it is watched instead.
	resourceManagerInterval = time.Minute

	minBackoff = time.Second
	maxBackoff = 30 * time.Second
)

// pace is when the reconcile loop next does each thing.
type pace struct {
	renew, resync, ask time.Time
	asked              time.Time

	renewing, reporting, givingBack backoff
	// reported is the last assessment that the workflow received.
	reported *assessment
}

// backoff spaces out attempts that fail.
type backoff struct {
	last time.Time
	wait time.Duration
}

func (b *backoff) over(now time.Time) bool { return now.Sub(b.last) >= b.wait }

func (b *backoff) after(now time.Time, err error) {
	if err == nil {
		*b = backoff{}
		return
	}
	b.last, b.wait = now, jittered(min(max(2*b.wait, 2*minBackoff), maxBackoff))
}

// reconcile does whatever is due. It runs after each sample, and usually finds nothing.
func (a *Agent) reconcile(ctx context.Context) error {
	if a.shouldAsk(a.Observer.View()) {
		if err := a.ask(ctx); errors.Is(err, observe.ErrUnsupported) {
			return err
		}
	}
	if now := a.Now(); a.nudged.Swap(false) || !now.Before(a.pace.renew) && a.pace.renewing.over(now) {
		a.pace.renewing.after(now, a.renew(ctx))
	}
	if ctx.Err() != nil {
		return nil
	}

	now := a.assess()
	a.mu.Lock()
	if a.loopAt = now.Time; now.HostErr == nil && now.ResourceManagerErr == nil {
		a.sightedAt = now.Time
	}
	a.mu.Unlock()

	if reason := a.leaseEnded(now); reason != nil && a.pace.givingBack.over(now.Time) {
		a.pace.givingBack.after(now.Time, a.giveBack(ctx, reason.Error()))
		return nil
	}
	pressed := now.urgent() && now.Time.Sub(a.pace.reporting.last) >= observe.ContainerInterval
	if a.due(now) != "" && (pressed || a.pace.reporting.over(now.Time)) {
		err := a.consult(ctx)
		a.pace.reporting.after(a.Now(), err)
	}
	return nil
}

func (a *Agent) shouldAsk(v observe.View) bool {
	doubt := !v.Settled || v.Disputed || v.ResourceManagerErr != nil
	return v.YARN.NodeID != "" &&
		(!v.Time.Before(a.pace.ask) || doubt && v.Time.Sub(a.pace.asked) >= observe.ContainerInterval)
}

// ask reads the node from the ResourceManager, and settles whether it is on lease.
func (a *Agent) ask(ctx context.Context) error {
	a.writing.Lock()
	defer a.writing.Unlock()
	_, err := a.Observer.AskResourceManager(ctx)
	a.pace.asked = a.Now()
	a.pace.ask = a.pace.asked.Add(jittered(resourceManagerInterval))
	if ctx.Err() == nil {
		a.troubles.note("read the ResourceManager", err)
	}
	now := a.assess()
	if err != nil || !now.Settled {
		return err
	}

	old, baseline := now.state, now.Inputs.Baseline
	restarted := !old.YARN.SameNodeManager(now.YARN)
	leased, unconfirmed := old.Leased, old.Unconfirmed
	if restarted || unconfirmed == now.Inputs.Capacity {
		unconfirmed = wire.Size{}
	}
	if now.Inputs.InService() {
		// An active agent answers for any extra capacity, even if it has lost the record of adding it.
		ours := old.Leased || old.Standing.Leased || now.Mode == wire.Active
		leased = ours && now.Inputs.Capacity.Exceeds(baseline) || unconfirmed.Exceeds(baseline)
	}
	if restarted {
		a.Log.Info("found the node in YARN", "id", now.YARN.NodeID, "baseline", baseline.String(), "capacity", now.Inputs.Capacity.String(),
			"physical", now.Inputs.Physical.String(), "floor", now.Inputs.Bounds.Floor.String(), "counts_vcores", now.Inputs.CountsVCores)
	}
	if restarted || baseline != old.Baseline || leased != old.Leased || unconfirmed != old.Unconfirmed {
		a.remember(func(s *checkpoint.State) {
			s.YARN, s.Baseline, s.Leased, s.Unconfirmed = now.YARN, baseline, leased, unconfirmed
		})
	}
	return nil
}

// due says why the workflow should be sent a report, or "" if it need not be.
func (a *Agent) due(now assessment) string {
	last, standing := a.pace.reported, now.state.Standing
	switch {
	case !now.complete() || standing.Epoch == "":
		return ""
	case now.Mode == wire.Active && now.wantsChange():
		return "policy"
	case last == nil || last.state.Standing.Epoch != standing.Epoch || standing.Silent:
		return "start"
	case len(now.state.Journal) > 0:
		return "journal"
	case now.hold != nil && (last.hold == nil || !last.hold.Since.Equal(now.hold.Since)):
		return "hold"
	case now.Inputs.InService() && now.Inputs.Capacity != standing.Intended,
		now.Inputs.State != last.Inputs.State,
		!now.YARN.SameNodeManager(last.YARN),
		!now.YARN.ResourceManagerStarted.Equal(last.YARN.ResourceManagerStarted):
		return "drift"
	case now.Mode != last.Mode || now.Rules != last.Rules:
		return "settings"
	case now.Mode == wire.Shadow && now.changedItsMind(*last):
		return "policy"
	case !now.Time.Before(a.pace.resync):
		return "resync"
	}
	return ""
}

// changedItsMind paces shadow mode, where a change stays due for ever because it is never made.
func (now assessment) changedItsMind(last assessment) bool {
	if now.urgent() && !last.urgent() {
		return true
	}
	same := now.Decision.Memory == last.Decision.Memory && now.Decision.CPU == last.Decision.CPU && now.wantsChange() == last.wantsChange()
	return !same && now.Time.Sub(last.Time) >= now.Rules.MinInterval.Std()
}
