package node

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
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
func (n *node) checkSuspicion(ctx workflow.Context, s wire.Suspicion) error {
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

// suspect probes the agent, and takes back the extra capacity if it is dead. A pod that stays
// dead is retired. A missing liveness key alone proves nothing: it may be Redis that died.
func (n *node) suspect(ctx workflow.Context, s wire.Suspicion) error {
	n.probing, n.ProbedAt = true, workflow.Now(ctx).UTC()
	defer func() { n.probing = false }()

	reports := n.Totals.Reports
	silence := n.ping(ctx, s.Timeout.Std()).Get(ctx, nil)
	if silence == nil {
		return nil
	}
	if err := n.turn.Lock(ctx); err != nil {
		return err
	}
	defer n.turn.Unlock()
	if n.Totals.Reports != reports || !n.Ephemeral && (!n.Leased || n.Last == nil) {
		return nil
	}
	if n.SilentSince.IsZero() {
		n.SilentSince = n.ProbedAt
	}
	if n.Leased && n.Last != nil {
		n.restore(ctx, wire.Request{Reason: "the agent did not answer a probe: " + steps.Cause(silence)}, false)
	}
	// An agent that answers that it is unfit is still there.
	if temporal.IsTimeoutError(silence) && n.abandoned(s.RetireAfter.Std()) {
		n.end(ctx, wire.Retirement{Request: wire.Request{Reason: "the pod's agent has been silent for " + s.RetireAfter.String()}})
	}
	return nil
}

func (n *node) checkHalt(ctx workflow.Context, request wire.Request) error {
	if !n.Leased || n.Last == nil || workflow.Now(ctx).Sub(n.haltedAt) < haltSpacing {
		return temporal.NewApplicationError("there is nothing to take back now", wire.ErrOutdated)
	}
	return steps.CheckRequest(request)
}

// halt takes back the extra capacity without asking the agent. The fleet's stop keeps the node from growing again.
func (n *node) halt(ctx workflow.Context, request wire.Request) error {
	n.haltedAt = workflow.Now(ctx)
	if err := n.turn.Lock(ctx); err != nil {
		return err
	}
	defer n.turn.Unlock()
	if !n.Leased {
		return nil
	}
	defer n.nudge(ctx)
	if event := n.restore(ctx, request, false).Event; event.Result != wire.Done {
		return temporal.NewApplicationError(event.Error, "")
	}
	return nil
}

// restore has a worker write the baseline. If that fails the lease stands, and the sweep comes again.
func (n *node) restore(ctx workflow.Context, request wire.Request, reopen bool) wire.Restored {
	n.Seq++
	baseline := n.Last.Inputs.Baseline
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: restoreTimeout, ScheduleToCloseTimeout: 2 * restoreTimeout,
	})
	restoration := wire.Restoration{Request: request, Node: n.Node, YARN: n.YARN, Baseline: baseline, Reopen: reopen}
	var restored wire.Restored
	if err := workflow.ExecuteActivity(ctx, wire.ActivityRestore, restoration).Get(ctx, &restored); err != nil {
		restored.Event = steps.Record(ctx, n.Node, wire.Event{
			Time: workflow.Now(ctx).UTC(), Action: wire.ActionRestore, Result: wire.Failed,
			To: n.Intended.Min(baseline), Reason: request.Reason, By: request.By, Error: steps.Cause(err),
		})
	}

	switch now := workflow.Now(ctx).UTC(); {
	case restored.Event.Result == wire.Done:
		n.wrote(restored.Event.To)
		n.Leased = false
	case restored.Event.Result == wire.Failed:
		n.Unconfirmed = restored.Event.To
	case restored.Absent && n.AbsentSince.IsZero():
		n.AbsentSince = now
	case restored.Absent && now.Sub(n.AbsentSince) >= absentLimit:
		n.Leased = false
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
	}), wire.ActivityPing)
}

// nudge makes the agent ask for its standing now. Nothing waits for it: an agent
// that misses it asks at its next renewal.
func (n *node) nudge(ctx workflow.Context) { n.ping(ctx, nudgeTimeout) }
