package fleet

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/internal/policy/totals"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
	"github.com/headroom-scheduler/headroom/starter/internal/period"
	"github.com/headroom-scheduler/headroom/starter/internal/session"
)

// gains is the result of `fleet report`.
type gains struct {
	Cluster string           `json:"cluster"`
	From    wire.Day         `json:"from"`
	To      wire.Day         `json:"to"`
	Classes []totals.Figures `json:"classes"`
	// Total is of the active nodes.
	Total   totals.Figures `json:"total"`
	Pending *pending       `json:"pending_demand"`
}

// pending is what applications were waiting for, in the whole cluster.
type pending struct {
	Samples int       `json:"samples"`
	Mean    wire.Size `json:"mean"`
	Peak    wire.Size `json:"peak"`
}

func reportGains(ctx context.Context, s *session.Session, days period.Period) error {
	nodes, err := s.Control.ListNodes(ctx)
	if err != nil {
		return err
	}
	rows, demands, err := s.Control.Gains(ctx, nodes, days.First, days.Last)
	if err != nil {
		return err
	}
	g := gains{Cluster: s.Config.Cluster, From: wire.DayOf(days.First), To: wire.DayOf(days.Last)}
	g.Classes, g.Total = totals.Summarize(slices.DeleteFunc(rows, func(row totalswire.DayTotals) bool { return !days.Has(row.Since) }))
	var demand totalswire.Demand
	for _, d := range demands {
		if days.Has(d.Time) {
			demand = demand.Plus(d)
		}
	}
	if n := demand.Samples; n > 0 {
		g.Pending = &pending{n, wire.Size{Memory: demand.Sum.Memory / wire.MiB(n), VCores: demand.Sum.VCores / n}, demand.Peak}
	}
	return cli.Report(s.Command, s.JSON, g, g.describe)
}

func (g gains) describe(w io.Writer) {
	if len(g.Classes) == 0 {
		fmt.Fprintf(w, "cluster %s has no totals from %s to %s; an agent sends its own about once each agent.resync\n", g.Cluster, g.From, g.To)
		return
	}
	fmt.Fprintf(w, "cluster %s, %s to %s (UTC). Amounts are means over time, of all nodes together.\n\n", g.Cluster, g.From, g.To)
	// Each class is a column, and the total follows the active ones.
	columns, names := g.Classes, []string{}
	for _, f := range columns {
		if name := cli.Plain(cmp.Or(f.Class, "(no class)")); f.WouldBe {
			names = append(names, name+" (would-be)")
		} else {
			names = append(names, name)
		}
	}
	active := len(slices.DeleteFunc(slices.Clone(columns), func(f totals.Figures) bool { return f.WouldBe }))
	if active > 0 {
		columns, names = slices.Insert(slices.Clone(columns), active, g.Total), slices.Insert(names, active, "total")
	}
	for _, name := range names {
		fmt.Fprintf(w, "\t%s", name)
	}
	for _, line := range lines() {
		fmt.Fprintf(w, "\n%s", line.name)
		for _, f := range columns {
			fmt.Fprintf(w, "\t%s", line.value(f))
		}
	}

	if p := g.Pending; p != nil {
		fmt.Fprintf(w, "\n\npending demand: %v on average, at most %v, in %d samples\n", p.Mean, p.Peak, p.Samples)
	} else {
		fmt.Fprint(w, "\n\npending demand: not sampled\n")
	}
	if active < len(g.Classes) {
		fmt.Fprintln(w, "would-be: shadow nodes. Their gains and evictions are estimates, and no part of the total.")
	}
}

type line struct {
	name  string
	value func(totals.Figures) string
}

func lines() []line {
	amount := func(a wire.Amount) string {
		return fmt.Sprintf("%.1f GiB, %.1f vcores", a.Memory/float64(wire.GiB), a.VCores)
	}
	rise := func(u totals.Utilization) string {
		return fmt.Sprintf("%.1f%% (%+.1f points)", 100*u.Measured, math.Round(1000*u.Rise)/10+0)
	}
	return []line{
		{"nodes", func(f totals.Figures) string { return fmt.Sprintf("%.1f (%.1f node-hours)", f.Nodes, f.NodeHours) }},
		{"baseline", func(f totals.Figures) string { return amount(f.Baseline) }},
		{"added: advertised", func(f totals.Figures) string { return amount(f.Added.Advertised) }},
		{"added: allocated", func(f totals.Figures) string { return amount(f.Added.Allocated) }},
		{"added: used", func(f totals.Figures) string { return amount(f.Added.Used) }},
		{"equivalent nodes", func(f totals.Figures) string { return fmt.Sprintf("%.1f", f.EquivalentNodes) }},
		{"memory utilisation", func(f totals.Figures) string { return rise(f.Memory) }},
		{"CPU utilisation", func(f totals.Figures) string { return rise(f.CPU) }},
		{"eviction rate", func(f totals.Figures) string {
			return fmt.Sprintf("%.2f%% (%d of %d)", 100*f.EvictionRate, f.Evictions, f.Containers)
		}},
		{"kernel OOM kills", func(f totals.Figures) string { return fmt.Sprint(f.KernelKills) }},
	}
}
