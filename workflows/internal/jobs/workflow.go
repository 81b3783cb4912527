// Package jobs is the workflow that sums up one shard of a day's Spark jobs, each once.
// When no more can come, it carries its sums to the month's ledger, and ends.
package jobs

import (
	"errors"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
	"github.com/headroom-scheduler/headroom/workflows/internal/steps"
)

// maxJobs keeps the state within Temporal's limit on a payload.
const maxJobs = 100_000

type ledger struct {
	totalswire.JobLedger
	seen   map[string]bool
	closed bool
}

// Workflow runs a ledger.
func Workflow(ctx workflow.Context, state totalswire.JobLedger) error {
	day, err := time.Parse(time.DateOnly, string(state.Day))
	if err != nil {
		return steps.Invalid("day: %v; the first report of a job starts this workflow", err)
	}
	if err := steps.CheckStart(ctx, state.WorkflowID(), state.Cluster, state.Version); err != nil {
		return err
	}
	l := &ledger{JobLedger: state, seen: map[string]bool{}}
	l.Version = wire.StateVersion
	for digest := range slices.Chunk(l.Seen, totalswire.DigestSize) {
		l.seen[string(digest)] = true
	}
	if err := errors.Join(
		workflow.SetQueryHandler(ctx, string(totalswire.QueryJobLedger), func() (totalswire.JobLedger, error) { return l.sums(), nil }),
		workflow.SetUpdateHandlerWithOptions(ctx, string(totalswire.UpdateCountJobs), l.enter, workflow.UpdateHandlerOptions{Validator: l.check}),
	); err != nil {
		return err
	}

	left := max(time.Second, day.Add(totalswire.JobLedgerLife).Sub(workflow.Now(ctx)))
	if long, err := workflow.AwaitWithTimeout(ctx, left, func() bool { return steps.ShouldContinue(ctx) }); err != nil {
		return err
	} else if long {
		return workflow.NewContinueAsNewError(ctx, totalswire.JobsWorkflow, l.JobLedger)
	}
	l.closed = true
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 15 * time.Second,
		RetryPolicy:         &temporal.RetryPolicy{MaximumInterval: time.Minute},
	})
	return workflow.ExecuteActivity(ctx, string(totalswire.AddToMonth), l.sums()).Get(ctx, nil)
}

func (l *ledger) sums() totalswire.JobLedger {
	return totalswire.JobLedger{Cluster: l.Cluster, Shard: l.Shard, Rows: l.Rows}
}

// check turns a repeated report away without writing history.
func (l *ledger) check(entries []totalswire.JobEntry) error {
	switch {
	case slices.ContainsFunc(entries, func(e totalswire.JobEntry) bool { return len(e.Digest) != totalswire.DigestSize }):
		return steps.Invalid("a digest has %d bytes", totalswire.DigestSize)
	case !slices.ContainsFunc(entries, func(e totalswire.JobEntry) bool { return !l.seen[string(e.Digest)] }):
		return temporal.NewApplicationError("they are counted", wire.ErrOutdated)
	case l.closed || len(l.seen) >= maxJobs:
		return steps.Invalid("the ledger is closed, or has its %d jobs", maxJobs)
	}
	return nil
}

func (l *ledger) enter(_ workflow.Context, entries []totalswire.JobEntry) (entered int, _ error) {
	for _, e := range entries {
		if !l.seen[string(e.Digest)] {
			l.seen[string(e.Digest)], l.Seen = true, append(l.Seen, e.Digest...)
			l.Rows.Add(e.JobRow)
			entered++
		}
	}
	return entered, nil
}
