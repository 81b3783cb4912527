// Package sparkrun is the workflow of one call of `headroom spark submit`. It gives the
// run its treatment, and decides after each attempt whether to rerun. It launches nothing, so no replay and
// no retry can submit a job.
package sparkrun

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
	"github.com/headroom-scheduler/headroom/workflows/internal/flow"
)

type run struct {
	sparkwire.SparkRun
	// deciding keeps a message that is sent twice from being decided twice.
	deciding workflow.Mutex
}

// Workflow records a run until no rerun follows, or its submitter leaves or stops renewing its lease.
func Workflow(ctx workflow.Context, state sparkwire.SparkRun) (sparkwire.SparkRun, error) {
	if err := state.Check(); err != nil {
		return state, flow.Invalid("%v; `headroom spark submit` starts this workflow", err)
	}
	if err := flow.Begin(ctx, state.WorkflowID(), state.Cluster, &state.Version); err != nil {
		return state, err
	}
	r := &run{SparkRun: state, deciding: workflow.NewMutex(ctx)}
	if r.StartedAt.IsZero() {
		r.StartedAt = workflow.GetInfo(ctx).WorkflowStartTime.UTC()
		r.renew(ctx)
	}
	flow.OnQuery(ctx, sparkwire.QueryRun, func(wire.None) sparkwire.SparkRun { return r.SparkRun })
	flow.OnUpdate(ctx, sparkwire.UpdateTreat, func(workflow.Context, wire.None) error { return nil }, flow.Locked(r.deciding, r.treat))
	flow.OnUpdate(ctx, sparkwire.UpdateAttempt, r.checkAttempt, r.attempt)

	renewals, ends := workflow.GetSignalChannel(ctx, sparkwire.SignalRenew), workflow.GetSignalChannel(ctx, sparkwire.SignalEnd)
	due := func() bool { return r.Ending != "" || renewals.Len() > 0 || ends.Len() > 0 || flow.ShouldContinue(ctx) }
	for r.Ending == "" {
		var last sparkwire.Attempt
		switch left := r.LastSeen.Add(r.Lease.Std()).Sub(workflow.Now(ctx)); {
		case ends.ReceiveAsync(&last):
			r.endUnattended(ctx, last)
		case renewals.ReceiveAsync(nil):
			r.renew(ctx)
		case left <= 0:
			r.end(sparkwire.SubmitterLost)
		case flow.ShouldContinue(ctx):
			return state, workflow.NewContinueAsNewError(ctx, sparkwire.Workflow, r.SparkRun)
		default:
			if _, err := workflow.AwaitWithTimeout(ctx, left, due); err != nil {
				return state, err
			}
		}
	}
	err := r.count(ctx)
	if err == nil {
		err = workflow.Await(ctx, func() bool { return workflow.AllHandlersFinished(ctx) })
	}
	return r.SparkRun, err
}

// count has the run counted, however many tries it takes.
func (r *run) count(ctx workflow.Context) error {
	if len(r.Attempts) == 0 || !flow.HasChange(ctx, "settle") {
		return nil
	}
	_, err := flow.Execute(ctx, sparkwire.CountRun, r.SparkRun, flow.UntilDone(time.Minute))
	return err
}

func (r *run) renew(ctx workflow.Context) { r.LastSeen = flow.Now(ctx) }

// end ends the run. After a decision to rerun, another attempt may have run unreported.
func (r *run) end(how sparkwire.Ending) {
	if r.Ending != "" {
		return
	}
	r.Ending, r.Outcome = how, sparkwire.AppUnknown
	if n := len(r.Attempts); n > 0 && how != sparkwire.SubmitterLost {
		r.Outcome = r.Attempts[n-1].Outcome
	}
}
