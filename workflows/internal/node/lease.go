package node

import (
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/workflows/internal/steps"
)

const (
	nudgeTimeout   = 10 * time.Second
	restoreTimeout = 30 * time.Second
	// A node that YARN does not list may only be waiting for a restarted ResourceManager,
	// and would then register with its extra capacity. After absentLimit it is taken for gone.
	absentLimit = time.Hour
	// haltSpacing keeps a node that cannot be restored from taking every sweep's time.
	haltSpacing = 15 * time.Second
)

// checkSuspicion limits the rate of probes. A rejection writes no history.
func (n *node) checkSuspicion(ctx workflow.Context, s nodewire.ProbeRequest) error {
	if s.Timeout <= 0 {
		return steps.Invalid(`a probe needs a timeout, such as "15s"`)
	}
	spacing := s.Spacing
	if !n.Leased {
		spacing = s.RetireAfter // nothing is at stake
	}
	// A validator's clock is that of the task that delivers the update.
	if !n.Leased && !n.Ephemeral || n.probing || workflow.Now(ctx).Sub(n.ProbedAt) < spacing.Std() {
		return temporal.NewApplicationError("no probe is due", wire.ErrOutdated)
	}
	return nil
}

// suspect probes the agent, and restores the node if it is dead. A pod that stays
// dead is retired. A missing liveness key alone proves nothing: it may be Redis that died.
func (n *node) suspect(ctx workflow.Context, s nodewire.ProbeRequest) error {
	n.probing, n.ProbedAt = true, workflow.Now(ctx).UTC()
	defer func() { n.probing = false }()

	reports := n.Counters.Reports
	silence := n.ping(ctx, s.Timeout.Std()).Get(ctx, nil)
	if silence == nil {
		return nil
	}
	if err := n.turn.Lock(ctx); err != nil {
		return err
	}
	defer n.turn.Unlock()
	if n.Counters.Reports != reports || !n.Ephemeral && (!n.Leased || n.Last == nil) {
		return nil
	}
	if n.SilentSince.IsZero() {
		n.SilentSince = n.ProbedAt
	}
	// An agent that answers that it is unfit is still there, and would only shrink the node again.
	dead := temporal.IsTimeoutError(silence)
	if n.Leased && n.Last != nil {
		n.restore(ctx, nodewire.RestoreInput{Note: wire.Note{Reason: "the agent did not answer a probe: " + steps.Cause(silence)}, KeptSmall: !dead})
	}
	if dead && n.abandoned(s.RetireAfter.Std()) {
		n.end(ctx, nodewire.RetireRequest{Note: wire.Note{Reason: "the pod's agent has been silent for " + s.RetireAfter.String()}})
	}
	return nil
}

func (n *node) checkHalt(ctx workflow.Context, request wire.Note) error {
	if !n.Leased || n.Last == nil || workflow.Now(ctx).Sub(n.haltedAt) < haltSpacing {
		return temporal.NewApplicationError("there is nothing to take back now", wire.ErrOutdated)
	}
	return steps.CheckNote(request)
}

// halt restores the node without asking the agent: for the fleet's stop, or for one more step of a node that follows its allocation down.
func (n *node) halt(ctx workflow.Context, request wire.Note) error {
	n.haltedAt = workflow.Now(ctx)
	if err := n.turn.Lock(ctx); err != nil {
		return err
	}
	defer n.turn.Unlock()
	if !n.Leased {
		return nil
	}
	if n.closedByOperator(ctx) {
		n.Leased = false // until the agent's next report; it holds the lease itself
		n.publish(ctx)
		return nil
	}
	defer n.nudge(ctx)
	if event := n.restore(ctx, nodewire.RestoreInput{Note: request}).Event; event.Result != eventwire.Done {
		return temporal.NewApplicationError(event.Error, "")
	}
	return nil
}

// closedByOperator reports whether an operator's taint keeps the node small, with a living agent that would only close it again.
func (n *node) closedByOperator(ctx workflow.Context) bool {
	tainted := slices.ContainsFunc(n.Taints, func(t capacitywire.Taint) bool { return t.Manual })
	return tainted && !n.Intended.Max(n.Unconfirmed).Exceeds(n.Last.Inputs.Baseline) &&
		workflow.GetVersion(ctx, "ask before reopening", workflow.DefaultVersion, 1) == 1 && n.ping(ctx, nudgeTimeout).Get(ctx, nil) == nil
}

// restore has a worker write the baseline. If that fails, or is only a step on the way, the lease stands, and the sweep comes again.
func (n *node) restore(ctx workflow.Context, r nodewire.RestoreInput) nodewire.RestoreResult {
	n.Seq++
	baseline := n.Last.Inputs.Baseline
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: restoreTimeout, ScheduleToCloseTimeout: 2 * restoreTimeout,
	})
	held := n.Pause != nil || slices.ContainsFunc(n.Taints, func(t capacitywire.Taint) bool { return t.Key == capacitywire.NeedToStopTaint })
	r.Node, r.YARN, r.Baseline, r.KeptSmall = n.Node, n.YARN, baseline, r.KeptSmall || held
	var restored nodewire.RestoreResult
	if err := workflow.ExecuteActivity(ctx, string(nodewire.Restore), r).Get(ctx, &restored); err != nil {
		to := baseline
		if r.KeptSmall && !r.Reopen {
			to = n.Intended.Min(baseline)
		}
		restored.Event = steps.Record(ctx, n.Node, eventwire.Event{
			Time: workflow.Now(ctx).UTC(), Action: eventwire.ActionRestore, Result: eventwire.Failed,
			To: to, Reason: r.Reason, By: r.By, Error: steps.Cause(err),
		})
	}

	switch now := workflow.Now(ctx).UTC(); {
	case restored.Event.Result == eventwire.Done:
		n.wrote(restored.Event.To)
		n.Leased, n.Following = restored.Following || restored.Shrunk && !held, restored.Following
	case restored.Event.Result == eventwire.Failed:
		n.Unconfirmed = restored.Event.To
	case restored.Absent && n.AbsentSince.IsZero():
		n.AbsentSince = now
	case restored.Absent && now.Sub(n.AbsentSince) >= absentLimit:
		n.Leased, n.Following = false, false
	}
	n.Seq++ // a reading from the middle of the restore is outdated too
	n.remember(restored.Event)
	n.publish(ctx)
	return restored
}

func (n *node) ping(ctx workflow.Context, timeout time.Duration) workflow.Future {
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue:              n.Queue(),
		ScheduleToStartTimeout: timeout,
		StartToCloseTimeout:    timeout,
		ScheduleToCloseTimeout: timeout,
		RetryPolicy:            &temporal.RetryPolicy{MaximumAttempts: 1},
	}), string(nodewire.Ping))
}

// nudge makes the agent ask for its standing now. Nothing waits for it: an agent
// that misses it asks at its next renewal.
func (n *node) nudge(ctx workflow.Context) { n.ping(ctx, nudgeTimeout) }
