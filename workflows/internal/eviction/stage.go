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
	"github.com/headroom-scheduler/headroom/workflows/internal/flow"
)

const (
	// agentTimeout covers a restart of the agent, or a stage with the longest grace.
	agentTimeout     = 2 * time.Minute
	heartbeatTimeout = 10 * time.Second

	disarmAttempts = 30 // for an hour, at agentTimeout each
	disarmTimeout  = 30 * time.Second
)

// survey has the agent take a fresh reading, and plan the next stage.
func (e *eviction) survey(ctx workflow.Context) (evictionwire.SurveyResult, error) {
	return flow.Execute(ctx, evictionwire.Survey, e.Progress, workflow.ActivityOptions{
		TaskQueue: e.Node.Queue(), ScheduleToCloseTimeout: agentTimeout, HeartbeatTimeout: heartbeatTimeout,
		RetryPolicy: &temporal.RetryPolicy{MaximumInterval: stageInterval},
	})
}

// order carries the progress from before applyLimits. Afterwards, the progress may list a budget that
// this very plan has used up, and the agent would then spare the victims that were granted.
func (e *eviction) order(survey evictionwire.SurveyResult, progress evictionwire.Progress, plan evictionwire.Plan) evictionwire.EvictInput {
	return evictionwire.EvictInput{
		Node: e.Node, Epoch: e.Epoch, Term: survey.Term, Seq: survey.Seq, Expires: survey.TakenAt.Add(wire.OrderTTL), Plan: plan, Progress: progress,
	}
}

// carryOut orders a stage, once, and reports whether any of it was done. Whether to
// try again is for the next reading to say.
func (e *eviction) carryOut(ctx workflow.Context, survey evictionwire.SurveyResult, order evictionwire.EvictInput) bool {
	plan := order.Plan
	events, err := flow.Execute(ctx, evictionwire.Evict, order, workflow.ActivityOptions{
		TaskQueue: e.Node.Queue(), ScheduleToStartTimeout: wire.OrderTTL / 3, ScheduleToCloseTimeout: agentTimeout,
		HeartbeatTimeout: heartbeatTimeout, RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 1},
	})
	if err != nil {
		e.record(ctx, eventwire.Event{
			Time: flow.Now(ctx), Action: eventwire.ActionEvict, Result: eventwire.Failed, Stage: plan.Stage, Method: plan.Method,
			Reason: plan.Reason, Error: "the agent did not answer the order: " + flow.Cause(err),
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
	e.recordVictims(ctx, survey, plan, events)
	return some(eventwire.Done)
}

// recordVictims tells the applications what became of their containers, and gives the budget back
// for those that were not touched. The agent's journal has the rest too, but the node
// may not live to send it.
func (e *eviction) recordVictims(ctx workflow.Context, survey evictionwire.SurveyResult, plan evictionwire.Plan, events []eventwire.Event) {
	for _, v := range plan.Victims {
		touched := slices.ContainsFunc(events, func(e eventwire.Event) bool { return e.Victim.ID() == v.ID() && e.Result != eventwire.Refused })
		if needsBudget(plan) && !touched {
			events = append(slices.Clip(events), victimEvent(survey, v, eventwire.Refused))
		}
	}
	if wait := flow.RecordVictims(ctx, e.Node, events); wait != nil {
		wait(ctx)
	}
}

// disarm has a worker close a node whose agent fell silent in the middle of a preemption.
// The node may be left with an overcommit deadline that has passed, and with more than its baseline.
// An agent that comes back disarms the node itself.
func (e *eviction) disarm(ctx workflow.Context, armed, closed wire.Size) {
	input := nodewire.RestoreInput{
		Note: wire.Note{Reason: "the agent fell silent during a preemption"}, Node: e.Node, YARN: e.YARN, Baseline: closed, Only: armed,
	}
	for range disarmAttempts {
		restored, err := flow.Execute(ctx, nodewire.Restore, input, workflow.ActivityOptions{StartToCloseTimeout: disarmTimeout})
		if err == nil && (restored.Event.Result == eventwire.Done || restored.Absent) {
			e.Events = append(e.Events, restored.Event)
			return
		}
		if _, err := e.survey(ctx); err == nil {
			return
		}
	}
	workflow.GetLogger(ctx).Error("cannot disarm an unanswered preemption, and the agent is still silent", "attempts", disarmAttempts)
}
