package dashboard

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/headroom-scheduler/headroom/internal/cache"
	"github.com/headroom-scheduler/headroom/internal/control/nodeclient"
	"github.com/headroom-scheduler/headroom/internal/node/roster"
	"github.com/headroom-scheduler/headroom/internal/policy/fleet"
	"github.com/headroom-scheduler/headroom/internal/policy/totals"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
)

const (
	// maxAsked bounds the workflows that one snapshot wakes. Without Redis it would be all of them.
	maxAsked = 200
	// gainDays is the period of `fleet report`.
	gainDays = 7
)

// fleetView is a snapshot of all nodes.
type fleetView struct {
	// Rows has the nodes that need attention first.
	Rows  []roster.Row
	Now   sums
	Redis redisState
	// Unasked counts the nodes of which only the memo is known.
	Unasked int

	Classes []totals.Figures
	Total   totals.Figures
	// GainsErr says why there are no figures. The rest of the page does without them.
	GainsErr error
	Vitals   fleetwire.Health
}

func (d *dashboard) readFleet(ctx context.Context, _ struct{}) (f fleetView, _ error) {
	members, err := d.workflows.ListNodes(ctx)
	if err != nil {
		return f, err
	}
	var views map[wire.Node]cache.View
	if len(members) > 0 {
		views, f.Redis.Err = d.cache.Views(ctx, roster.Nodes(members))
	}
	f.Rows, f.Unasked = d.describe(ctx, members, views, f.Redis.Err == nil)
	slices.SortFunc(f.Rows, func(a, b roster.Row) int {
		return cmp.Or(cmp.Compare(urgency(a.State), urgency(b.State)), cmp.Compare(a.Host, b.Host))
	})
	f.Now = sumUp(f.Rows)

	var tallies totalswire.Rows
	tallies, f.GainsErr = d.readTallies(ctx, members, time.Now())
	f.Classes, f.Total = totals.Summarize(tallies)
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	f.Vitals, _ = d.workflows.FleetHealth(ctx) // there are none before the first sweep, and the page leaves them out
	return f, nil
}

// describe returns a row for each member. Of those without a view it asks the likeliest to be in trouble.
func (d *dashboard) describe(ctx context.Context, members []nodeclient.ListedNode, views map[wire.Node]cache.View, redisUp bool) (rows []roster.Row, unasked int) {
	now := time.Now()
	var suspect, unseen []nodeclient.ListedNode
	for _, m := range members {
		if view, ok := views[m.Node]; ok {
			rows = append(rows, roster.OfView(m.Node, view))
		} else if m.ClosedByTaint || overdue(m, now) {
			suspect = append(suspect, m)
		} else {
			unseen = append(unseen, m)
		}
	}
	unseen = slices.Concat(suspect, unseen)
	asked := roster.Rows(ctx, d.workflows, roster.Nodes(unseen[:min(len(unseen), maxAsked)]), nil)
	for i, m := range unseen {
		row := roster.Row{Node: m.Node, State: roster.Unknown}
		if i < len(asked) {
			row = asked[i]
		}
		if row.State == roster.Unknown && m.ClosedByTaint {
			row.State = roster.Tainted
		}
		if a := m.Totals; a != nil && row.Time.IsZero() {
			row.Class, row.Mode, row.Time = a.Class, a.Mode, a.Time
		}
		if redisUp || overdue(m, now) {
			row = unheard(row)
		}
		rows = append(rows, row)
	}
	return rows, len(unseen) - len(asked)
}

func overdue(m nodeclient.ListedNode, now time.Time) bool {
	return m.Totals != nil && !fleet.Present(m.NodeMemo, now)
}

// unheard marks a node whose agent should have been heard from. Its workflow would
// know only after a probe, and a node without extra capacity gets none.
func unheard(row roster.Row) roster.Row {
	if !row.Time.IsZero() {
		row.State = roster.Silent
	}
	return row
}

// readTallies is control.Client.Gains for members that are listed already: the listing is most of a snapshot's cost.
func (d *dashboard) readTallies(ctx context.Context, members []nodeclient.ListedNode, now time.Time) (rows totalswire.Rows, _ error) {
	first := now.UTC().AddDate(0, 0, 1-gainDays)
	for _, month := range wire.Months(first, now) {
		ledger, err := d.workflows.Ledger(ctx, month)
		if err != nil {
			return nil, err
		}
		rows = append(rows, ledger.Rows...)
	}
	recent, err := d.workflows.Totals(ctx, members, now)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(rows.With(recent), func(t totalswire.DayTotals) bool { return t.Day() < wire.DayOf(first) }), nil
}

// urgency orders states. YARN's own words, which are not listed, come after the tainted.
func urgency(s roster.State) int {
	const yarns = ""
	order := []roster.State{
		roster.Silent, roster.Tainted, roster.Waived, yarns, roster.Draining, roster.Paused,
		roster.Shrunk, roster.Stopped, roster.New, roster.OK, roster.Unknown,
	}
	if !slices.Contains(order, s) {
		s = yarns
	}
	return slices.Index(order, s)
}

// simulated knows a node by the names that temporal-dev/simulation gives it.
func simulated(r roster.Row) bool { return strings.HasPrefix(r.Host, "simulated-") }
