package node

import (
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/workflows/internal/flow"
)

const (
	restoreTimeout = 30 * time.Second
	// A node that YARN does not list may only be waiting for a restarted ResourceManager,
	// and would then register with its extra capacity. After absentLimit the node counts as gone.
	absentLimit = time.Hour
	// endLeaseSpacing keeps a node that cannot be restored from taking every sweep's time.
	endLeaseSpacing = 15 * time.Second
)

func (n *node) checkEndLease(ctx workflow.Context, note wire.Note) error {
	if !n.Leased || n.Last == nil || workflow.Now(ctx).Sub(n.endLeaseAt) < endLeaseSpacing {
		return flow.Outdated("there is nothing to take back now")
	}
	return flow.CheckNote(ctx, note)
}

// endLease restores the node without asking the agent. The sweep asks for that under an emergency stop,
// and for each further step of a node that follows its allocation down.
func (n *node) endLease(ctx workflow.Context, note wire.Note) (wire.None, error) {
	n.endLeaseAt = workflow.Now(ctx)
	if err := n.lock.Lock(ctx); err != nil {
		return nil, err
	}
	defer n.lock.Unlock()
	if !n.Leased {
		return nil, nil
	}
	if n.closedByOperator(ctx) {
		n.Leased = false // until the agent's next report; the agent keeps track of the lease itself
		n.updateMemo(ctx)
		return nil, nil
	}
	defer n.wakeAgent(ctx)
	if event := n.restore(ctx, nodewire.RestoreInput{Note: note}).Event; event.Result != eventwire.Done {
		return nil, flow.Failed(event.Error)
	}
	return nil, nil
}

// closedByOperator reports whether an operator's taint keeps the node small, and its agent is alive.
// The agent would only close a restored node again.
func (n *node) closedByOperator(ctx workflow.Context) bool {
	tainted := slices.ContainsFunc(n.Taints, func(t capacitywire.Taint) bool { return t.Manual })
	return tainted && !n.Intended.Max(n.Unconfirmed).Exceeds(n.Last.Inputs.Baseline) &&
		flow.HasChange(ctx, "ask before reopening") && n.ping(ctx, pingTimeout) == nil
}

// restore has a worker write the baseline to YARN. The node stays leased, so that the sweep comes again, if the write fails,
// if containers still use more than the baseline (Following), or if the node was left small and no hold asks for that (Shrunk).
func (n *node) restore(ctx workflow.Context, r nodewire.RestoreInput) nodewire.RestoreResult {
	n.Seq++
	baseline := n.Last.Inputs.Baseline
	held := n.Pause != nil || slices.ContainsFunc(n.Taints, func(t capacitywire.Taint) bool { return t.Key == capacitywire.NeedToStopTaint })
	r.Node, r.YARN, r.Baseline, r.KeptSmall = n.Node, n.YARN, baseline, r.KeptSmall || held
	restored, err := flow.Execute(ctx, nodewire.Restore, r, workflow.ActivityOptions{StartToCloseTimeout: restoreTimeout, ScheduleToCloseTimeout: 2 * restoreTimeout})
	if err != nil {
		to := baseline
		if r.KeptSmall && !r.Reopen {
			to = n.Intended.Min(baseline)
		}
		restored.Event = flow.Record(ctx, n.Node, eventwire.Event{
			Time: flow.Now(ctx), Action: eventwire.ActionRestore, Result: eventwire.Failed,
			To: to, Reason: r.Reason, By: r.By, Error: flow.Cause(err),
		})
	}

	switch now := flow.Now(ctx); {
	case restored.Event.Result == eventwire.Done:
		n.confirmWrite(restored.Event.To)
		n.Leased, n.Following = restored.Following || restored.Shrunk && !held, restored.Following
	case restored.Event.Result == eventwire.Failed:
		n.Unconfirmed = restored.Event.To
	case restored.Absent && n.AbsentSince.IsZero():
		n.AbsentSince = now
	case restored.Absent && now.Sub(n.AbsentSince) >= absentLimit:
		n.Leased, n.Following = false, false
	}
	n.Seq++ // a reading from the middle of the restore is outdated too
	n.addEvent(restored.Event)
	n.updateMemo(ctx)
	return restored
}
