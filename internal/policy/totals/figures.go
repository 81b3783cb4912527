package totals

import (
	"maps"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
)

// Figures are what some nodes gained and what it cost. Amounts are of all of them together, as means over time.
type Figures struct {
	Class string `json:"class,omitempty"`
	// WouldBe is true of shadow nodes, whose gains are estimates.
	WouldBe   bool    `json:"would_be,omitempty"`
	Nodes     float64 `json:"nodes"`
	NodeHours float64 `json:"node_hours"`

	Baseline wire.Amount     `json:"baseline"`
	Added    totalswire.Gain `json:"added"`
	// EquivalentNodes is how many more such nodes the added allocation would have filled.
	EquivalentNodes float64     `json:"equivalent_nodes"`
	Memory          Utilization `json:"memory_utilization"`
	CPU             Utilization `json:"cpu_utilization"`

	Containers   int64   `json:"containers"`
	Evictions    int64   `json:"evictions"`
	EvictionRate float64 `json:"eviction_rate"`
	KernelKills  int64   `json:"kernel_oom_kills"`
}

// Utilization is the used share of the physical size, as it was measured, and the part of it that was added.
type Utilization struct {
	Measured float64 `json:"measured"`
	Rise     float64 `json:"rise"`
}

// Summarize returns the figures of each class, active ones first, and those of all active nodes.
func Summarize(rows totalswire.Rows) (classes []Figures, total Figures) {
	// Means are over the time in which any node was reporting, so that classes add up to the total.
	days := map[wire.Day]totalswire.DayTotals{}
	sums := map[policywire.Mode]map[string]totalswire.Sums{policywire.Active: {}, policywire.Shadow: {}}
	for _, row := range rows {
		if byClass, known := sums[row.Mode]; known {
			byClass[row.Class] = byClass[row.Class].Plus(row.Sums)
		}
		if day, seen := days[row.Day()]; seen {
			row = join(day, row)
		}
		days[row.Day()] = row
	}
	var seconds float64
	for _, day := range days {
		seconds += day.Until.Sub(day.Since).Seconds()
	}

	var active totalswire.Sums
	var equivalent float64
	classes = []Figures{}
	for _, mode := range []policywire.Mode{policywire.Active, policywire.Shadow} {
		for _, class := range slices.Sorted(maps.Keys(sums[mode])) {
			f := figures(sums[mode][class], seconds)
			f.Class, f.WouldBe = class, mode == policywire.Shadow
			if classes = append(classes, f); mode == policywire.Active {
				active, equivalent = active.Plus(sums[mode][class]), equivalent+f.EquivalentNodes
			}
		}
	}
	total = figures(active, seconds)
	total.EquivalentNodes = equivalent
	return classes, total
}

func figures(s totalswire.Sums, seconds float64) Figures {
	mean, nodes := s.Times(policy.Quotient(1, seconds)), policy.Quotient(s.Seconds, seconds)
	return Figures{
		Nodes: nodes, NodeHours: s.Seconds / 3600, Baseline: mean.Baseline, Added: mean.Added,
		EquivalentNodes: nodes * policy.Quotient(s.Added.Allocated.Memory, s.Baseline.Memory),
		Memory:          Utilization{policy.Quotient(s.Used.Memory, s.Physical.Memory), policy.Quotient(s.Added.Used.Memory, s.Physical.Memory)},
		CPU:             Utilization{policy.Quotient(s.Used.VCores, s.Physical.VCores), policy.Quotient(s.Added.Used.VCores, s.Physical.VCores)},
		Containers:      s.Containers, Evictions: s.Evictions, KernelKills: s.OOMs,
		EvictionRate: policy.Quotient(float64(s.Evictions), float64(max(s.Containers, s.Evictions))),
	}
}
