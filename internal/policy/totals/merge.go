// Package totals adds up what nodes and jobs have reported, into the figures and the advice of the reports.
package totals

import (
	"cmp"
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
)

// keepAfterDay is how long a node's workflow keeps a day's totals, after the day has ended and they were last sent.
// In that time every node has reported the day's end, and the sweep has posted their sum.
const keepAfterDay = 6 * time.Hour

// DayTotalsLife is how long after their start a day's totals are still summed, unless they came late.
const DayTotalsLife = 24*time.Hour + keepAfterDay

func stillSummed(t totalswire.DayTotals, now time.Time) bool {
	return now.Sub(t.Since.Truncate(24*time.Hour)) < DayTotalsLife || now.Sub(t.ReceivedAt) < keepAfterDay
}

// merge adds one node's daily totals to others of the same node. An agent sends each many times, as it grows.
func merge(days, more totalswire.Rows) totalswire.Rows {
	return days.WithFunc(more, func(a, b totalswire.DayTotals) bool { return a.Since.Equal(b.Since) && a.SameRow(b) })
}

// Merge returns what a node's workflow should keep of its own totals and the agent's. Either may be nil.
func Merge(kept, agents *totalswire.NodeTotals) *totalswire.NodeTotals {
	if agents == nil {
		return kept
	}
	sent := *agents
	sent.Days = slices.Clone(sent.Days)
	for i := range sent.Days {
		sent.Days[i].ReceivedAt = sent.Time
	}
	if kept != nil {
		sent.Days = merge(kept.Days, sent.Days)
	}
	sent.Days = slices.DeleteFunc(sent.Days, func(t totalswire.DayTotals) bool { return !stillSummed(t, sent.Time) })
	sent.Days = sent.Days[max(0, len(sent.Days)-totalswire.MaxDayTotals):]
	return &sent
}

// ByHost are nodes' daily totals, by host.
type ByHost map[string][]totalswire.DayTotals

// Add takes in a node's totals. A node whose workflow was recreated has two sets, which overlap.
func (b ByHost) Add(host string, a *totalswire.NodeTotals) {
	if a != nil {
		b[host] = merge(b[host], a.Days)
	}
}

// Rows sums the totals that can still change, by day, class and mode.
func (b ByHost) Rows(now time.Time) (rows totalswire.Rows) {
	for _, days := range b {
		for _, t := range days {
			if !stillSummed(t, now) {
				continue
			}
			if i := slices.IndexFunc(rows, t.SameRow); i < 0 {
				rows = append(rows, totalswire.DayTotals{Since: t.Since, Until: t.Until, Class: t.Class, Mode: t.Mode, Sums: t.Sums})
			} else {
				rows[i] = join(rows[i], t)
			}
		}
	}
	for i := range rows {
		rows[i].Sums = rows[i].Times(1) // so that the order of adding leaves no trace
	}
	slices.SortFunc(rows, func(a, b totalswire.DayTotals) int {
		return cmp.Or(cmp.Compare(a.Day(), b.Day()), cmp.Compare(a.Class, b.Class), cmp.Compare(a.Mode, b.Mode))
	})
	return rows
}

// join adds totals to others of the same day.
func join(sum, t totalswire.DayTotals) totalswire.DayTotals {
	if t.Since.Before(sum.Since) {
		sum.Since = t.Since
	}
	if t.Until.After(sum.Until) {
		sum.Until = t.Until
	}
	sum.Sums = sum.Plus(t.Sums)
	return sum
}
