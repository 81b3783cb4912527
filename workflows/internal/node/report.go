package node

import (
	"cmp"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/workflows/internal/steps"
)

// orderTTL is how long after a reading the agent may still act on it.
const orderTTL = 30 * time.Second

// checkReport runs before anything is written to the history.
func (n *node) checkReport(report nodewire.Report) error {
	if report.Epoch != n.Epoch || report.Seq != n.Seq || n.retired {
		return temporal.NewApplicationError("ask for the standing, and read the node again", wire.ErrOutdated)
	}
	if err := report.Check(); err != nil {
		return steps.Invalid("%v", err)
	}
	return nil
}

// report has a reading decided, and the decision carried out.
func (n *node) report(ctx workflow.Context, report nodewire.Report) (nodewire.ReportResult, error) {
	if err := n.turn.Lock(ctx); err != nil {
		return nodewire.ReportResult{}, err
	}
	defer n.turn.Unlock()

	decided, err := steps.Local[nodewire.DecideResult](ctx, string(nodewire.Decide), nodewire.DecideInput{Report: report, State: n.NodeState})
	if err != nil {
		return nodewire.ReportResult{}, err
	}
	// Others have had their turn since the validator, and signals do not wait for one.
	if report.Seq != n.Seq {
		return nodewire.ReportResult{}, n.checkReport(report)
	}
	n.accept(report, decided)
	n.file(ctx, report.Kills)
	n.retaint(ctx, decided, report.TakenAt)

	receipt := nodewire.ReportResult{Event: decided.Event, Unaudited: &decided.Explanation}
	if decided.Resize {
		receipt = n.resize(ctx, report, decided)
	}
	n.remember(receipt.Event)
	if decided.Evict != "" {
		n.evict(ctx, decided.Evict)
	}
	n.Totals = cmp.Or(decided.Totals, n.Totals)
	n.publish(ctx)
	receipt.Status, receipt.FleetLimits = n.standing(report.PolicyAt), decided.FleetLimits
	return receipt, nil
}

// accept takes a report and its ruling into the state.
func (n *node) accept(report nodewire.Report, decided nodewire.DecideResult) {
	// After a reset the workflow may be behind the orders that it once gave.
	n.Seq = max(n.Seq, report.LastOrder) + 1
	n.Counters.Reports++
	if !n.YARN.SameNodeManager(report.YARN) {
		n.Intended, n.Unconfirmed = wire.Size{}, wire.Size{}
	}
	n.ReportedAt, n.YARN, n.Last = report.TakenAt, report.YARN, &decided.Explanation
	n.SilentSince, n.AbsentSince, n.Following = time.Time{}, time.Time{}, false
	n.Leased, n.ClosedByTaint, n.Ephemeral = decided.Leased, decided.ClosedByTaint, report.Ephemeral
	for _, event := range report.Journal {
		if n.remember(event); event.Result == eventwire.Done {
			n.wrote(event.To)
		}
	}
	for _, event := range report.Kills {
		n.remember(event)
	}
	if decided.Adopt {
		n.intend(report.Reading.Capacity)
	}
	if decided.Pause != nil || decided.Resume {
		n.Pause = decided.Pause
	}
}

// resize orders the agent to carry out a ruling.
func (n *node) resize(ctx workflow.Context, report nodewire.Report, decided nodewire.DecideResult) nodewire.ReportResult {
	order := nodewire.ResizeInput{
		Node: n.Node, Epoch: n.Epoch, Seq: n.Seq, Term: report.Term, Expires: report.TakenAt.Add(orderTTL),
		NodeID: report.YARN.NodeID, From: decided.Event.From, To: decided.Event.To,
		Reason: decided.Event.Reason, Drift: decided.Event.Drift, Explanation: decided.Explanation,
	}
	// The sweep must know of the lease before YARN can have the size.
	leased, unconfirmed, leases := n.Leased, n.Unconfirmed, order.To.Exceeds(report.Reading.Baseline) || decided.Shrinks
	n.Leased, n.Unconfirmed = leased || leases, order.To
	n.publish(ctx)

	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue:              n.Queue(),
		ScheduleToStartTimeout: orderTTL / 3,
		StartToCloseTimeout:    orderTTL,
		ScheduleToCloseTimeout: orderTTL,
		RetryPolicy:            &temporal.RetryPolicy{MaximumAttempts: 2},
	})
	var event eventwire.Event
	if err := workflow.ExecuteActivity(ctx, string(nodewire.Resize), order).Get(ctx, &event); err != nil {
		event = decided.Event
		event.Result, event.Error = eventwire.Failed, "the agent did not answer the order: "+steps.Cause(err)
		return nodewire.ReportResult{Event: event, Unaudited: &decided.Explanation}
	}
	switch event.Result {
	case eventwire.Done:
		n.wrote(order.To)
		n.Leased = leases
	case eventwire.Refused:
		n.Leased, n.Unconfirmed = leased, unconfirmed
	}
	return nodewire.ReportResult{Event: event}
}
