package node

import (
	"cmp"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/workflows/internal/steps"
)

// retaint makes the changes that the policy has ruled on the agent's findings.
func (n *node) retaint(ctx workflow.Context, decided wire.DecideResult, at time.Time) {
	for _, t := range decided.Untaint {
		n.remove(ctx, t, at)
	}
	for _, t := range decided.Taints {
		n.add(ctx, t)
	}
}

func (n *node) add(ctx workflow.Context, t wire.Taint) {
	n.Taints = append(n.without(t.Key), t)
	n.remember(steps.Record(ctx, n.Node, wire.Event{
		Time: t.Since, Action: wire.ActionTaint, Result: wire.Done, Taint: t.Key, Reason: t.Reason, By: t.By,
	}))
}

func (n *node) remove(ctx workflow.Context, t wire.TaintRequest, at time.Time) {
	n.Taints = n.without(t.Key)
	n.remember(steps.Record(ctx, n.Node, wire.Event{
		Time: at, Action: wire.ActionUntaint, Result: wire.Done, Taint: t.Key, Reason: t.Reason, By: t.By,
	}))
}

func (n *node) without(key wire.TaintKey) []wire.Taint {
	return slices.DeleteFunc(slices.Clone(n.Taints), func(t wire.Taint) bool { return t.Key == key })
}

func checkTaint(t wire.TaintRequest) error {
	if err := t.Key.Check(); err != nil {
		return steps.Invalid("key: %v", err)
	}
	if t.For < 0 {
		return steps.Invalid("for: %v is negative; leave it out for no limit", t.For)
	}
	return steps.CheckNote(t.Note)
}

// checkUntaint takes a request without a key, which removes every taint.
func checkUntaint(t wire.TaintRequest) error {
	t.Key = cmp.Or(t.Key, wire.OOMTaint)
	return checkTaint(t)
}

// taint is an operator's. The agent, once nudged, reports, and is ordered to close the node.
func (n *node) taint(ctx workflow.Context, t wire.TaintRequest) (wire.NodeStatus, error) {
	if err := n.turn.Lock(ctx); err != nil {
		return wire.NodeStatus{}, err
	}
	defer n.turn.Unlock()
	taint := wire.Taint{Key: t.Key, Effect: wire.NoSchedule, Note: t.Note, Since: workflow.Now(ctx).UTC(), Manual: true}
	if t.For > 0 {
		taint.Until = taint.Since.Add(t.For.Std())
	}
	if t.Key == wire.NeedToStopTaint {
		taint.NodeManagerStarted = n.YARN.NodeManagerStarted
	}
	n.Seq++
	n.add(ctx, taint)
	n.nudge(ctx)
	return n.NodeStatus, nil
}

// untaint removes taints of either kind. An inspection that still finds its cause brings one back.
func (n *node) untaint(ctx workflow.Context, t wire.TaintRequest) (wire.NodeStatus, error) {
	if err := n.turn.Lock(ctx); err != nil {
		return wire.NodeStatus{}, err
	}
	defer n.turn.Unlock()
	for _, taint := range n.Taints {
		if t.Key == "" || t.Key == taint.Key {
			n.Seq++
			n.UntaintedAt = workflow.Now(ctx).UTC()
			n.remove(ctx, wire.TaintRequest{Key: taint.Key, Note: t.Note}, n.UntaintedAt)
		}
	}
	n.nudge(ctx)
	return n.NodeStatus, nil
}
