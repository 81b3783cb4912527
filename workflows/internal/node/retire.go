package node

import (
	"cmp"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
	"github.com/headroom-scheduler/headroom/workflows/internal/steps"
)

// lastCallTimeout is how long an agent has to show that its node is not gone.
const lastCallTimeout = 10 * time.Second

func checkRetirement(r nodewire.RetireRequest) error {
	if r.Totals != nil && len(r.Totals.Days) > totalswire.MaxDayTotals {
		return steps.Invalid("an account takes at most %d tallies", totalswire.MaxDayTotals)
	}
	return steps.CheckNote(r.Note)
}

// retire ends the workflow, but never while its agent runs or YARN has extra capacity.
func (n *node) retire(ctx workflow.Context, r nodewire.RetireRequest) (nodewire.NodeStatus, error) {
	if !r.AgentEnded && !temporal.IsTimeoutError(n.ping(ctx, lastCallTimeout).Get(ctx, nil)) {
		return nodewire.NodeStatus{}, temporal.NewApplicationError("its agent is running; run `headroom agent retire` on the node", "")
	}
	if err := n.turn.Lock(ctx); err != nil {
		return nodewire.NodeStatus{}, err
	}
	defer n.turn.Unlock()

	r.Reason = cmp.Or(r.Reason, "retired by an operator")
	if !r.AgentEnded && n.Leased && n.Last != nil {
		if restored := n.restore(ctx, nodewire.RestoreInput{Note: r.Note}); n.Leased && (!restored.Absent || !r.Gone) {
			return nodewire.NodeStatus{}, temporal.NewApplicationError("it may still have extra capacity: "+cmp.Or(restored.Event.Error, restored.Event.Reason), "")
		}
	}
	n.end(ctx, r)
	return n.NodeStatus, nil
}

// abandoned reports whether the node is a pod whose agent has been silent for a while, and which has no extra capacity.
func (n *node) abandoned(after time.Duration) bool {
	return n.Ephemeral && !n.Leased && after > 0 && n.ProbedAt.Sub(n.SilentSince) >= after
}

// end leaves the last account in the memo, from where the sweep takes it into the fleet's totals.
func (n *node) end(ctx workflow.Context, r nodewire.RetireRequest) {
	account, err := steps.Local[*totalswire.NodeTotals](ctx, string(nodewire.HandOverTotals), nodewire.HandOverTotalsInput{Node: n.Node, Stored: n.Totals, FromAgent: r.Totals})
	if err == nil {
		n.Totals = account
	}
	n.Seq++
	n.Leased, n.Following, n.ClosedByTaint, n.retired = false, false, false, true
	n.remember(steps.RecordNote(ctx, n.Node, eventwire.ActionRetire, r.Note))
	n.publish(ctx)
}
