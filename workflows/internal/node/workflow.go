// Package node is the workflow that owns one node's intended size, its pause, its
// taints and its totals. It does not tick: it sleeps until its agent, an operator or the sweep writes.
package node

import (
	"encoding/json"
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/workflows/internal/steps"
)

type node struct {
	nodewire.NodeState
	// turn lets one handler at a time decide or resize.
	turn             workflow.Mutex
	probing, retired bool
	// errands counts the eviction and the filings that are under way, which a new run would not know of.
	errands  int
	memo     *nodewire.NodeMemo
	haltedAt time.Time
}

// Workflow runs a node until it is retired.
func Workflow(ctx workflow.Context, state nodewire.NodeState) error {
	if err := state.Check(); err != nil {
		return steps.Invalid(`%v; the input is like {"cluster": "default", "host": "dn-17"}`, err)
	}
	if err := steps.CheckStart(ctx, state.WorkflowID(), state.Cluster, state.Version); err != nil {
		return err
	}
	n := &node{NodeState: state, turn: workflow.NewMutex(ctx)}
	if err := n.begin(ctx); err != nil {
		return err
	}

	pauses := workflow.GetSignalChannel(ctx, nodewire.SignalPause)
	for {
		if err := workflow.Await(ctx, func() bool { return pauses.Len() > 0 || n.over(ctx) || n.shouldContinue(ctx) }); err != nil {
			return err
		}
		var signal json.RawMessage
		switch {
		case pauses.ReceiveAsync(&signal):
			n.setPause(ctx, steps.NoteOf(signal))
		case n.over(ctx):
			return nil
		case n.shouldContinue(ctx):
			return workflow.NewContinueAsNewError(ctx, nodewire.Workflow, n.NodeState)
		}
	}
}

func (n *node) over(ctx workflow.Context) bool {
	return n.retired && n.errands == 0 && workflow.AllHandlersFinished(ctx)
}

func (n *node) shouldContinue(ctx workflow.Context) bool {
	return n.errands == 0 && steps.ShouldContinue(ctx)
}

// begin registers the handlers. A new node first learns the fleet's policy, so that
// it never acts on a local one that the fleet has replaced.
func (n *node) begin(ctx workflow.Context) error {
	if err := n.turn.Lock(ctx); err != nil {
		return err
	}
	defer n.turn.Unlock()

	n.Version, n.Evicting = wire.StateVersion, ""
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
	var policy *policywire.FleetPolicy
	if err := workflow.ExecuteActivity(ctx, string(nodewire.ReadFleetPolicy)).Get(ctx, &policy); err != nil {
		return err
	}
	if policy == nil {
		return nil
	}
	return n.setPolicy(ctx, *policy)
}

func (n *node) register(ctx workflow.Context) error {
	steering := workflow.UpdateHandlerOptions{Validator: steps.CheckNote}
	return errors.Join(
		workflow.SetQueryHandler(ctx, string(nodewire.QueryStatus), func() (nodewire.NodeStatus, error) { return n.NodeStatus, nil }),
		workflow.SetQueryHandler(ctx, string(nodewire.QueryHistory), func() ([]eventwire.Event, error) { return append([]eventwire.Event{}, n.History...), nil }),
		workflow.SetQueryHandler(ctx, string(nodewire.QueryWorkflowStatus), func(r nodewire.RenewRequest) (nodewire.WorkflowStatus, error) { return n.standing(r.PolicyAt), nil }),
		workflow.SetUpdateHandlerWithOptions(ctx, string(nodewire.UpdateReport), n.report, workflow.UpdateHandlerOptions{Validator: n.checkReport}),
		workflow.SetUpdateHandlerWithOptions(ctx, string(nodewire.UpdateProbe), n.suspect, workflow.UpdateHandlerOptions{Validator: n.checkSuspicion}),
		workflow.SetUpdateHandlerWithOptions(ctx, string(nodewire.UpdateEndLease), n.halt, workflow.UpdateHandlerOptions{Validator: n.checkHalt}),
		workflow.SetUpdateHandlerWithOptions(ctx, string(nodewire.UpdatePolicy), n.setPolicy, workflow.UpdateHandlerOptions{Validator: checkPolicy}),
		workflow.SetUpdateHandlerWithOptions(ctx, string(nodewire.UpdatePause), n.pause, steering),
		workflow.SetUpdateHandlerWithOptions(ctx, string(nodewire.UpdateResume), n.resume, steering),
		workflow.SetUpdateHandlerWithOptions(ctx, string(nodewire.UpdateRestore), n.restoreAndHold, steering),
		workflow.SetUpdateHandlerWithOptions(ctx, string(nodewire.UpdateTaint), n.taint, workflow.UpdateHandlerOptions{Validator: checkTaint}),
		workflow.SetUpdateHandlerWithOptions(ctx, string(nodewire.UpdateUntaint), n.untaint, workflow.UpdateHandlerOptions{Validator: checkUntaint}),
		workflow.SetUpdateHandlerWithOptions(ctx, string(nodewire.UpdateRetire), n.retire, workflow.UpdateHandlerOptions{Validator: checkRetirement}),
	)
}

func (n *node) standing(agentPolicy time.Time) nodewire.WorkflowStatus {
	s := nodewire.WorkflowStatus{
		Epoch: n.Epoch, Seq: n.Seq, Intended: n.Intended, Leased: n.Leased,
		Pause: n.Pause, Silent: !n.SilentSince.IsZero(), PolicyAt: n.Policy.At(),
		Taints: n.Taints, UntaintedAt: n.UntaintedAt, ClosedByTaint: n.ClosedByTaint,
	}
	if !s.PolicyAt.Equal(agentPolicy) {
		s.Policy = n.Policy
	}
	return s
}

// publish keeps the memo in step with the state. Each change costs an event.
func (n *node) publish(ctx workflow.Context) {
	memo := nodewire.NodeMemo{
		Leased: n.Leased, PolicyAt: n.Policy.At(), ClosedByTaint: n.ClosedByTaint, Canary: n.Policy != nil && n.Policy.Canary, Ephemeral: n.Ephemeral, Totals: n.Totals,
		Following: n.Following, LoweredAt: n.loweredAt(ctx),
	}
	if old := n.memo; old != nil && old.Leased == memo.Leased && old.PolicyAt.Equal(memo.PolicyAt) && old.ClosedByTaint == memo.ClosedByTaint &&
		old.Following == memo.Following && old.Ephemeral == memo.Ephemeral && old.Totals == memo.Totals && !memo.LoweredAt.After(old.LoweredAt) {
		return
	}
	if err := workflow.UpsertMemo(ctx, map[string]any{wire.MemoKey: memo}); err != nil {
		workflow.GetLogger(ctx).Error("cannot update the memo", "error", err)
		return
	}
	n.memo = &memo
}
