package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/headroom-scheduler/headroom/internal/policy/rollout"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
)

const (
	entriesPerUpdate = 200
	// clockSkew is how far ahead a job's start may be.
	clockSkew = 24 * time.Hour
	oneDay    = 24 * time.Hour
)

// Enterable fails if a job's ledger has closed, so that nothing could tell whether it has been counted.
func Enterable(o sparkwire.JobOutcome, now time.Time) error {
	if age := now.Sub(o.StartedAt); age > totalswire.JobLife || age < -clockSkew {
		return fmt.Errorf("%w: it started on %s, and only the last %d days are open", ErrInvalid, wire.DayOf(o.StartedAt), totalswire.JobLife/oneDay)
	}
	return nil
}

// Enter counts jobs in their ledgers, and returns how many had not been counted before.
func (c *Client) Enter(ctx context.Context, current rolloutwire.Rollout, outcomes []sparkwire.JobOutcome) (entered int, _ error) {
	shards := map[totalswire.Shard][]totalswire.JobEntry{}
	for _, o := range outcomes {
		if err := Enterable(o, time.Now()); err != nil {
			return 0, fmt.Errorf("count %s: %w", o.Key, err)
		}
		shard, entry := rollout.EntryOf(current, o)
		shards[shard] = append(shards[shard], entry)
		if o.Tier = entry.Tier; rollout.Noteworthy(o) {
			if err := c.fileOutcome(ctx, o); err != nil {
				return 0, err
			}
		}
	}
	for shard, entries := range shards {
		for batch := range slices.Chunk(entries, entriesPerUpdate) {
			n, err := c.enter(ctx, totalswire.JobLedger{Cluster: c.cluster, Shard: shard}, batch)
			if entered += n; err != nil && !errors.Is(err, ErrOutdated) {
				return entered, err
			}
		}
	}
	return entered, nil
}

func (c *Client) enter(ctx context.Context, ledger totalswire.JobLedger, entries []totalswire.JobEntry) (int, error) {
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

func (c *Client) fileOutcome(ctx context.Context, o sparkwire.JobOutcome) error {
	id := wire.AppWorkflowID(c.cluster, o.App)
	_, err := c.temporal.SignalWithStartWorkflow(ctx, id, wire.SignalOutcome, o, c.startOptions(id), wire.AppWorkflow, evictionwire.AppState{Cluster: c.cluster, App: o.App})
	return c.explain("file the outcome with", id, err)
}

// JobLedgers returns the open ledgers of the days from one moment to another, without their keys.
func (c *Client) JobLedgers(ctx context.Context, from, to time.Time) ([]totalswire.JobLedger, error) {
	var ledgers []totalswire.JobLedger
	// A ledger that is late in closing, for want of a worker, is still open.
	oldest, newest := time.Now().Add(-2*totalswire.JobLedgerLife), time.Now().Add(clockSkew)
	for day := from.UTC().Truncate(oneDay); !day.After(to) && day.Before(newest); day = day.Add(oneDay) {
		for number := 0; number < totalswire.Shards && day.After(oldest); number++ {
			ledgers = append(ledgers, totalswire.JobLedger{Cluster: c.cluster, Shard: totalswire.Shard{Day: wire.DayOf(day), Number: number}})
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(totalswire.Shards)
	for i, empty := range ledgers {
		group.Go(func() (err error) {
			if ledgers[i], err = query[totalswire.JobLedger](ctx, c, empty.WorkflowID(), wire.QueryLedger); errors.Is(err, ErrNotRunning) {
				return nil
			}
			return err
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(ledgers, func(l totalswire.JobLedger) bool { return len(l.Rows) == 0 }), err
}

// JobDays returns the sums of the days from one moment to another.
func (c *Client) JobDays(ctx context.Context, from, to time.Time) (days totalswire.JobDays, _ error) {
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
	return slices.DeleteFunc(days, func(d totalswire.JobDay) bool { return d.Day < wire.DayOf(from) || d.Day > wire.DayOf(to) }), nil
}
