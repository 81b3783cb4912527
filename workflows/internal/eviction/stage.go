package eviction

import (
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/workflows/internal/steps"
)

const (
	// orderTTL is how long after a reading the agent may still act on it.
	orderTTL = 30 * time.Second
	// agentTimeout covers a restart of the agent, or a stage with the longest grace.
	agentTimeout     = 2 * time.Minute
	heartbeatTimeout = 10 * time.Second

	disarmAttempts = 30 // for an hour, at agentTimeout each
	disarmTimeout  = 30 * time.Second
)

func (e *eviction) survey(ctx workflow.Context) (survey wire.SurveyResult, err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: e.Node.Queue(), ScheduleToCloseTimeout: agentTimeout, HeartbeatTimeout: heartbeatTimeout,
		RetryPolicy: &temporal.RetryPolicy{MaximumInterval: settle},
	})
	err = workflow.ExecuteActivity(ctx, wire.ActivitySurvey, e.Progress).Get(ctx, &survey)
	return survey, err
}

// order carries the progress that the survey was asked with. By the later one, a budget that
// this very plan has used up would make the agent spare the victims that were granted.
func (e *eviction) order(survey wire.SurveyResult, asked wire.Progress, plan wire.Plan) wire.EvictInput {
	return wire.EvictInput{
		Node: e.Node, Epoch: e.Epoch, Term: survey.Term, Seq: survey.Seq, Expires: survey.TakenAt.Add(orderTTL), Plan: plan, Progress: asked,
	}
}

// carryOut orders a stage, once, and reports whether any of it was done. Whether to
// try again is for the next reading to say.
func (e *eviction) carryOut(ctx workflow.Context, survey wire.SurveyResult, order wire.EvictInput) bool {
	plan := order.Plan
	onNode := workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: e.Node.Queue(), ScheduleToStartTimeout: orderTTL / 3, ScheduleToCloseTimeout: agentTimeout,
		HeartbeatTimeout: heartbeatTimeout, RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 1},
	})
	var events []wire.Event
	if err := workflow.ExecuteActivity(onNode, wire.ActivityEvict, order).Get(ctx, &events); err != nil {
		e.record(ctx, wire.Event{
			Time: workflow.Now(ctx).UTC(), Action: wire.ActionEvict, Result: wire.Failed, Stage: plan.Stage, Method: plan.Method,
			Reason: plan.Reason, Error: "the agent did not answer the order: " + steps.Cause(err),
		})
		if plan.Method == wire.ByPreemption {
			e.NoPreemption = true
			e.disarm(ctx, plan.Size, survey.ClosedSize)
		}
		return false
	}

	some := func(result wire.Result) bool {
		return slices.ContainsFunc(events, func(e wire.Event) bool { return e.Result == result })
	}
	e.CloseTried = e.CloseTried || plan.Stage == wire.StageClose && !some(wire.Refused)
	e.NoPreemption = e.NoPreemption || plan.Method == wire.ByPreemption && some(wire.Failed)
	e.file(ctx, survey, plan, events)
	return some(wire.Done)
}

// file tells the applications what became of their containers, and gives the budget back
// for those that were not touched. The agent's journal has the rest too, but the node
// may not live to send it.
func (e *eviction) file(ctx workflow.Context, survey wire.SurveyResult, plan wire.Plan, events []wire.Event) {
	for _, v := range plan.Victims {
		touched := slices.ContainsFunc(events, func(e wire.Event) bool { return e.Victim.ID() == v.ID() && e.Result != wire.Refused })
		if budgeted(plan) && !touched {
			events = append(slices.Clip(events), casualty(survey, v, wire.Refused))
		}
	}
	if filed := steps.RecordVictims(ctx, e.Node, events); filed != nil {
		_ = filed.Get(ctx, nil) // if even that fails, the journal is left
	}
}

// disarm has a worker close a node whose agent fell silent in the middle of a preemption.
// It may be left with a deadline that has passed, and with more than its baseline.
// An agent that comes back sees to that itself.
func (e *eviction) disarm(ctx workflow.Context, armed, closed wire.Size) {
	restoration := wire.RestoreInput{
		Note: wire.Note{Reason: "the agent fell silent during a preemption"}, Node: e.Node, YARN: e.YARN, Baseline: closed, Only: armed,
	}
	onWorker := workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: disarmTimeout})
	for range disarmAttempts {
		var restored wire.RestoreResult
		err := workflow.ExecuteActivity(onWorker, wire.ActivityRestore, restoration).Get(ctx, &restored)
		if err == nil && (restored.Event.Result == wire.Done || restored.Absent) {
			e.Events = append(e.Events, restored.Event)
			return
		}
		if _, err := e.survey(ctx); err == nil {
			return
		}
	}
}
