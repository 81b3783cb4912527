// Package rollout is the workflow that takes a change through its steps. It bakes each,
// has its gate judged, and goes on, waits or rolls back. No job and no node reports to it.
package rollout

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
	"github.com/headroom-scheduler/headroom/workflows/internal/steps"
)

const gateTimeout = time.Minute

type rollout struct {
	rolloutwire.Rollout
	// changes counts the changes of step and of status, so that an activity's result can be seen to be outdated.
	changes int
}

// Workflow runs the rollouts of one subject, one after the other.
func Workflow(ctx workflow.Context, state rolloutwire.Rollout) error {
	if wire.CheckName(state.Cluster) != nil || !slices.Contains(rolloutwire.Subjects(), state.Subject) || len(state.Gates) > len(state.Plan.Steps) {
		return steps.Invalid(`the input is like {"cluster": "default", "subject": "spark"}, or with the subject "policy"`)
	}
	if err := steps.CheckStart(ctx, state.WorkflowID(), state.Cluster, state.Version); err != nil {
		return err
	}
	r := &rollout{Rollout: state}
	r.Version = wire.StateVersion
	if err := r.register(ctx); err != nil {
		return err
	}

	rollbacks, withdrawing := workflow.GetSignalChannel(ctx, rolloutwire.SignalRollback), false
	workflow.Go(ctx, func(ctx workflow.Context) {
		for {
			var signal json.RawMessage
			rollbacks.Receive(ctx, &signal)
			withdrawing = true
			r.withdraw(ctx, steps.NoteOf(signal))
			withdrawing = false
		}
	})
	long := func() bool { return !withdrawing && rollbacks.Len() == 0 && steps.ShouldContinue(ctx) }

	for r.Pending || !long() {
		var err error
		if r.Pending {
			err = r.enact(ctx)
		} else {
			err = r.watch(ctx, long)
		}
		if err != nil {
			return err
		}
	}
	return workflow.NewContinueAsNewError(ctx, rolloutwire.Workflow, r.Rollout)
}

// watch has the step judged, also while the rollout is paused or waits for approval, and sleeps until that is due again.
func (r *rollout) watch(ctx workflow.Context, long func() bool) error {
	seen := r.changes
	stirred := func() bool { return r.changes != seen || long() }
	if !r.Status.Underway() || len(r.Gates) == 0 {
		return workflow.Await(ctx, stirred)
	}
	verdict := r.judge(ctx)
	if r.changes != seen {
		return nil
	}
	gate := &r.Gates[len(r.Gates)-1]
	released := gate.Verdict.Held && !verdict.Held
	switch gate.Verdict = verdict; {
	case verdict.Result == rolloutwire.Harm:
		r.withdraw(ctx, wire.Note{Reason: verdict.Reason})
	case released:
		// What the nodes did while they were held back says nothing of the policy.
		const again = "the step begins again, since the fleet was held back"
		*gate = rolloutwire.Gate{Since: workflow.Now(ctx).UTC(), Verdict: rolloutwire.GateVerdict{Result: rolloutwire.Wait, Reason: again, HarmTests: verdict.HarmTests}}
		r.become(ctx, r.Status, eventwire.ActionAdvance, wire.Note{Reason: again})
	default:
		r.proceed(ctx)
	}
	if stirred() {
		return nil
	}
	_, err := workflow.AwaitWithTimeout(ctx, verdict.Next.Std(), stirred)
	return err
}

// judge never fails: without a verdict, the step waits.
func (r *rollout) judge(ctx workflow.Context) (verdict rolloutwire.GateVerdict) {
	last := r.Gates[len(r.Gates)-1].Verdict
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: gateTimeout / 2, ScheduleToCloseTimeout: gateTimeout})
	if err := workflow.ExecuteActivity(ctx, string(rolloutwire.JudgeGate), r.Rollout).Get(ctx, &verdict); err != nil {
		verdict = last
		verdict.Result, verdict.Reason, verdict.Next = rolloutwire.Wait, "waiting for the evidence to be readable: "+steps.Cause(err), wire.Duration(time.Second)
	}
	return verdict
}

func (r *rollout) passed() bool {
	return len(r.Gates) == 0 || r.GateForced || r.Gates[len(r.Gates)-1].Verdict.Result == rolloutwire.Pass
}

// proceed begins the next step, if the gate and the operators allow it.
func (r *rollout) proceed(ctx workflow.Context) {
	switch next := len(r.Gates); {
	case r.Status != rolloutwire.Running || !r.passed():
	case next == len(r.Plan.Steps):
		r.become(ctx, rolloutwire.RolledOut, eventwire.ActionComplete, wire.Note{Reason: "every step has passed"})
	case r.Plan.NeedsApproval(next) && !r.NextApproved:
		r.become(ctx, rolloutwire.AwaitingApproval, eventwire.ActionPause, wire.Note{Reason: r.Plan.Steps[next].String() + " waits for approval"})
	default:
		// Ledgers tell the steps apart by the millisecond.
		since := workflow.Now(ctx).UTC().Truncate(time.Millisecond)
		if next > 0 && !since.After(r.Gates[next-1].Since) {
			since = r.Gates[next-1].Since.Add(time.Millisecond)
		}
		r.Gates, r.NextApproved, r.GateForced = append(r.Gates, rolloutwire.Gate{Since: since}), false, false
		r.become(ctx, rolloutwire.Running, eventwire.ActionAdvance, wire.Note{Reason: "now at " + r.Plan.Steps[next].String()})
	}
}

func (r *rollout) withdraw(ctx workflow.Context, request wire.Note) {
	if r.Status != "" && r.Status != rolloutwire.RolledBack {
		r.become(ctx, rolloutwire.RolledBack, eventwire.ActionRollback, request)
	}
}

// become changes the status at once, and then has that audited.
func (r *rollout) become(ctx workflow.Context, status rolloutwire.Status, action eventwire.Action, request wire.Note) {
	if r.Status.Underway() && !status.Underway() {
		r.EndedAt = workflow.Now(ctx).UTC()
	}
	r.Status, r.Note = status, request
	r.changes++
	// Jobs ask for themselves. Nodes have to be told.
	r.Pending = r.Pending || r.Subject == rolloutwire.NodePolicy && len(r.Gates) > 0 && (action == eventwire.ActionAdvance || !status.Underway())
	r.note(ctx, action, request)
}

func (r *rollout) note(ctx workflow.Context, action eventwire.Action, request wire.Note) {
	steps.Record(ctx, wire.Node{Cluster: r.Cluster}, eventwire.Event{
		Time: workflow.Now(ctx).UTC(), Action: action, Result: eventwire.Done, Reason: request.Reason, By: request.By, Rollout: r.Subject,
	})
}

// enact tells the fleet, however many tries it takes.
func (r *rollout) enact(ctx workflow.Context) error {
	seen := r.changes
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 15 * time.Second,
		RetryPolicy:         &temporal.RetryPolicy{MaximumInterval: 10 * time.Second},
	})
	err := workflow.ExecuteActivity(ctx, string(rolloutwire.ApplyRollout), r.Rollout).Get(ctx, nil)
	refusal, refused := errors.AsType[*temporal.ApplicationError](err)
	if err != nil && !refused {
		return err
	}
	if r.Pending = r.changes != seen; refused {
		r.withdraw(ctx, wire.Note{Reason: refusal.Message()})
	}
	return nil
}
