// Package sparkrun is the workflow of one call of `headroom spark submit`. It gives the
// run its treatment, and each attempt a verdict. It launches nothing, so no replay and
// no retry can submit a job.
package sparkrun

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
	"github.com/headroom-scheduler/headroom/workflows/internal/steps"
)

type run struct {
	sparkwire.SparkRun
	// deciding keeps a message that is sent twice from being decided twice.
	deciding workflow.Mutex
}

// Workflow records a run until it is concluded, or its submitter leaves or vanishes.
func Workflow(ctx workflow.Context, state sparkwire.SparkRun) (sparkwire.SparkRun, error) {
	if err := state.Check(); err != nil {
		return state, steps.Invalid("%v; `headroom spark submit` starts this workflow", err)
	}
	if err := steps.CheckStart(ctx, state.WorkflowID(), state.Cluster, state.Version); err != nil {
		return state, err
	}
	r := &run{SparkRun: state, deciding: workflow.NewMutex(ctx)}
	if r.Version = wire.StateVersion; r.StartedAt.IsZero() {
		r.StartedAt = workflow.GetInfo(ctx).WorkflowStartTime.UTC()
		r.heard(ctx)
	}
	if err := errors.Join(
		workflow.SetQueryHandler(ctx, string(sparkwire.QueryRun), func() (sparkwire.SparkRun, error) { return r.SparkRun, nil }),
		workflow.SetUpdateHandler(ctx, string(sparkwire.UpdateTreat), r.treat),
		workflow.SetUpdateHandlerWithOptions(ctx, string(sparkwire.UpdateAttempt), r.answer, workflow.UpdateHandlerOptions{Validator: r.checkAttempt}),
	); err != nil {
		return state, err
	}

	alive, leave := workflow.GetSignalChannel(ctx, sparkwire.SignalRenew), workflow.GetSignalChannel(ctx, sparkwire.SignalEnd)
	due := func() bool { return r.Ending != "" || alive.Len() > 0 || leave.Len() > 0 || steps.ShouldContinue(ctx) }
	for r.Ending == "" {
		var last sparkwire.Attempt
		switch left := r.LastSeen.Add(r.Lease.Std()).Sub(workflow.Now(ctx)); {
		case leave.ReceiveAsync(&last):
			r.leave(ctx, last)
		case alive.ReceiveAsync(nil):
			r.heard(ctx)
		case left <= 0:
			r.end(sparkwire.SubmitterLost)
		case steps.ShouldContinue(ctx):
			return state, workflow.NewContinueAsNewError(ctx, sparkwire.Workflow, r.SparkRun)
		default:
			if _, err := workflow.AwaitWithTimeout(ctx, left, due); err != nil {
				return state, err
			}
		}
	}
	err := r.settle(ctx)
	if err == nil {
		err = workflow.Await(ctx, func() bool { return workflow.AllHandlersFinished(ctx) })
	}
	return r.SparkRun, err
}

// settle has the run counted, however many tries it takes.
func (r *run) settle(ctx workflow.Context) error {
	if len(r.Attempts) == 0 || workflow.GetVersion(ctx, "settle", workflow.DefaultVersion, 1) == workflow.DefaultVersion {
		return nil
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 15 * time.Second,
		RetryPolicy:         &temporal.RetryPolicy{MaximumInterval: time.Minute},
	})
	return workflow.ExecuteActivity(ctx, string(sparkwire.CountRun), r.SparkRun).Get(ctx, nil)
}

func (r *run) heard(ctx workflow.Context) { r.LastSeen = workflow.Now(ctx).UTC() }

// end closes the run. After a verdict to rerun, another attempt may have run unreported.
func (r *run) end(how sparkwire.Ending) {
	if r.Ending != "" {
		return
	}
	r.Ending, r.Outcome = how, sparkwire.AppUnknown
	if n := len(r.Attempts); n > 0 && how != sparkwire.SubmitterLost {
		r.Outcome = r.Attempts[n-1].Outcome
	}
}
