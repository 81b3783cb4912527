package fleet

import (
	"fmt"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

const (
	defaultDays = 7
	// Each month is a workflow to ask.
	maxYears = 10
)

// period is a range of days in UTC, with both ends.
type period struct{ first, last time.Time }

func parsePeriod(from, to string, now time.Time) (p period, err error) {
	today := now.UTC().Truncate(24 * time.Hour)
	if p.last, err = parseDay("--to", to, today); err != nil {
		return p, err
	}
	if p.first, err = parseDay("--from", from, p.last.AddDate(0, 0, 1-defaultDays)); err != nil {
		return p, err
	}
	switch {
	case p.first.After(p.last):
		return p, fmt.Errorf("--from %s is after the last day, %s", from, wire.DayOf(p.last))
	case p.first.AddDate(maxYears, 0, 0).Before(p.last):
		return p, fmt.Errorf("--from %s is more than %d years before the last day, %s", from, maxYears, wire.DayOf(p.last))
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

func (p period) has(t time.Time) bool { return !t.Before(p.first) && t.Before(p.last.AddDate(0, 0, 1)) }

func (p period) months() (months []string) {
	for t := p.first.AddDate(0, 0, 1-p.first.Day()); !t.After(p.last); t = t.AddDate(0, 1, 0) {
		months = append(months, wire.DayOf(t).Month())
	}
	return months
}
