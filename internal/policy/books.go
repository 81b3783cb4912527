package policy

import (
	"cmp"
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// settlement is how long a node's workflow keeps a tally after both its day and its last arrival.
// In that time every node has reported the day's end, and the sweep has posted their sum.
const settlement = 6 * time.Hour

// TallyLife is how long after its start a tally is still summed, unless it came late.
const TallyLife = 24*time.Hour + settlement

func unsettled(t wire.Tally, now time.Time) bool {
	return now.Sub(t.Since.Truncate(24*time.Hour)) < TallyLife || now.Sub(t.HeardAt) < settlement
}

// merge adds one node's tallies to others of the same node. An agent sends each many times, as it grows.
func merge(tallies, more []wire.Tally) []wire.Tally {
	tallies = slices.Clone(tallies)
	for _, t := range more {
		if i := slices.IndexFunc(tallies, func(o wire.Tally) bool { return o.Since.Equal(t.Since) && o.SameRow(t) }); i < 0 {
			tallies = append(tallies, t)
		} else if t.Seconds >= tallies[i].Seconds {
			tallies[i] = t
		}
	}
	return tallies
}

// Account returns what a node's workflow should keep of its own account and the agent's. Either may be nil.
func Account(kept, agents *wire.Account) *wire.Account {
	if agents == nil {
		return kept
	}
	sent := *agents
	sent.Tallies = slices.Clone(sent.Tallies)
	for i := range sent.Tallies {
		sent.Tallies[i].HeardAt = sent.Time
	}
	if kept != nil {
		sent.Tallies = merge(kept.Tallies, sent.Tallies)
	}
	sent.Tallies = slices.DeleteFunc(sent.Tallies, func(t wire.Tally) bool { return !unsettled(t, sent.Time) })
	sent.Tallies = sent.Tallies[max(0, len(sent.Tallies)-wire.MaxTallies):]
	return &sent
}

// Books are nodes' tallies, by host.
type Books map[string][]wire.Tally

// Add takes in a node's account. A node whose workflow was recreated has two, which overlap.
func (b Books) Add(host string, a *wire.Account) {
	if a != nil {
		b[host] = merge(b[host], a.Tallies)
	}
}

// Rows sums the tallies that are not yet settled, by day, class and mode.
func (b Books) Rows(now time.Time) (rows wire.Rows) {
	for _, tallies := range b {
		for _, t := range tallies {
			if !unsettled(t, now) {
				continue
			}
			if i := slices.IndexFunc(rows, t.SameRow); i < 0 {
				rows = append(rows, wire.Tally{Since: t.Since, Until: t.Until, Class: t.Class, Mode: t.Mode, Sums: t.Sums})
			} else {
				rows[i] = join(rows[i], t)
			}
		}
	}
	for i := range rows {
		rows[i].Sums = rows[i].Times(1) // so that the order of adding leaves no trace
	}
	slices.SortFunc(rows, func(a, b wire.Tally) int {
		return cmp.Or(cmp.Compare(a.Day(), b.Day()), cmp.Compare(a.Class, b.Class), cmp.Compare(a.Mode, b.Mode))
	})
	return rows
}

// join adds a tally to one of the same day.
func join(sum, t wire.Tally) wire.Tally {
	if t.Since.Before(sum.Since) {
		sum.Since = t.Since
	}
	if t.Until.After(sum.Until) {
		sum.Until = t.Until
	}
	sum.Sums = sum.Plus(t.Sums)
	return sum
}
