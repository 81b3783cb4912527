package totals

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
)

// Bottleneck is what keeps nodes from doing more work.
type Bottleneck string

// The bottlenecks.
const (
	MemoryBinds Bottleneck = "memory"
	CPUBinds    Bottleneck = "cpu"
	DemandBinds Bottleneck = "demand"
)

// Advice is for the machines of one class and size.
type Advice struct {
	Class    string    `json:"class,omitempty"`
	Physical wire.Size `json:"physical"`
	Nodes    int       `json:"nodes"`
	// Hours is how long each was measured, on average.
	Hours             float64 `json:"hours"`
	MemoryUtilization float64 `json:"memory_utilization"`
	CPUUtilization    float64 `json:"cpu_utilization"`
	// Filled is the share of the advertised memory that YARN handed out.
	Filled float64    `json:"filled"`
	Binds  Bottleneck `json:"binds"`

	// The ratios are the max_ratio at which the first resource would reach its overcommit threshold.
	MemoryRatio float64 `json:"memory_max_ratio,omitempty"`
	CPURatio    float64 `json:"cpu_max_ratio,omitempty"`
	// BalancedMemory is the RAM with which both would reach theirs together.
	BalancedMemory wire.MiB `json:"balanced_memory_mb,omitempty"`
	Advice         []string `json:"advice"`
}

const (
	// A resource binds once it could take less than this many times the work.
	nearlyUsed = 1.25
	// Nodes are full if YARN hands out this share, on average.
	nearlyFilled = 0.8
	// Machines of one model differ by what their kernels reserve.
	sizeGrain = 8 * wire.GiB
)

// machines are the totals of nodes that are alike.
type machines struct {
	class        string
	size         wire.Size
	nodes        int
	countsVCores bool
	rules        policywire.Rules
	sums         totalswire.Sums
}

// Advise says what binds each kind of machine, and what would balance it.
func Advise(nodes []totalswire.NodeTotals, p policywire.Policy) []Advice {
	var kinds []*machines
	for _, a := range nodes {
		if len(a.Days) == 0 {
			continue
		}
		class := slices.MaxFunc(a.Days, func(a, b totalswire.DayTotals) int { return a.Until.Compare(b.Until) }).Class
		size := wire.Size{Memory: (a.Physical.Memory + sizeGrain - 1) / sizeGrain, VCores: a.Physical.VCores}
		i := slices.IndexFunc(kinds, func(m *machines) bool { return m.class == class && m.size == size })
		if i < 0 {
			_, rules := policy.Classify(p, policy.Machine{Class: class, Physical: a.Physical})
			i, kinds = len(kinds), append(kinds, &machines{class: class, size: size, rules: rules})
		}
		kinds[i].add(a)
	}
	slices.SortFunc(kinds, func(a, b *machines) int {
		return cmp.Or(cmp.Compare(a.class, b.class), cmp.Compare(a.size.VCores, b.size.VCores), cmp.Compare(a.size.Memory, b.size.Memory))
	})
	advice := []Advice{}
	for _, m := range kinds {
		if m.sums.Seconds > 0 {
			advice = append(advice, m.advise())
		}
	}
	return advice
}

func (m *machines) add(a totalswire.NodeTotals) {
	m.nodes, m.countsVCores = m.nodes+1, m.countsVCores || a.CountsVCores
	for _, t := range a.Days {
		if t.Mode != policywire.Active {
			t.Added = totalswire.Gain{} // it did not happen
		}
		m.sums = m.sums.Plus(t.Sums)
	}
}

func (m *machines) advise() Advice {
	node := m.sums.Times(1 / m.sums.Seconds)
	advertised := node.Baseline.Plus(node.Added.Advertised)
	a := Advice{
		Class: m.class, Nodes: m.nodes, Hours: m.sums.Seconds / 3600 / float64(m.nodes),
		Physical:          wire.Size{Memory: wire.MiB(math.Round(node.Physical.Memory)), VCores: m.size.VCores},
		MemoryUtilization: policy.Quotient(node.Used.Memory, node.Physical.Memory), CPUUtilization: policy.Quotient(node.Used.VCores, node.Physical.VCores),
		Filled: policy.Quotient(node.Allocated.Memory, advertised.Memory),
	}
	// How many times the work each resource could take.
	memory, cpu := m.rules.Memory.Overcommit/max(0.01, a.MemoryUtilization), m.rules.CPU.Overcommit/max(0.01, a.CPUUtilization)
	vcoresFilled := m.countsVCores && node.Allocated.VCores >= nearlyFilled*advertised.VCores
	say := func(format string, args ...any) { a.Advice = append(a.Advice, fmt.Sprintf(format, args...)) }
	switch {
	case cpu < nearlyUsed && cpu <= memory:
		a.Binds = CPUBinds
		say("the cores are busy, so more memory would add little work")
	case memory < nearlyUsed:
		a.Binds = MemoryBinds
		say("the RAM is in use, so a higher ratio would add little work")
	case a.Filled >= nearlyFilled:
		a.Binds = MemoryBinds
		say("YARN has handed out the memory, while %s of the RAM and %s of the cores are idle", policy.Percent(1-a.MemoryUtilization), policy.Percent(1-a.CPUUtilization))
	case vcoresFilled:
		a.Binds = CPUBinds
		say("YARN has handed out the vcores, while %s of the cores are idle", policy.Percent(1-a.CPUUtilization))
	default:
		a.Binds = DemandBinds
		say("YARN hands out only %s of the memory; there is no more work, or queues' limits hold it back", policy.Percent(a.Filled))
		return a
	}

	more := min(memory, cpu)
	ratio := func(allocated, physical float64) float64 { return math.Ceil(20*more*allocated/physical) / 20 }
	a.MemoryRatio = ratio(node.Allocated.Memory, node.Physical.Memory)
	if m.countsVCores {
		a.CPURatio = ratio(node.Allocated.VCores, node.Physical.VCores)
	}
	if more >= nearlyUsed {
		say("overcommitting memory to %.3g times the RAM would bring the CPU to %s; memory.max_ratio is %.3g",
			a.MemoryRatio, policy.Percent(more*a.CPUUtilization), m.rules.Memory.MaxRatio)
	}
	if more >= nearlyUsed && a.CPURatio > m.rules.CPU.MaxRatio {
		say("that takes a cpu.max_ratio of %.3g, and it is %.3g", a.CPURatio, m.rules.CPU.MaxRatio)
	}
	a.BalancedMemory = wire.GiB * wire.MiB(math.Ceil(node.Physical.Memory*cpu/memory/float64(wire.GiB)))
	perCore := float64(a.BalancedMemory) / float64(wire.GiB) / node.Physical.VCores
	if cpu > memory {
		say("%v of RAM, %.1f GiB a core, with max_ratio %.3g, would bring the CPU to %s", a.BalancedMemory, perCore,
			math.Ceil(20*memory*node.Allocated.Memory/node.Physical.Memory)/20, policy.Percent(m.rules.CPU.Overcommit))
	} else {
		say("%v of RAM, %.1f GiB a core, would be enough for these cores", a.BalancedMemory, perCore)
	}
	return a
}
