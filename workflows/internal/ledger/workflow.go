// Package ledger is the workflow that keeps a month of a fleet's totals. It never
// ends, because Temporal deletes what has ended, and costs nothing once its month is over.
package ledger

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
	"github.com/headroom-scheduler/headroom/workflows/internal/steps"
)

// Workflow takes postings, and answers for their sum.
func Workflow(ctx workflow.Context, ledger totalswire.Ledger) error {
	if err := steps.CheckStart(ctx, totalswire.LedgerWorkflowID(ledger.Cluster, ledger.Month), ledger.Cluster, ledger.Version); err != nil {
		return err
	}
	ledger.Version = wire.StateVersion
	if err := workflow.SetQueryHandler(ctx, string(totalswire.QueryLedger), func() (totalswire.Ledger, error) { return ledger, nil }); err != nil {
		return err
	}
	postings := workflow.GetSignalChannel(ctx, totalswire.SignalUpdateLedger)
	for postings.Len() > 0 || !steps.ShouldContinue(ctx) {
		var posting totalswire.LedgerUpdate
		postings.Receive(ctx, &posting)
		ledger.Rows, ledger.Demand = ledger.Rows.With(posting.Rows), withSample(ledger.Demand, posting.Demand)
		if posting.Jobs != nil {
			ledger.Jobs.Add(*posting.Jobs)
		}
	}
	return workflow.NewContinueAsNewError(ctx, totalswire.LedgerWorkflow, ledger)
}

func withSample(days []totalswire.Demand, sample totalswire.Demand) []totalswire.Demand {
	switch i := slices.IndexFunc(days, func(d totalswire.Demand) bool { return wire.DayOf(d.Time) == wire.DayOf(sample.Time) }); {
	case sample.Samples == 0:
	case i < 0:
		return append(days, sample)
	case sample.Time.After(days[i].Time):
		days[i] = days[i].Plus(sample)
	}
	return days
}
