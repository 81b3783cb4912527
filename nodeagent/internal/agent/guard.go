package agent

import (
	"context"
	"fmt"
	"syscall"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/node/guard"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/policy/eviction"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/observe"
)

// Guard kills at the critical level by itself, and keeps the one list of dying victims.
type Guard interface {
	Run(ctx context.Context)
	Brief(guard.Briefing)
	Events() <-chan guard.Event
	Kills() uint64
	Check() error

	Dying() guard.Dying
	Claim(generation uint64, victims []eventwire.Victim) bool
	Release(victims []eventwire.Victim)
	Signal(victim eventwire.Victim, signal syscall.Signal) error
}

// brief tells the guard what it may do. It runs with each sample of the kernel, and waits for no network.
func (a *Agent) brief(view observe.View) {
	mode, _, rules := a.settings(view)
	var switchedOff error
	if !a.Dir.MayKill() {
		switchedOff = fmt.Errorf("%s exists", a.Dir.NoKillFile())
	}
	a.troubles.note("kill", switchedOff)
	a.Guard.Brief(guard.Briefing{
		Rules: rules, Armed: mode == policywire.Active && switchedOff == nil,
		Physical: view.Snapshot.Physical.Memory, Baseline: view.Snapshot.Baseline, Describe: a.Observer.Describe,
	})
}

// preferVictims makes the kernel, as the last line, take cheap containers first.
func (a *Agent) preferVictims(now assessment) {
	if now.Mode == policywire.Active {
		err := a.Observer.Prefer(func(c policy.Container) int { return eviction.OOMScore(c, now.Rules) })
		a.troubles.note("set every container's oom_score_adj", err)
	}
}

// guard runs the guard, and follows up each thing that it does, down to the last.
func (a *Agent) guard(ctx context.Context) {
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		a.Guard.Run(ctx)
	}()
	abandoned := make(chan struct{})
	defer context.AfterFunc(ctx, func() { time.AfterFunc(patience, func() { close(abandoned) }) })()
	for events := a.Guard.Events(); ; {
		select {
		case event := <-events:
			a.heed(context.WithoutCancel(ctx), event)
		case <-abandoned: // it is stuck in the kernel
			return
		case <-stopped:
			for len(events) > 0 {
				a.heed(context.WithoutCancel(ctx), <-events)
			}
			return
		}
	}
}

// heed journals what the guard did or saw, has the node closed, and has the workflow told.
func (a *Agent) heed(ctx context.Context, g guard.Event) {
	ctx, span := a.Tracer.Start(ctx, "guard", trace.WithNewRoot(), trace.WithTimestamp(g.Time))
	defer span.End()
	now := a.assess()
	now.Inputs.NodeUsage.Memory, now.Inputs.YARNUsage.Memory = g.Reading.NodeUsage.Memory, g.Reading.YARNUsage.Memory

	events := a.eventsOf(ctx, g.Plan, g.Time, eventwire.Done)
	for i, e := range events {
		if g.Hastened {
			events[i].Action = eventwire.ActionHasten
		}
		switch err := g.Errors[e.Victim.ID()]; {
		case g.Shadow:
			events[i].Result = eventwire.Shadowed
		case err != nil:
			events[i].Result, events[i].Error = eventwire.Refused, err.Error() // which costs its application nothing
		}
	}
	if g.KernelKills > 0 {
		events = append(events, kernelKill(g))
	}
	if g.Short {
		a.book.KernelKilled(a.Now())
		a.noteOOM("the kernel's OOM killer has acted")
	}
	a.journalKills(ctx, events, now.rationale(g.Plan))
}

// kernelKill names a victim only if the kill was for that container's own limit, since that is evidence against its size.
func kernelKill(g guard.Event) eventwire.Event {
	e := eventwire.Event{Time: g.Time, Action: eventwire.ActionKernelKill, Result: eventwire.Done, Reason: fmt.Sprintf("it killed %d processes", g.KernelKills)}
	switch own := g.AtOwnLimit; {
	case own.ID != "":
		e.Victim = eventwire.Victim{Container: own.ID, App: own.App, Memory: own.Limit}
		if e.Reason = "the kernel killed a process because the container had reached its own memory limit"; own.Limit > 0 {
			e.Reason += " of " + own.Limit.String()
		}
	case !g.Short:
		e.Reason += ", at a limit of their own: the node had memory to spare"
	}
	return e
}

// noteOOM taints the node, and has it closed without waiting for the workflow.
func (a *Agent) noteOOM(reason string) {
	now := a.Now().UTC()
	a.remember(func(s *checkpoint.State) {
		s.OOM = capacitywire.Finding{Key: capacitywire.OOMTaint, Reason: reason, Since: now, Seen: now}
	})
	poke(a.urged)
}
