package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/headroom-scheduler/headroom/internal/control/rpc"
	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/telemetry"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

// reportTimeout covers the workflow's decision, and the life of its order.
const reportTimeout = 45 * time.Second

// errNothingDue makes the loop back off when a fresh reading does not bear out a stale one.
var errNothingDue = errors.New("nothing is due after all")

// consult has the workflow decide. If the node is short of memory and no help comes,
// the agent does not wait for its lease to run out.
func (a *Agent) consult(ctx context.Context) error {
	err := a.report(ctx)
	if errors.Is(err, rpc.ErrOutdated) {
		if err = a.renew(ctx); err == nil {
			err = a.report(ctx)
		}
	}
	if errors.Is(err, errNothingDue) || ctx.Err() != nil {
		return err
	}
	a.troubles.note("have the node's size decided", err)
	if now := a.assess(); err != nil && now.urgent() && now.hasExtra() {
		return errors.Join(err, a.giveBack(ctx, leaseEnd{reason: "memory is short, and the control plane did not shrink the node"}))
	}
	return err
}

// report takes a fresh reading and, if one is still due, sends it. The decision's trace starts here.
func (a *Agent) report(ctx context.Context) error {
	// Taken before the reading, so that any write after this point voids the order.
	a.mu.Lock()
	term, stopping := a.currentTerm(), a.stopping
	a.mu.Unlock()

	began := a.Now()
	a.Observer.SampleContainers(ctx)
	unverified := a.ask(ctx)
	now := a.assess()
	trigger, shortage := a.due(now), a.shortage(now)
	switch {
	case shortage != "" && !stopping:
		trigger = "shortage" // an eviction can do without the ResourceManager
	case unverified != nil && len(now.state.Kills) == 0:
		return unverified
	case trigger == "":
		return errNothingDue
	}

	ctx, span := a.Tracer.Start(ctx, "decision", trace.WithNewRoot(), trace.WithTimestamp(began),
		trace.WithAttributes(attribute.String("headroom.trigger", trigger)))
	defer span.End()
	_, reading := a.Tracer.Start(ctx, "read node", trace.WithTimestamp(began))
	reading.End()

	state := now.state
	report := nodewire.Report{
		Epoch: state.Workflow.Epoch, Seq: state.Workflow.Seq, Term: term, LastOrder: state.LastOrder,
		TakenAt: now.Time.UTC(), YARN: now.YARN, Reading: now.Inputs,
		Class: now.Class, Mode: now.Mode, Rules: now.Rules, PolicyAt: state.Workflow.PolicyAt,
		Leased: state.Leased, Unconfirmed: state.Unconfirmed, Journal: state.Journal, LocalPause: now.hold, Stopping: stopping, Ephemeral: a.Observer.Pod,
		Unverified: unverified != nil || !now.Settled, Shortage: shortage, Kills: now.killsToReport(), Findings: now.findings,
	}
	// An account is the larger part of a report, and changes the workflow's memo.
	if a.accountForFloor(now) || len(report.Kills) > 0 || stopping || !now.Time.Before(a.pace.account) {
		if report.Totals = a.book.Totals(); report.Totals != nil {
			report.Totals.Resync = wire.Duration(a.config.Load().Agent.Resync)
		}
	}
	orders := a.orders.Load()
	sending, cancel := context.WithTimeout(ctx, reportTimeout)
	defer cancel()
	receipt, err := a.Control.Report(sending, a.Node, report)
	if err != nil {
		span.SetStatus(codes.Error, err.Error())
		return err
	}

	a.hear(receipt.FleetLimits, now)
	if sent := report.Totals; sent != nil && len(sent.Days) > 0 {
		a.book.Acknowledged(*sent)
		a.pace.account = now.Time.Add(soonest(a.config.Load().Agent.Resync))
	}
	if receipt.Unaudited != nil && a.orders.Load() == orders {
		a.Audit.Record(ctx, a.Node, receipt.Event, receipt.Unaudited)
	} else {
		telemetry.Describe(span, a.Node, receipt.Event, &now.Explanation)
	}
	return errors.Join(a.acknowledged(now, receipt), unverified)
}

func (now assessment) killsToReport() []eventwire.Event {
	return now.state.Kills[:min(len(now.state.Kills), nodewire.MaxKills)]
}

// acknowledged forgets what the workflow now knows.
func (a *Agent) acknowledged(sent assessment, receipt nodewire.ReportResult) error {
	known := slices.Concat(sent.state.Journal, sent.killsToReport())
	if receipt.Unaudited == nil {
		known = append(known, receipt.Event)
	}
	isKnown := func(e eventwire.Event) bool {
		return slices.ContainsFunc(known, func(k eventwire.Event) bool { return k.Is(e) && k.Result == e.Result })
	}
	err := a.takeStanding(receipt.Status, sent.Time, func(s *checkpoint.State) {
		s.Journal, s.Kills = slices.DeleteFunc(slices.Clone(s.Journal), isKnown), slices.DeleteFunc(slices.Clone(s.Kills), isKnown)
	})
	if err != nil {
		return err
	}
	if sent.hold != nil {
		a.troubles.note("remove the hold, which the workflow now has", a.Dir.Release(*sent.hold))
	}
	a.pace.reported = &sent
	a.pace.resync = sent.Time.Add(jittered(a.config.Load().Agent.Resync))

	if event := receipt.Event; event.Error != "" {
		return fmt.Errorf("%s %s: %s", event.Action, event.Result, event.Error)
	}
	if sent.Mode == policywire.Active && sent.wantsChange() && receipt.Event.Action != eventwire.ActionResize {
		return errNothingDue // the worker's release may decide otherwise than ours; do not ask it every second
	}
	return nil
}
