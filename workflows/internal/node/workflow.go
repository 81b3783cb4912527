// Package node is the workflow that owns one node's intended size, its pause and its
// totals. It does not tick: it sleeps until its agent, an operator or the sweep writes.
package node

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/workflows/internal/steps"
)

// maxHistory is how many events a node keeps. The audit logs have the rest.
const maxHistory = 50

type node struct {
	wire.NodeState
	// turn lets one handler at a time decide or resize.
	turn    workflow.Mutex
	probing bool
	memo    *wire.NodeMemo
}

// Workflow runs a node for as long as it exists.
func Workflow(ctx workflow.Context, state wire.NodeState) error {
	if err := state.Check(); err != nil {
		return steps.Invalid(`%v; the input is like {"cluster": "default", "host": "dn-17"}`, err)
	}
	if err := steps.CheckStart(ctx, state.WorkflowID(), state.Cluster); err != nil {
		return err
	}
	n := &node{NodeState: state, turn: workflow.NewMutex(ctx)}
	if err := n.begin(ctx); err != nil {
		return err
	}

	pauses := workflow.GetSignalChannel(ctx, wire.SignalPause)
	policies := workflow.GetSignalChannel(ctx, wire.SignalPolicy)
	for {
		err := workflow.Await(ctx, func() bool { return pauses.Len()+policies.Len() > 0 || steps.ShouldContinue(ctx) })
		if err != nil {
			return err
		}
		var request wire.Request
		var policy wire.FleetPolicy
		switch {
		case pauses.ReceiveAsync(&request):
			n.setPause(ctx, request)
		case policies.ReceiveAsync(&policy):
			n.setPolicy(ctx, &policy)
		case steps.ShouldContinue(ctx):
			return workflow.NewContinueAsNewError(ctx, wire.NodeWorkflow, n.NodeState)
		}
	}
}

// begin registers the handlers. A new node first learns the fleet's policy, so that
// it never acts on a local one that the fleet has replaced.
func (n *node) begin(ctx workflow.Context) error {
	if err := n.turn.Lock(ctx); err != nil {
		return err
	}
	defer n.turn.Unlock()

	n.Version = wire.StateVersion
	// The input of a first run may be typed by anyone, so it cannot choose its epoch.
	info := workflow.GetInfo(ctx)
	first := info.ContinuedExecutionRunID == ""
	if first {
		n.Epoch = info.OriginalRunID
	}
	n.publish(ctx)
	if err := n.register(ctx); err != nil || !first {
		return err
	}

	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 15 * time.Second,
		RetryPolicy:         &temporal.RetryPolicy{MaximumInterval: 30 * time.Second},
	})
	var policy *wire.FleetPolicy
	if err := workflow.ExecuteActivity(ctx, wire.ActivityFleetPolicy).Get(ctx, &policy); err != nil {
		return err
	}
	n.setPolicy(ctx, policy)
	return nil
}

func (n *node) register(ctx workflow.Context) error {
	steering := workflow.UpdateHandlerOptions{Validator: steps.CheckRequest}
	return errors.Join(
		workflow.SetQueryHandler(ctx, wire.QueryStatus, func() (wire.NodeStatus, error) { return n.NodeStatus, nil }),
		workflow.SetQueryHandler(ctx, wire.QueryHistory, func() ([]wire.Event, error) { return append([]wire.Event{}, n.History...), nil }),
		workflow.SetQueryHandler(ctx, wire.QueryStanding, func(r wire.Renewal) (wire.Standing, error) { return n.standing(r.PolicyAt), nil }),
		workflow.SetUpdateHandlerWithOptions(ctx, wire.UpdateReport, n.report, workflow.UpdateHandlerOptions{Validator: n.checkReport}),
		workflow.SetUpdateHandlerWithOptions(ctx, wire.UpdateSuspect, n.suspect, workflow.UpdateHandlerOptions{Validator: n.checkSuspicion}),
		workflow.SetUpdateHandlerWithOptions(ctx, wire.UpdatePause, n.pause, steering),
		workflow.SetUpdateHandlerWithOptions(ctx, wire.UpdateResume, n.resume, steering),
		workflow.SetUpdateHandlerWithOptions(ctx, wire.UpdateRestore, n.restoreAndHold, steering),
	)
}

func (n *node) standing(agentPolicy time.Time) wire.Standing {
	s := wire.Standing{
		Epoch: n.Epoch, Seq: n.Seq, Intended: n.Intended, Leased: n.Leased,
		Pause: n.Pause, Silent: !n.SilentSince.IsZero(), PolicyAt: n.Policy.At(),
	}
	if !s.PolicyAt.Equal(agentPolicy) {
		s.Policy = n.Policy
	}
	return s
}

func (n *node) setPolicy(ctx workflow.Context, policy *wire.FleetPolicy) {
	if !policy.At().After(n.Policy.At()) {
		return
	}
	n.Policy, n.PolicyRevision = policy, policy.Revision
	n.Seq++
	n.publish(ctx)
	n.nudge(ctx)
}

// publish keeps the memo in step with the state. Each change costs an event.
func (n *node) publish(ctx workflow.Context) {
	memo := wire.NodeMemo{Leased: n.Leased, PolicyAt: n.Policy.At()}
	if n.memo != nil && n.memo.Leased == memo.Leased && n.memo.PolicyAt.Equal(memo.PolicyAt) {
		return
	}
	if err := workflow.UpsertMemo(ctx, map[string]any{wire.MemoKey: memo}); err != nil {
		workflow.GetLogger(ctx).Error("cannot update the memo", "error", err)
		return
	}
	n.memo = &memo
}

// remember adds an event to the history and the totals, unless it is there already.
func (n *node) remember(event wire.Event) {
	routine := event.Action == wire.ActionKeep && event.Drift == ""
	for _, known := range n.History {
		if known.Time.Equal(event.Time) && known.Action == event.Action {
			return
		}
	}
	if last := len(n.History) - 1; routine && last >= 0 && n.History[last].Action == wire.ActionKeep && n.History[last].Drift == "" {
		n.History = n.History[:last] // a quiet week must not push out what happened before it
	}
	n.History = append(n.History[max(0, len(n.History)+1-maxHistory):], event)

	switch {
	case event.Result == wire.Refused || event.Result == wire.Failed:
		n.Totals.Failures++
	case event.Result == wire.Done && event.Action == wire.ActionResize:
		n.Totals.Resizes++
	case event.Result == wire.Done && event.Action == wire.ActionRestore:
		n.Totals.Restores++
	}
}

// intend records the size that YARN is known to have.
func (n *node) intend(size wire.Size) {
	if size != n.Intended {
		n.Previous, n.Intended = n.Intended, size
	}
	n.Unconfirmed = wire.Size{}
}
