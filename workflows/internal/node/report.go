package node

import (
	"cmp"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/workflows/internal/steps"
)

// orderTTL is how long after a reading the agent may still act on it.
const orderTTL = 30 * time.Second

// checkReport runs before anything is written to the history.
func (n *node) checkReport(report wire.Report) error {
	if report.Epoch != n.Epoch || report.Seq != n.Seq || n.retired {
		return temporal.NewApplicationError("ask for the standing, and read the node again", wire.ErrOutdated)
	}
	if err := report.Check(); err != nil {
		return steps.Invalid("%v", err)
	}
	return nil
}

// report has a reading decided, and the decision carried out.
func (n *node) report(ctx workflow.Context, report wire.Report) (wire.Receipt, error) {
	if err := n.turn.Lock(ctx); err != nil {
		return wire.Receipt{}, err
	}
	defer n.turn.Unlock()

	ruling, err := steps.Local[wire.Ruling](ctx, wire.ActivityDecide, wire.Case{Report: report, State: n.NodeState})
	if err != nil {
		return wire.Receipt{}, err
	}
	// Others have had their turn since the validator, and signals do not wait for one.
	if report.Seq != n.Seq {
		return wire.Receipt{}, n.checkReport(report)
	}
	n.accept(report, ruling)
	n.file(ctx, report.Kills)
	n.retaint(ctx, ruling, report.TakenAt)

	receipt := wire.Receipt{Event: ruling.Event, Unaudited: &ruling.Rationale}
	if ruling.Order {
		receipt = n.resize(ctx, report, ruling)
	}
	n.remember(receipt.Event)
	if ruling.Evict != "" {
		n.evict(ctx, ruling.Evict)
	}
	n.Account = cmp.Or(ruling.Account, n.Account)
	n.publish(ctx)
	receipt.Standing, receipt.Restraint = n.standing(report.PolicyAt), ruling.Restraint
	return receipt, nil
}

// accept takes a report and its ruling into the state.
func (n *node) accept(report wire.Report, ruling wire.Ruling) {
	// After a reset the workflow may be behind the orders that it once gave.
	n.Seq = max(n.Seq, report.LastOrder) + 1
	n.Totals.Reports++
	if !n.YARN.SameNodeManager(report.YARN) {
		n.Intended, n.Unconfirmed = wire.Size{}, wire.Size{}
	}
	n.ReportedAt, n.YARN, n.Last = report.TakenAt, report.YARN, &ruling.Rationale
	n.SilentSince, n.AbsentSince, n.Following = time.Time{}, time.Time{}, false
	n.Leased, n.Closed, n.Ephemeral = ruling.Leased, ruling.Closed, report.Ephemeral
	for _, event := range report.Journal {
		if n.remember(event); event.Result == wire.Done {
			n.wrote(event.To)
		}
	}
	for _, event := range report.Kills {
		n.remember(event)
	}
	if ruling.Adopt {
		n.intend(report.Reading.Capacity)
	}
	if ruling.Pause != nil || ruling.Resume {
		n.Pause = ruling.Pause
	}
}

// resize orders the agent to carry out a ruling.
func (n *node) resize(ctx workflow.Context, report wire.Report, ruling wire.Ruling) wire.Receipt {
	order := wire.Order{
		Node: n.Node, Epoch: n.Epoch, Seq: n.Seq, Term: report.Term, Expires: report.TakenAt.Add(orderTTL),
		NodeID: report.YARN.NodeID, From: ruling.Event.From, To: ruling.Event.To,
		Reason: ruling.Event.Reason, Drift: ruling.Event.Drift, Rationale: ruling.Rationale,
	}
	// The sweep must know of the lease before YARN can have the size.
	leased, unconfirmed, leases := n.Leased, n.Unconfirmed, order.To.Exceeds(report.Reading.Baseline) || ruling.Shrinks
	n.Leased, n.Unconfirmed = leased || leases, order.To
	n.publish(ctx)

	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue:              n.Queue(),
		ScheduleToStartTimeout: orderTTL / 3,
		StartToCloseTimeout:    orderTTL,
		ScheduleToCloseTimeout: orderTTL,
		RetryPolicy:            &temporal.RetryPolicy{MaximumAttempts: 2},
	})
	var event wire.Event
	if err := workflow.ExecuteActivity(ctx, wire.ActivityResize, order).Get(ctx, &event); err != nil {
		event = ruling.Event
		event.Result, event.Error = wire.Failed, "the agent did not answer the order: "+steps.Cause(err)
		return wire.Receipt{Event: event, Unaudited: &ruling.Rationale}
	}
	switch event.Result {
	case wire.Done:
		n.wrote(order.To)
		n.Leased = leases
	case wire.Refused:
		n.Leased, n.Unconfirmed = leased, unconfirmed
	}
	return wire.Receipt{Event: event}
}
