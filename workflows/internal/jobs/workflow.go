// Package jobs is the workflow that sums up one shard of a day's Spark jobs, each once.
// When no more can come, it adds its sums to the month's ledger, and ends.
package jobs

import (
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
	"github.com/headroom-scheduler/headroom/workflows/internal/flow"
)

// maxJobs keeps the state within Temporal's limit on a payload.
const maxJobs = 100_000

type ledger struct {
	totalswire.JobLedger
	seen   map[string]bool
	ending bool
}

// Workflow runs a ledger.
func Workflow(ctx workflow.Context, state totalswire.JobLedger) error {
	day, err := time.Parse(time.DateOnly, string(state.Day))
	if err != nil {
		return flow.Invalid("day: %v; the first report of a job starts this workflow", err)
	}
	if err := flow.Begin(ctx, state.WorkflowID(), state.Cluster, &state.Version); err != nil {
		return err
	}
	l := &ledger{JobLedger: state, seen: map[string]bool{}}
	for digest := range slices.Chunk(l.Seen, totalswire.DigestSize) {
		l.seen[string(digest)] = true
	}
	flow.OnQuery(ctx, totalswire.QueryJobLedger, func(wire.None) totalswire.JobLedger { return l.sums() })
	flow.OnUpdate(ctx, totalswire.UpdateCountJobs, l.check, l.count)

	left := max(time.Second, day.Add(totalswire.JobLedgerLife).Sub(workflow.Now(ctx)))
	if long, err := workflow.AwaitWithTimeout(ctx, left, func() bool { return flow.ShouldContinue(ctx) }); err != nil {
		return err
	} else if long {
		return workflow.NewContinueAsNewError(ctx, totalswire.JobsWorkflow, l.JobLedger)
	}
	l.ending = true
	_, err = flow.Execute(ctx, totalswire.AddToMonth, l.sums(), flow.UntilDone(time.Minute))
	return err
}

func (l *ledger) sums() totalswire.JobLedger {
	return totalswire.JobLedger{Cluster: l.Cluster, Shard: l.Shard, Rows: l.Rows}
}

// check rejects a repeated report, so that it writes no history.
func (l *ledger) check(_ workflow.Context, entries []totalswire.JobEntry) error {
	switch {
	case slices.ContainsFunc(entries, func(e totalswire.JobEntry) bool { return len(e.Digest) != totalswire.DigestSize }):
		return flow.Invalid("a digest has %d bytes", totalswire.DigestSize)
	case !slices.ContainsFunc(entries, func(e totalswire.JobEntry) bool { return !l.seen[string(e.Digest)] }):
		return flow.Outdated("they are counted")
	case l.ending || len(l.seen) >= maxJobs:
		return flow.Invalid("the ledger is ending, or has its %d jobs", maxJobs)
	}
	return nil
}

func (l *ledger) count(_ workflow.Context, entries []totalswire.JobEntry) (counted int, _ error) {
	for _, e := range entries {
		if !l.seen[string(e.Digest)] {
			l.seen[string(e.Digest)], l.Seen = true, append(l.Seen, e.Digest...)
			l.Rows.Add(e.JobRow)
			counted++
		}
	}
	return counted, nil
}
