package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

const (
	entriesPerUpdate = 200
	// clockSkew is how far ahead a job's start may be.
	clockSkew = 24 * time.Hour
	oneDay    = 24 * time.Hour
)

// Enterable fails if a job's ledger has closed, so that nothing could tell whether it has been counted.
func Enterable(o wire.JobOutcome, now time.Time) error {
	if age := now.Sub(o.StartedAt); age > wire.JobLife || age < -clockSkew {
		return fmt.Errorf("%w: it started on %s, and only the last %d days are open", ErrInvalid, wire.DayOf(o.StartedAt), wire.JobLife/oneDay)
	}
	return nil
}

// Enter counts jobs in their ledgers, and returns how many had not been counted before.
func (c *Client) Enter(ctx context.Context, rollout wire.Rollout, outcomes []wire.JobOutcome) (entered int, _ error) {
	shards := map[wire.Shard][]wire.JobEntry{}
	for _, o := range outcomes {
		if err := Enterable(o, time.Now()); err != nil {
			return 0, fmt.Errorf("count %s: %w", o.Key, err)
		}
		shard, entry := policy.EntryOf(rollout, o)
		shards[shard] = append(shards[shard], entry)
		if o.Tier = entry.Tier; policy.Noteworthy(o) {
			if err := c.fileOutcome(ctx, o); err != nil {
				return 0, err
			}
		}
	}
	for shard, entries := range shards {
		for batch := range slices.Chunk(entries, entriesPerUpdate) {
			n, err := c.enter(ctx, wire.JobLedger{Cluster: c.cluster, Shard: shard}, batch)
			if entered += n; err != nil && !errors.Is(err, ErrOutdated) {
				return entered, err
			}
		}
	}
	return entered, nil
}

func (c *Client) enter(ctx context.Context, ledger wire.JobLedger, entries []wire.JobEntry) (int, error) {
	id := ledger.WorkflowID()
	entered, err := update[int](ctx, c, id, wire.UpdateCountJobs, entries)
	if !errors.Is(err, ErrNotRunning) {
		return entered, err
	}
	if err := start(ctx, c, id, wire.JobsWorkflow, ledger); err != nil {
		return 0, err
	}
	return update[int](ctx, c, id, wire.UpdateCountJobs, entries)
}

func (c *Client) fileOutcome(ctx context.Context, o wire.JobOutcome) error {
	id := wire.AppWorkflowID(c.cluster, o.App)
	_, err := c.temporal.SignalWithStartWorkflow(ctx, id, wire.SignalOutcome, o, c.startOptions(id), wire.AppWorkflow, wire.AppState{Cluster: c.cluster, App: o.App})
	return c.explain("file the outcome with", id, err)
}

// JobLedgers returns the open ledgers of the days from one moment to another, without their keys.
func (c *Client) JobLedgers(ctx context.Context, from, to time.Time) ([]wire.JobLedger, error) {
	var ledgers []wire.JobLedger
	// A ledger that is late in closing, for want of a worker, is still open.
	oldest, newest := time.Now().Add(-2*wire.JobLedgerLife), time.Now().Add(clockSkew)
	for day := from.UTC().Truncate(oneDay); !day.After(to) && day.Before(newest); day = day.Add(oneDay) {
		for number := 0; number < wire.Shards && day.After(oldest); number++ {
			ledgers = append(ledgers, wire.JobLedger{Cluster: c.cluster, Shard: wire.Shard{Day: wire.DayOf(day), Number: number}})
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(wire.Shards)
	for i, empty := range ledgers {
		group.Go(func() (err error) {
			if ledgers[i], err = query[wire.JobLedger](ctx, c, empty.WorkflowID(), wire.QueryLedger); errors.Is(err, ErrNotRunning) {
				return nil
			}
			return err
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(ledgers, func(l wire.JobLedger) bool { return len(l.Rows) == 0 }), err
}

// JobDays returns the sums of the days from one moment to another.
func (c *Client) JobDays(ctx context.Context, from, to time.Time) (days wire.JobDays, _ error) {
	// In this order, a ledger that closes meanwhile is found at least once.
	open, err := c.JobLedgers(ctx, from, to)
	if err != nil {
		return nil, err
	}
	for _, month := range wire.Months(from, to) {
		ledger, err := c.Ledger(ctx, month)
		if err != nil {
			return nil, err
		}
		days = append(days, ledger.Jobs...)
	}
	for _, ledger := range open {
		days.Add(ledger)
	}
	return slices.DeleteFunc(days, func(d wire.JobDay) bool { return d.Day < wire.DayOf(from) || d.Day > wire.DayOf(to) }), nil
}
