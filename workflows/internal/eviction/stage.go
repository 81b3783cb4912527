package eviction

import (
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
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

func (e *eviction) survey(ctx workflow.Context) (survey evictionwire.SurveyResult, err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: e.Node.Queue(), ScheduleToCloseTimeout: agentTimeout, HeartbeatTimeout: heartbeatTimeout,
		RetryPolicy: &temporal.RetryPolicy{MaximumInterval: settle},
	})
	err = workflow.ExecuteActivity(ctx, string(evictionwire.Survey), e.Progress).Get(ctx, &survey)
	return survey, err
}

// order carries the progress that the survey was asked with. By the later one, a budget that
// this very plan has used up would make the agent spare the victims that were granted.
func (e *eviction) order(survey evictionwire.SurveyResult, asked evictionwire.Progress, plan evictionwire.Plan) evictionwire.EvictInput {
	return evictionwire.EvictInput{
		Node: e.Node, Epoch: e.Epoch, Term: survey.Term, Seq: survey.Seq, Expires: survey.TakenAt.Add(orderTTL), Plan: plan, Progress: asked,
	}
}

// carryOut orders a stage, once, and reports whether any of it was done. Whether to
// try again is for the next reading to say.
func (e *eviction) carryOut(ctx workflow.Context, survey evictionwire.SurveyResult, order evictionwire.EvictInput) bool {
	plan := order.Plan
	onNode := workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: e.Node.Queue(), ScheduleToStartTimeout: orderTTL / 3, ScheduleToCloseTimeout: agentTimeout,
		HeartbeatTimeout: heartbeatTimeout, RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 1},
	})
	var events []eventwire.Event
	if err := workflow.ExecuteActivity(onNode, string(evictionwire.Evict), order).Get(ctx, &events); err != nil {
		e.record(ctx, eventwire.Event{
			Time: workflow.Now(ctx).UTC(), Action: eventwire.ActionEvict, Result: eventwire.Failed, Stage: plan.Stage, Method: plan.Method,
			Reason: plan.Reason, Error: "the agent did not answer the order: " + steps.Cause(err),
		})
		if plan.Method == eventwire.ByPreemption {
			e.NoPreemption = true
			e.disarm(ctx, plan.Size, survey.ClosedSize)
		}
		return false
	}

	some := func(result eventwire.Result) bool {
		return slices.ContainsFunc(events, func(e eventwire.Event) bool { return e.Result == result })
	}
	e.CloseTried = e.CloseTried || plan.Stage == eventwire.StageClose && !some(eventwire.Refused)
	e.NoPreemption = e.NoPreemption || plan.Method == eventwire.ByPreemption && some(eventwire.Failed)
	e.file(ctx, survey, plan, events)
	return some(eventwire.Done)
}

// file tells the applications what became of their containers, and gives the budget back
// for those that were not touched. The agent's journal has the rest too, but the node
// may not live to send it.
func (e *eviction) file(ctx workflow.Context, survey evictionwire.SurveyResult, plan evictionwire.Plan, events []eventwire.Event) {
	for _, v := range plan.Victims {
		touched := slices.ContainsFunc(events, func(e eventwire.Event) bool { return e.Victim.ID() == v.ID() && e.Result != eventwire.Refused })
		if budgeted(plan) && !touched {
			events = append(slices.Clip(events), casualty(survey, v, eventwire.Refused))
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
	restoration := nodewire.RestoreInput{
		Note: wire.Note{Reason: "the agent fell silent during a preemption"}, Node: e.Node, YARN: e.YARN, Baseline: closed, Only: armed,
	}
	onWorker := workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: disarmTimeout})
	for range disarmAttempts {
		var restored nodewire.RestoreResult
		err := workflow.ExecuteActivity(onWorker, string(nodewire.Restore), restoration).Get(ctx, &restored)
		if err == nil && (restored.Event.Result == eventwire.Done || restored.Absent) {
			e.Events = append(e.Events, restored.Event)
			return
		}
		if _, err := e.survey(ctx); err == nil {
			return
		}
	}
}
