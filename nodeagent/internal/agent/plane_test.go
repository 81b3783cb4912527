package agent_test

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/cache"
	"github.com/headroom-scheduler/headroom/internal/control/rpc"
	"github.com/headroom-scheduler/headroom/internal/policy/reconcile"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
)

// bulletin is a Redis that holds only the fleet's restraint.
type bulletin struct{ *world }

func (bulletin) Withdraw(context.Context, wire.Node) error { return nil }

func (b bulletin) Publish(context.Context, wire.Node, []cache.Sample, *cache.View) (*fleetwire.Limits, error) {
	if err := get(b.world, &b.cacheErr); err != nil {
		return nil, err
	}
	return new(get(b.world, &b.fleetLimits)), nil
}

type plane struct{ *world }

func (p plane) standing() nodewire.WorkflowStatus {
	s := p.workflow
	return nodewire.WorkflowStatus{Epoch: s.Epoch, Seq: s.Seq, Intended: s.Intended, Pause: s.Pause, Policy: s.Policy, PolicyAt: s.Policy.At(), Taints: s.Taints, ClosedByTaint: s.ClosedByTaint}
}

func (p plane) FleetLimits(context.Context) (fleetwire.Limits, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.fleetLimits, p.planeErr
}

func (p plane) Renew(context.Context, wire.Node, nodewire.RenewRequest) (nodewire.WorkflowStatus, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.renewals++
	return p.standing(), p.planeErr
}

func (p plane) Report(ctx context.Context, _ wire.Node, r nodewire.Report) (nodewire.ReportResult, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := &p.workflow
	if err := errors.Join(p.planeErr, r.Check()); err != nil {
		return nodewire.ReportResult{}, err
	} else if r.Epoch != s.Epoch || r.Seq != s.Seq {
		return nodewire.ReportResult{}, rpc.ErrOutdated
	}
	p.reports++
	decided := reconcile.Decide(nodewire.DecideInput{Report: r, State: *s, FleetLimits: p.fleetLimits})
	s.Leased, s.ClosedByTaint, s.Totals = decided.Leased, decided.ClosedByTaint, cmp.Or(decided.Totals, s.Totals)
	decided.Event.TraceID = "from the workflow"
	s.Seq, s.YARN, s.History = s.Seq+1, r.YARN, append(s.History, r.Journal...)
	if decided.Adopt {
		s.Intended = r.Reading.Capacity
	}
	if decided.Pause != nil {
		s.Pause = decided.Pause
	}

	p.kills = append(p.kills, r.Kills...)
	s.Taints = append(slices.DeleteFunc(slices.Clone(s.Taints), func(t capacitywire.Taint) bool {
		return slices.ContainsFunc(decided.Untaint, func(u capacitywire.TaintRequest) bool { return u.Key == t.Key })
	}), decided.Taints...)

	receipt := nodewire.ReportResult{Event: decided.Event, Unaudited: &decided.Explanation}
	if decided.Resize {
		order := nodewire.ResizeInput{
			Node: self, Epoch: s.Epoch, Seq: s.Seq, Term: r.Term, Expires: r.TakenAt.Add(30 * time.Second),
			NodeID: r.YARN.NodeID, From: decided.Event.From, To: decided.Event.To, Reason: decided.Event.Reason, Explanation: decided.Explanation,
		}
		if p.order = order; p.withhold {
			return nodewire.ReportResult{}, errDown
		}
		to := p.agent
		p.mu.Unlock()
		event, _ := to.Resize(ctx, order)
		p.mu.Lock()
		if receipt = (nodewire.ReportResult{Event: event}); event.Result == eventwire.Done {
			s.Intended = order.To
		}
	}
	if decided.Evict != "" && !p.evicting && !p.noEvictions {
		p.evicting = true
		p.evictions.Go(func() { p.evict(decided.Evict) })
	}
	receipt.Status, receipt.FleetLimits = p.standing(), new(p.fleetLimits)
	return receipt, nil
}

// evict stands in for the eviction workflow, without its fleet-wide limits.
func (w *world) evict(shortage evictionwire.Shortage) {
	defer w.set(func() { w.evicting = false })
	progress, a := evictionwire.Progress{Shortage: shortage}, get(w, &w.agent)
	for range 10 {
		survey, err := a.Survey(context.Background(), progress)
		if err != nil || survey.Plan.Stage == "" {
			return
		}
		if survey.Plan.Stage != eventwire.StageWait {
			events, _ := a.Evict(context.Background(), w.orderFor(survey, progress))
			progress.CloseTried = progress.CloseTried || survey.Plan.Stage == eventwire.StageClose
			progress.NoPreemption = progress.NoPreemption || survey.Plan.Method == eventwire.ByPreemption && events[0].Result == eventwire.Failed
		}
		time.Sleep(2 * time.Second)
	}
}

func (w *world) orderFor(survey evictionwire.SurveyResult, progress evictionwire.Progress) evictionwire.EvictInput {
	return evictionwire.EvictInput{
		Node: self, Epoch: get(w, &w.workflow).Epoch, Term: survey.Term, Seq: survey.Seq, Expires: survey.TakenAt.Add(30 * time.Second),
		Plan: survey.Plan, Progress: progress,
	}
}

// filed returns the kills that the workflow was told of.
func (w *world) filed() []eventwire.Event { return get(w, &w.kills) }
