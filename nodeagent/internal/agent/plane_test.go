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

func (b bulletin) Publish(context.Context, wire.Node, []cache.Sample, *cache.View) (*wire.Restraint, error) {
	if err := get(b.world, &b.cacheErr); err != nil {
		return nil, err
	}
	return new(get(b.world, &b.restraint)), nil
}

type plane struct{ *world }

func (p plane) standing() wire.Standing {
	s := p.workflow
	return wire.Standing{Epoch: s.Epoch, Seq: s.Seq, Intended: s.Intended, Pause: s.Pause, Policy: s.Policy, PolicyAt: s.Policy.At(), Taints: s.Taints, Closed: s.Closed}
}

func (p plane) Restraint(context.Context) (wire.Restraint, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.restraint, p.planeErr
}

func (p plane) Renew(context.Context, wire.Node, wire.Renewal) (wire.Standing, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.renewals++
	return p.standing(), p.planeErr
}

func (p plane) Report(ctx context.Context, _ wire.Node, r wire.Report) (wire.Receipt, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := &p.workflow
	if err := errors.Join(p.planeErr, r.Check()); err != nil {
		return wire.Receipt{}, err
	} else if r.Epoch != s.Epoch || r.Seq != s.Seq {
		return wire.Receipt{}, control.ErrOutdated
	}
	p.reports++
	ruling := policy.Rule(wire.Case{Report: r, State: *s, Restraint: p.restraint})
	s.Leased, s.Closed, s.Account = ruling.Leased, ruling.Closed, cmp.Or(ruling.Account, s.Account)
	ruling.Event.TraceID = "from the workflow"
	s.Seq, s.YARN, s.History = s.Seq+1, r.YARN, append(s.History, r.Journal...)
	if ruling.Adopt {
		s.Intended = r.Reading.Capacity
	}
	if ruling.Pause != nil {
		s.Pause = ruling.Pause
	}

	p.kills = append(p.kills, r.Kills...)
	s.Taints = append(slices.DeleteFunc(slices.Clone(s.Taints), func(t wire.Taint) bool {
		return slices.ContainsFunc(ruling.Untaint, func(u wire.Tainting) bool { return u.Key == t.Key })
	}), ruling.Taints...)

	receipt := wire.Receipt{Event: ruling.Event, Unaudited: &ruling.Rationale}
	if ruling.Order {
		order := wire.Order{
			Node: self, Epoch: s.Epoch, Seq: s.Seq, Term: r.Term, Expires: r.TakenAt.Add(30 * time.Second),
			NodeID: r.YARN.NodeID, From: ruling.Event.From, To: ruling.Event.To, Reason: ruling.Event.Reason, Rationale: ruling.Rationale,
		}
		if p.order = order; p.withhold {
			return wire.Receipt{}, errDown
		}
		to := p.agent
		p.mu.Unlock()
		event, _ := to.Resize(ctx, order)
		p.mu.Lock()
		if receipt = (wire.Receipt{Event: event}); event.Result == wire.Done {
			s.Intended = order.To
		}
	}
	if ruling.Evict != "" && !p.evicting && !p.noEvictions {
		p.evicting = true
		p.evictions.Go(func() { p.evict(ruling.Evict) })
	}
	receipt.Standing, receipt.Restraint = p.standing(), new(p.restraint)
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
			progress.Closed = progress.Closed || survey.Plan.Stage == wire.StageClose
			progress.NoPreemption = progress.NoPreemption || survey.Plan.Method == wire.ByPreemption && events[0].Result == wire.Failed
		}
		time.Sleep(2 * time.Second)
	}
}

func (w *world) orderFor(survey wire.Survey, progress wire.Progress) wire.StageOrder {
	return wire.StageOrder{
		Node: self, Epoch: get(w, &w.workflow).Epoch, Term: survey.Term, Seq: survey.Seq, Expires: survey.TakenAt.Add(30 * time.Second),
		Plan: survey.Plan, Progress: progress,
	}
}

// filed returns the kills that the workflow was told of.
func (w *world) filed() []wire.Event { return get(w, &w.kills) }
