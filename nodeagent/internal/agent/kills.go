package agent

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/policy/eviction"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

// maxUnreported bounds the checkpoint through a long outage. The audit log has them all.
const maxUnreported = 1024

// eventsOf returns one event for each victim of a plan.
func (a *Agent) eventsOf(ctx context.Context, plan evictionwire.Plan, at time.Time, result eventwire.Result) (events []eventwire.Event) {
	for _, v := range plan.Victims {
		events = append(events, eventwire.Event{
			Time: at.UTC(), Action: eventwire.ActionEvict, Result: result, Reason: plan.Reason, TraceID: audit.TraceID(ctx),
			Victim: v, Stage: plan.Stage, Method: plan.Method,
		})
	}
	return events
}

// rationale explains a plan for the audit log, with a count of the containers that each reason spared.
func (now assessment) rationale(plan evictionwire.Plan) *capacitywire.Explanation {
	why := now.Explanation
	why.Decision.Rule, why.Decision.Capacity = "eviction", plan.Size.Or(why.Inputs.Capacity)
	why.Decision.Safeguards, why.Decision.Reasons = []capacitywire.Safeguard{}, []string{plan.Reason}
	spared := map[string]int{}
	for _, s := range plan.Spared {
		spared[s.Why]++
	}
	for _, reason := range slices.Sorted(maps.Keys(spared)) {
		why.Decision.Reasons = append(why.Decision.Reasons, fmt.Sprintf("spared %d: %s", spared[reason], reason))
	}
	return &why
}

// journalKills audits kills, and keeps them until the workflow has acknowledged them.
func (a *Agent) journalKills(ctx context.Context, events []eventwire.Event, why *capacitywire.Explanation) {
	for i, event := range events {
		if event.Stage == eventwire.StageExtremeKill && event.Result == eventwire.Done {
			a.noteOOM("ExtremeKill has taken " + event.Victim.ID())
		}
		a.book.Evicted(a.Now(), event)
		if event.Result == eventwire.Done {
			a.learner.Evicted(event.Victim.Container)
			a.mu.Lock()
			a.killedAt = a.Now()
			a.mu.Unlock()
		}
		ctx, span := a.Tracer.Start(ctx, string(event.Action))
		events[i] = a.Audit.Record(ctx, a.Node, event, why)
		span.End()
	}
	a.remember(func(s *checkpoint.State) {
		s.Kills = slices.Concat(s.Kills, events)
		s.Kills = s.Kills[max(0, len(s.Kills)-maxUnreported):]
		s.Evicting = slices.Clone(s.Evicting)
		for i, pending := range s.Evicting {
			if at := slices.IndexFunc(events, pending.Is); at >= 0 {
				s.Evicting[i] = events[at]
			}
		}
	})
	a.rouse()
}

// rehearse records, once for each, the victims that shadow mode or the switch keeps alive.
func (a *Agent) rehearse(ctx context.Context, now assessment) {
	if !now.complete() || now.Mode == policywire.Active && a.Dir.MayKill() {
		a.pace.rehearsed = nil
		return
	}
	for _, shortage := range []evictionwire.Shortage{evictionwire.ShortOfMemory, evictionwire.ShortOfDisk} {
		for _, plan := range eviction.DryRun(now.Snapshot, now.Rules, shortage) {
			plan.Victims = slices.DeleteFunc(plan.Victims, func(v eventwire.Victim) bool { return a.pace.rehearsed[v.ID()] })
			if len(plan.Victims) == 0 {
				continue
			}
			if a.pace.rehearsed == nil || len(a.pace.rehearsed) > maxUnreported {
				a.pace.rehearsed = map[string]bool{}
			}
			for _, v := range plan.Victims {
				a.pace.rehearsed[v.ID()] = true
			}
			ctx, span := a.Tracer.Start(ctx, "rehearsal")
			a.journalKills(ctx, a.eventsOf(ctx, plan, now.Time, eventwire.Shadowed), now.rationale(plan))
			span.End()
		}
	}
}
