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
	"github.com/headroom-scheduler/headroom/workflows/internal/steps"
)

// requisitionTimeout leaves the order some of its life.
const requisitionTimeout = 15 * time.Second

// clear returns the plan with only those victims that the fleet-wide limits allow.
// Preemption and ExtremeKill need nobody's leave.
func (e *eviction) clear(ctx workflow.Context, survey evictionwire.SurveyResult) evictionwire.Plan {
	plan := survey.Plan
	var limit int
	var refusal string
	switch {
	case plan.Stage == eventwire.StageApplication:
		limit = survey.KillsPerHour
		refusal = fmt.Sprintf("nodes have had leave to kill %d applications in the last hour, which is disk.kills_per_hour", limit)
	case budgeted(plan):
		limit = survey.SignalBudget
		refusal = fmt.Sprintf("%d of its application's containers have been signalled, which is eviction.signal_budget", limit)
	default:
		return plan
	}

	requisitions := byApp(e.Node, survey, limit)
	asking := workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		ScheduleToCloseTimeout: requisitionTimeout, StartToCloseTimeout: requisitionTimeout / 2,
		RetryPolicy: &temporal.RetryPolicy{MaximumInterval: settle},
	})
	answers := make([]workflow.Future, len(requisitions))
	for i, r := range requisitions {
		answers[i] = workflow.ExecuteActivity(asking, string(evictionwire.RequestEviction), r)
	}

	plan.Victims = nil
	var unanswered []eventwire.Event
	for i, r := range requisitions {
		var granted []string
		why, passedOver := refusal, &e.BudgetUsedUp
		err := answers[i].Get(ctx, &granted)
		if err != nil {
			why, passedOver = "the fleet-wide limit could not be checked: "+steps.Cause(err), &e.BudgetUnknown
		}
		for _, c := range r.Victims {
			if slices.Contains(granted, c.Victim.ID()) {
				plan.Victims = append(plan.Victims, c.Victim)
				continue
			}
			c.Result, c.Error = eventwire.Refused, why
			if !slices.Contains(e.BudgetUsedUp, r.App) && !slices.Contains(e.BudgetUnknown, r.App) {
				e.record(ctx, c.Event)
			}
			if !slices.Contains(*passedOver, r.App) {
				*passedOver = append(*passedOver, r.App)
			}
			if err != nil && budgeted(plan) {
				unanswered = append(unanswered, c.Event)
			}
		}
	}
	e.giveBack(ctx, unanswered)
	return plan
}

// giveBack undoes what a budget may have granted in an answer that was lost. The victims
// that were granted do not wait for it, since their order would expire.
func (e *eviction) giveBack(ctx workflow.Context, untouched []eventwire.Event) {
	if len(untouched) == 0 || workflow.GetVersion(ctx, "give back unanswered", workflow.DefaultVersion, 1) == workflow.DefaultVersion {
		return
	}
	if filed := steps.RecordVictims(ctx, e.Node, untouched); filed != nil {
		e.givingBack = append(e.givingBack, filed)
	}
}

func budgeted(plan evictionwire.Plan) bool {
	return plan.Stage == eventwire.StageContainers && plan.Method.Signals()
}

// byApp makes one requisition for each application that has victims in a survey's plan.
func byApp(node wire.Node, survey evictionwire.SurveyResult, limit int) (requisitions []evictionwire.EvictionRequest) {
	for _, v := range survey.Plan.Victims {
		at := slices.IndexFunc(requisitions, func(r evictionwire.EvictionRequest) bool { return r.App == v.App })
		if at < 0 {
			at, requisitions = len(requisitions), append(requisitions, evictionwire.EvictionRequest{Cluster: node.Cluster, App: v.App, Limit: limit})
		}
		requisitions[at].Victims = append(requisitions[at].Victims, evictionwire.VictimEvent{Host: node.Host, Event: casualty(survey, v, eventwire.Ordered)})
	}
	return requisitions
}

// casualty has the survey's time, which ties a refusal to the order that it undoes.
func casualty(survey evictionwire.SurveyResult, v eventwire.Victim, result eventwire.Result) eventwire.Event {
	plan := survey.Plan
	return eventwire.Event{
		Time: survey.TakenAt, Action: eventwire.ActionEvict, Result: result, Reason: plan.Reason, Victim: v, Stage: plan.Stage, Method: plan.Method,
	}
}
