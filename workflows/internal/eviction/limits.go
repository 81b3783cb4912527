package eviction

import (
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/workflows/internal/flow"
)

// requestTimeout leaves time to send the order before wire.OrderTTL has passed.
const requestTimeout = 15 * time.Second

// applyLimits returns the plan with only those victims that the fleet-wide limits allow.
// Preemption and ExtremeKill need no permission.
func (e *eviction) applyLimits(ctx workflow.Context, survey evictionwire.SurveyResult) evictionwire.Plan {
	plan := survey.Plan
	var limit int
	var refusal string
	switch {
	case plan.Stage == eventwire.StageApplication:
		limit = survey.KillsPerHour
		refusal = fmt.Sprintf("nodes have been allowed to kill %d applications in the last hour, which is disk.kills_per_hour", limit)
	case needsBudget(plan):
		limit = survey.SignalBudget
		refusal = fmt.Sprintf("%d of its application's containers have been signalled, which is eviction.signal_budget", limit)
	default:
		return plan
	}

	requests := requestsByApp(e.Node, survey, limit)
	options := workflow.ActivityOptions{
		ScheduleToCloseTimeout: requestTimeout, StartToCloseTimeout: requestTimeout / 2,
		RetryPolicy: &temporal.RetryPolicy{MaximumInterval: stageInterval},
	}
	answers := make([]flow.Future[[]string], len(requests))
	for i, r := range requests {
		answers[i] = flow.Start(ctx, evictionwire.RequestEviction, r, options)
	}

	plan.Victims = nil
	var unanswered []eventwire.Event
	for i, r := range requests {
		why, skipped := refusal, &e.BudgetUsedUp
		granted, err := answers[i].Get(ctx)
		if err != nil {
			why, skipped = "the fleet-wide limit could not be checked: "+flow.Cause(err), &e.BudgetUnknown
		}
		for _, v := range r.Victims {
			if slices.Contains(granted, v.Victim.ID()) {
				plan.Victims = append(plan.Victims, v.Victim)
				continue
			}
			v.Result, v.Error = eventwire.Refused, why
			if !slices.Contains(e.BudgetUsedUp, r.App) && !slices.Contains(e.BudgetUnknown, r.App) {
				e.record(ctx, v.Event)
			}
			if !slices.Contains(*skipped, r.App) {
				*skipped = append(*skipped, r.App)
			}
			if err != nil && needsBudget(plan) {
				unanswered = append(unanswered, v.Event)
			}
		}
	}
	e.refund(ctx, unanswered)
	return plan
}

// refund gives back the budget that an application may have granted in an answer that was lost.
// It does not wait, since the order for the other victims would expire meanwhile.
func (e *eviction) refund(ctx workflow.Context, untouched []eventwire.Event) {
	if len(untouched) == 0 || !flow.HasChange(ctx, "give back unanswered") {
		return
	}
	if wait := flow.RecordVictims(ctx, e.Node, untouched); wait != nil {
		e.refunds = append(e.refunds, wait)
	}
}

// needsBudget reports whether a plan's victims count against their applications' signal budgets.
func needsBudget(plan evictionwire.Plan) bool {
	return plan.Stage == eventwire.StageContainers && plan.Method.Signals()
}

// requestsByApp makes one request for each application that has victims in a survey's plan.
func requestsByApp(node wire.Node, survey evictionwire.SurveyResult, limit int) (requests []evictionwire.EvictionRequest) {
	for _, v := range survey.Plan.Victims {
		at := slices.IndexFunc(requests, func(r evictionwire.EvictionRequest) bool { return r.App == v.App })
		if at < 0 {
			at, requests = len(requests), append(requests, evictionwire.EvictionRequest{Cluster: node.Cluster, App: v.App, Limit: limit})
		}
		requests[at].Victims = append(requests[at].Victims, evictionwire.VictimEvent{Host: node.Host, Event: victimEvent(survey, v, eventwire.Ordered)})
	}
	return requests
}

// victimEvent has the survey's time, which ties a refusal to the order that it undoes.
func victimEvent(survey evictionwire.SurveyResult, v eventwire.Victim, result eventwire.Result) eventwire.Event {
	plan := survey.Plan
	return eventwire.Event{
		Time: survey.TakenAt, Action: eventwire.ActionEvict, Result: result, Reason: plan.Reason, Victim: v, Stage: plan.Stage, Method: plan.Method,
	}
}
