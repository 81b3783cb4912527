package agent_test

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/cache"
	"github.com/headroom-scheduler/headroom/internal/control"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// bulletin is a Redis that holds only the fleet's restraint.
type bulletin struct{ *world }

func (bulletin) Withdraw(context.Context, wire.Node) error { return nil }

func (b bulletin) Publish(context.Context, wire.Node, []cache.Sample, *cache.View) (*wire.Limits, error) {
	if err := get(b.world, &b.cacheErr); err != nil {
		return nil, err
	}
	return new(get(b.world, &b.fleetLimits)), nil
}

type plane struct{ *world }

func (p plane) standing() wire.WorkflowStatus {
	s := p.workflow
	return wire.WorkflowStatus{Epoch: s.Epoch, Seq: s.Seq, Intended: s.Intended, Pause: s.Pause, Policy: s.Policy, PolicyAt: s.Policy.At(), Taints: s.Taints, ClosedByTaint: s.ClosedByTaint}
}

func (p plane) Restraint(context.Context) (wire.Limits, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.fleetLimits, p.planeErr
}

func (p plane) Renew(context.Context, wire.Node, wire.RenewRequest) (wire.WorkflowStatus, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.renewals++
	return p.standing(), p.planeErr
}

func (p plane) Report(ctx context.Context, _ wire.Node, r wire.Report) (wire.ReportResult, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := &p.workflow
	if err := errors.Join(p.planeErr, r.Check()); err != nil {
		return wire.ReportResult{}, err
	} else if r.Epoch != s.Epoch || r.Seq != s.Seq {
		return wire.ReportResult{}, control.ErrOutdated
	}
	p.reports++
	decided := policy.Decide3(wire.DecideInput{Report: r, State: *s, FleetLimits: p.fleetLimits})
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
	s.Taints = append(slices.DeleteFunc(slices.Clone(s.Taints), func(t wire.Taint) bool {
		return slices.ContainsFunc(decided.Untaint, func(u wire.TaintRequest) bool { return u.Key == t.Key })
	}), decided.Taints...)

	receipt := wire.ReportResult{Event: decided.Event, Unaudited: &decided.Explanation}
	if decided.Resize {
		order := wire.ResizeInput{
			Node: self, Epoch: s.Epoch, Seq: s.Seq, Term: r.Term, Expires: r.TakenAt.Add(30 * time.Second),
			NodeID: r.YARN.NodeID, From: decided.Event.From, To: decided.Event.To, Reason: decided.Event.Reason, Explanation: decided.Explanation,
		}
		if p.order = order; p.withhold {
			return wire.ReportResult{}, errDown
		}
		to := p.agent
		p.mu.Unlock()
		event, _ := to.Resize(ctx, order)
		p.mu.Lock()
		if receipt = (wire.ReportResult{Event: event}); event.Result == wire.Done {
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
func (w *world) evict(shortage wire.Shortage) {
	defer w.set(func() { w.evicting = false })
	progress, a := wire.Progress{Shortage: shortage}, get(w, &w.agent)
	for range 10 {
		survey, err := a.Survey(context.Background(), progress)
		if err != nil || survey.Plan.Stage == "" {
			return
		}
		if survey.Plan.Stage != wire.StageWait {
			events, _ := a.Evict(context.Background(), w.orderFor(survey, progress))
			progress.CloseTried = progress.CloseTried || survey.Plan.Stage == wire.StageClose
			progress.NoPreemption = progress.NoPreemption || survey.Plan.Method == wire.ByPreemption && events[0].Result == wire.Failed
		}
		time.Sleep(2 * time.Second)
	}
}

func (w *world) orderFor(survey wire.SurveyResult, progress wire.Progress) wire.EvictInput {
	return wire.EvictInput{
		Node: self, Epoch: get(w, &w.workflow).Epoch, Term: survey.Term, Seq: survey.Seq, Expires: survey.TakenAt.Add(30 * time.Second),
		Plan: survey.Plan, Progress: progress,
	}
}

// filed returns the kills that the workflow was told of.
func (w *world) filed() []wire.Event { return get(w, &w.kills) }
