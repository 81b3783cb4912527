// Package period is the range of days that a report covers.
package period

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/starter/internal/session"
)

const (
	defaultDays = 7
	// Each month is a workflow to ask.
	maxYears = 10
)

// Period is a range of days in UTC, with both ends.
type Period struct{ First, Last time.Time }

// Over adds --from and --to to a command, and returns the action that reports on those days.
func Over(cmd *cobra.Command, report func(context.Context, *session.Session, Period) error) session.Action {
	from := cmd.Flags().String("from", "", "the first `day`, in UTC, like 2026-01-31 (default: six days before the last)")
	to := cmd.Flags().String("to", "", "the last `day` (default: today)")
	return func(ctx context.Context, s *session.Session, _ []string) error {
		p, err := parse(*from, *to, time.Now())
		if err != nil {
			return cli.BadInput(err)
		}
		return report(ctx, s, p)
	}
}

func parse(from, to string, now time.Time) (p Period, err error) {
	today := now.UTC().Truncate(24 * time.Hour)
	if p.Last, err = parseDay("--to", to, today); err != nil {
		return p, err
	}
	if p.First, err = parseDay("--from", from, p.Last.AddDate(0, 0, 1-defaultDays)); err != nil {
		return p, err
	}
	switch {
	case p.First.After(p.Last):
		return p, fmt.Errorf("--from %s is after the last day, %s", from, wire.DayOf(p.Last))
	case p.First.AddDate(maxYears, 0, 0).Before(p.Last):
		return p, fmt.Errorf("--from %s is more than %d years before the last day, %s", from, maxYears, wire.DayOf(p.Last))
	}
	return p, nil
}

func parseDay(flag, text string, otherwise time.Time) (time.Time, error) {
	if text == "" {
		return otherwise, nil
	}
	day, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return day, fmt.Errorf("%s: %q is not a date; write it like 2026-01-31", flag, text)
	}
	return day, nil
}

// Has reports whether a moment is in the period.
func (p Period) Has(t time.Time) bool { return !t.Before(p.First) && t.Before(p.Last.AddDate(0, 0, 1)) }
