package node

import (
	"cmp"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/workflows/internal/steps"
)

// retaint makes the changes that the policy has ruled on the agent's findings.
func (n *node) retaint(ctx workflow.Context, decided nodewire.DecideResult, at time.Time) {
	for _, t := range decided.Untaint {
		n.remove(ctx, t, at)
	}
	for _, t := range decided.Taints {
		n.add(ctx, t)
	}
}

func (n *node) add(ctx workflow.Context, t capacitywire.Taint) {
	n.Taints = append(n.without(t.Key), t)
	n.remember(steps.Record(ctx, n.Node, eventwire.Event{
		Time: t.Since, Action: eventwire.ActionTaint, Result: eventwire.Done, Taint: t.Key, Reason: t.Reason, By: t.By,
	}))
}

func (n *node) remove(ctx workflow.Context, t capacitywire.TaintRequest, at time.Time) {
	n.Taints = n.without(t.Key)
	n.remember(steps.Record(ctx, n.Node, eventwire.Event{
		Time: at, Action: eventwire.ActionUntaint, Result: eventwire.Done, Taint: t.Key, Reason: t.Reason, By: t.By,
	}))
}

func (n *node) without(key capacitywire.TaintKey) []capacitywire.Taint {
	return slices.DeleteFunc(slices.Clone(n.Taints), func(t capacitywire.Taint) bool { return t.Key == key })
}

func checkTaint(t capacitywire.TaintRequest) error {
	if err := t.Key.Check(); err != nil {
		return steps.Invalid("key: %v", err)
	}
	if t.For < 0 {
		return steps.Invalid("for: %v is negative; leave it out for no limit", t.For)
	}
	return steps.CheckNote(t.Note)
}

// checkUntaint takes a request without a key, which removes every taint.
func checkUntaint(t capacitywire.TaintRequest) error {
	t.Key = cmp.Or(t.Key, capacitywire.OOMTaint)
	return checkTaint(t)
}

// taint is an operator's. The agent, once nudged, reports, and is ordered to close the node.
func (n *node) taint(ctx workflow.Context, t capacitywire.TaintRequest) (nodewire.NodeStatus, error) {
	if err := n.turn.Lock(ctx); err != nil {
		return nodewire.NodeStatus{}, err
	}
	defer n.turn.Unlock()
	taint := capacitywire.Taint{Key: t.Key, Effect: capacitywire.NoSchedule, Note: t.Note, Since: workflow.Now(ctx).UTC(), Manual: true}
	if t.For > 0 {
		taint.Until = taint.Since.Add(t.For.Std())
	}
	if t.Key == capacitywire.NeedToStopTaint {
		taint.NodeManagerStarted = n.YARN.NodeManagerStarted
	}
	n.Seq++
	n.add(ctx, taint)
	n.nudge(ctx)
	return n.NodeStatus, nil
}

// untaint removes taints of either kind. An inspection that still finds its cause brings one back.
func (n *node) untaint(ctx workflow.Context, t capacitywire.TaintRequest) (nodewire.NodeStatus, error) {
	if err := n.turn.Lock(ctx); err != nil {
		return nodewire.NodeStatus{}, err
	}
	defer n.turn.Unlock()
	for _, taint := range n.Taints {
		if t.Key == "" || t.Key == taint.Key {
			n.Seq++
			n.UntaintedAt = workflow.Now(ctx).UTC()
			n.remove(ctx, capacitywire.TaintRequest{Key: taint.Key, Note: t.Note}, n.UntaintedAt)
		}
	}
	n.nudge(ctx)
	return n.NodeStatus, nil
}
