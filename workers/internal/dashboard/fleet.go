package dashboard

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/headroom-scheduler/headroom/internal/cache"
	"github.com/headroom-scheduler/headroom/internal/control/nodeclient"
	"github.com/headroom-scheduler/headroom/internal/control/rpc"
	"github.com/headroom-scheduler/headroom/internal/node/roster"
	"github.com/headroom-scheduler/headroom/internal/policy/fleet"
	"github.com/headroom-scheduler/headroom/internal/policy/totals"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
)

const (
	// maxAsked bounds the workflows that one read wakes. Without Redis it would be all of them.
	maxAsked = 200
	// gainDays is the period of `fleet report`.
	gainDays = 7
)

// fleetView is what the fleet's page shows.
type fleetView struct {
	// Rows has the nodes that need attention first.
	Rows  []roster.Row
	Now   sums
	Redis redisState
	// NotAsked counts the nodes of which only the memo is known.
	NotAsked int

	Classes []totals.Figures
	Total   totals.Figures
	Health  fleetwire.Health
	// GainsErr says why there are no figures, and HealthErr why there is no health. The rest of the page does without them.
	GainsErr, HealthErr error
}

func (d *dashboard) readFleet(ctx context.Context, _ struct{}) (f fleetView, _ error) {
	nodes, err := d.workflows.ListNodes(ctx)
	if err != nil {
		return f, err
	}
	var views map[wire.Node]cache.View
	if len(nodes) > 0 {
		views, f.Redis.Err = d.cache.Views(ctx, roster.Nodes(nodes))
	}
	f.Rows, f.NotAsked = d.describe(ctx, nodes, views, f.Redis.Err == nil)
	slices.SortFunc(f.Rows, func(a, b roster.Row) int {
		return cmp.Or(cmp.Compare(urgency(a.State), urgency(b.State)), cmp.Compare(a.Host, b.Host))
	})
	f.Now = sumUp(f.Rows)

	now := time.Now().UTC()
	first := now.AddDate(0, 0, 1-gainDays)
	days, _, err := d.workflows.Gains(ctx, nodes, first, now)
	if f.GainsErr = err; err == nil {
		f.Classes, f.Total = totals.Summarize(slices.DeleteFunc(days, func(t totalswire.DayTotals) bool { return t.Day() < wire.DayOf(first) }))
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	// Before the first sweep there may be no fleet workflow, and the page leaves the health out.
	if f.Health, err = d.workflows.FleetHealth(ctx); !errors.Is(err, rpc.ErrNotRunning) {
		f.HealthErr = err
	}
	return f, nil
}

// describe returns a row for each node. For nodes that have no view in Redis it asks the workflows, the likeliest to be in trouble first.
func (d *dashboard) describe(ctx context.Context, nodes []nodeclient.ListedNode, views map[wire.Node]cache.View, redisUp bool) (rows []roster.Row, notAsked int) {
	now := time.Now()
	var troubled, withoutView []nodeclient.ListedNode
	for _, m := range nodes {
		if view, ok := views[m.Node]; ok {
			rows = append(rows, roster.OfView(m.Node, view))
		} else if m.ClosedByTaint || overdue(m, now) {
			troubled = append(troubled, m)
		} else {
			withoutView = append(withoutView, m)
		}
	}
	withoutView = slices.Concat(troubled, withoutView)
	asked := roster.Rows(ctx, d.workflows, roster.Nodes(withoutView[:min(len(withoutView), maxAsked)]), nil)
	for i, m := range withoutView {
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
			row = markSilent(row)
		}
		rows = append(rows, row)
	}
	return rows, len(withoutView) - len(asked)
}

func overdue(m nodeclient.ListedNode, now time.Time) bool {
	return m.Totals != nil && !fleet.Present(m.NodeMemo, now)
}

// markSilent marks a node whose agent should have been heard from. Its workflow would
// know only after a probe, and a node without extra capacity gets none.
func markSilent(row roster.Row) roster.Row {
	if !row.Time.IsZero() {
		row.State = roster.Silent
	}
	return row
}

// urgency orders states. YARN's own words, which are not listed, come after the tainted.
func urgency(s roster.State) int {
	const yarnState = ""
	order := []roster.State{
		roster.Silent, roster.Tainted, roster.Waived, yarnState, roster.Draining, roster.Paused,
		roster.Shrunk, roster.Stopped, roster.New, roster.OK, roster.Unknown,
	}
	if !slices.Contains(order, s) {
		s = yarnState
	}
	return slices.Index(order, s)
}

// simulated knows a node by the names that temporal-dev/simulation gives it.
func simulated(r roster.Row) bool { return strings.HasPrefix(r.Host, "simulated-") }
