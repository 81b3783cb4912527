// Package fleet is the workflow that holds a cluster's policy, its emergency stop and its
// limits, and sweeps its nodes for dead agents, outdated policies and their totals.
package fleet

import (
	"encoding/json"
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
	"github.com/headroom-scheduler/headroom/workflows/internal/steps"
)

type fleet struct{ fleetwire.FleetState }

// Workflow runs a fleet for as long as it exists.
func Workflow(ctx workflow.Context, state fleetwire.FleetState) error {
	if err := wire.CheckName(state.Cluster); err != nil {
		return steps.Invalid(`cluster: %v; the input is like {"cluster": "default"}`, err)
	}
	if err := steps.CheckStart(ctx, fleetwire.WorkflowID(state.Cluster), state.Cluster, state.Version); err != nil {
		return err
	}
	f := &fleet{state}
	f.Version = wire.StateVersion
	steering := workflow.UpdateHandlerOptions{Validator: steps.CheckNote}
	if err := errors.Join(
		workflow.SetQueryHandler(ctx, string(fleetwire.QueryPolicy), func() (*policywire.FleetPolicy, error) { return f.Policy, nil }),
		workflow.SetQueryHandler(ctx, string(fleetwire.QueryHealth), func() (fleetwire.Health, error) { return f.Health, nil }),
		workflow.SetUpdateHandlerWithOptions(ctx, string(fleetwire.UpdateApply), f.apply, workflow.UpdateHandlerOptions{Validator: checkApplication}),
		workflow.SetQueryHandler(ctx, string(fleetwire.QueryTrial), func() (*rolloutwire.Trial, error) { return f.Trial, nil }),
		workflow.SetUpdateHandlerWithOptions(ctx, string(fleetwire.UpdateTrial), f.try, workflow.UpdateHandlerOptions{Validator: checkTrial}),
		workflow.SetUpdateHandlerWithOptions(ctx, string(evictionwire.UpdateEvictionRequest), f.permit, workflow.UpdateHandlerOptions{Validator: f.checkPermit}),
		workflow.SetUpdateHandlerWithOptions(ctx, string(fleetwire.UpdateClosePermit), f.close, workflow.UpdateHandlerOptions{Validator: f.checkClose}),
		workflow.SetUpdateHandlerWithOptions(ctx, string(fleetwire.UpdateStop), f.stop, steering),
		workflow.SetUpdateHandlerWithOptions(ctx, string(fleetwire.UpdateResume), f.resume, steering),
	); err != nil {
		return err
	}

	stops, stopping := workflow.GetSignalChannel(ctx, fleetwire.SignalStop), false
	workflow.Go(ctx, func(ctx workflow.Context) {
		for {
			var signal json.RawMessage
			stops.Receive(ctx, &signal)
			stopping = true
			f.setStop(ctx, steps.NoteOf(signal))
			stopping = false
		}
	})

	for stopping || stops.Len() > 0 || !steps.ShouldContinue(ctx) {
		policy, stop := f.Policy, f.Limits.Stop
		next, err := f.sweep(ctx)
		if err != nil {
			return err
		}
		if _, err := workflow.AwaitWithTimeout(ctx, next, func() bool { return f.Policy != policy || f.Limits.Stop != stop }); err != nil {
			return err
		}
	}
	return workflow.NewContinueAsNewError(ctx, fleetwire.Workflow, f.FleetState)
}

// sweep makes one pass over the nodes, however many tries it takes, and returns the time until the next.
func (f *fleet) sweep(ctx workflow.Context) (time.Duration, error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 30 * time.Second,
		RetryPolicy:         &temporal.RetryPolicy{MaximumInterval: 10 * time.Second},
	})
	var swept fleetwire.SweepResult
	if err := workflow.ExecuteActivity(ctx, string(fleetwire.Sweep), f.FleetState).Get(ctx, &swept); err != nil {
		return 0, err
	}
	f.Cursor, f.Health, f.LedgerUpdatedAt = swept.Cursor, swept.Health, swept.LedgerUpdatedAt
	f.passOn(ctx, swept)
	f.recount(ctx, swept)
	f.freeze(ctx, swept.Freeze)
	return swept.Next.Std(), nil
}
