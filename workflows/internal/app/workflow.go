// Package app is the workflow that holds one application's evictions, from every node,
// and so its signal budget, and its memory retries. It starts with the first, and ends 30 days after the last.
package app

import (
	"errors"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
	"github.com/headroom-scheduler/headroom/workflows/internal/steps"
)

// memory is how long the workflow stays open, so that the namespace's retention does not matter.
const memory = 30 * 24 * time.Hour

type app struct{ evictionwire.AppState }

// Workflow runs an application's record.
func Workflow(ctx workflow.Context, state evictionwire.AppState) error {
	if err := errors.Join(wire.CheckName(state.Cluster), wire.CheckName(state.App)); err != nil {
		return steps.Invalid(`%v; the input is like {"cluster": "default", "app": "application_1700000000000_0001"}`, err)
	}
	if err := steps.CheckStart(ctx, evictionwire.AppWorkflowID(state.Cluster, state.App), state.Cluster, state.Version); err != nil {
		return err
	}
	a := &app{state}
	if a.Version = wire.StateVersion; a.UpdatedAt.IsZero() {
		a.UpdatedAt = workflow.Now(ctx).UTC()
	}
	filings := workflow.GetSignalChannel(ctx, evictionwire.SignalRecordVictims)
	outcomes := workflow.GetSignalChannel(ctx, evictionwire.SignalOutcome)
	takeFilings := func() {
		for outcomes.Len() > 0 {
			var outcome sparkwire.JobOutcome
			// Of two reports, an event log's has more than that of a submitter who could not read it.
			if outcomes.ReceiveAsync(&outcome) && (a.Spark == nil || len(outcome.Retries.Climbs) > len(a.Spark.Retries.Climbs)) {
				a.Spark, a.UpdatedAt = &outcome, workflow.Now(ctx).UTC()
			}
		}
		for filings.Len() > 0 {
			var casualties []evictionwire.VictimEvent
			filings.ReceiveAsync(&casualties)
			for _, c := range casualties {
				a.file(ctx, c)
			}
		}
	}
	requisition := func(ctx workflow.Context, r evictionwire.EvictionRequest) ([]string, error) {
		takeFilings() // those of the same task count against the budget too
		return a.grant(ctx, r), nil
	}
	if err := errors.Join(
		workflow.SetQueryHandler(ctx, string(evictionwire.QueryEvictions), func() (evictionwire.AppState, error) { return a.AppState, nil }),
		workflow.SetUpdateHandlerWithOptions(ctx, string(evictionwire.UpdateEvictionRequest), requisition, workflow.UpdateHandlerOptions{Validator: a.checkBudget}),
	); err != nil {
		return err
	}

	for {
		takeFilings()
		left := a.UpdatedAt.Add(memory).Sub(workflow.Now(ctx))
		switch {
		case left <= 0:
			return nil
		case steps.ShouldContinue(ctx):
			return workflow.NewContinueAsNewError(ctx, evictionwire.AppWorkflow, a.AppState)
		}
		if _, err := workflow.AwaitWithTimeout(ctx, left, func() bool { return filings.Len()+outcomes.Len() > 0 || steps.ShouldContinue(ctx) }); err != nil {
			return err
		}
	}
}
