package capacity

import (
	"slices"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
)

// Measure returns one second of a node's sums, and false if it is out of service or cannot be measured.
func Measure(r capacitywire.Reading, mode policywire.Mode, rules policywire.Rules) (totalswire.Sums, bool) {
	memory, cpu := resources(r, rules)
	if !r.InService() || r.Drained() || memory.unknown() || cpu.unknown() {
		return totalswire.Sums{}, false
	}
	sums := totalswire.Sums{
		Seconds: 1, Physical: r.Physical.Amount(), Baseline: r.Baseline.Amount(), Allocated: r.Allocated.Amount(),
		Used: wire.Amount{Memory: memory.node, VCores: cpu.node},
	}
	binding := []resource{memory}
	if r.CountsVCores {
		binding = append(binding, cpu)
	}

	var share float64
	if mode == policywire.Active {
		share = addedShare(binding, rules)
		sums.Added.Advertised = r.Capacity.Amount().Minus(sums.Baseline)
	} else if len(r.Taints) == 0 && !r.Paused {
		share = wouldBeShare(binding, memory, cpu, rules)
		sums.Added.Advertised = wire.Amount{Memory: memory.needs(share), VCores: cpu.needs(share)}
	}
	// What was turned away could have used no more than was idle.
	used, idle := r.YARNUsage.Amount().Times(share), sums.Physical.Minus(sums.Used)
	sums.Added.Allocated = sums.Allocated.Times(share)
	sums.Added.Used = wire.Amount{Memory: max(used.Memory, min(0, -idle.Memory)), VCores: max(used.VCores, min(0, -idle.VCores))}
	return sums, true
}

// addedShare is the share of a node's work that would not have fitted in its baseline. A node that is
// full while it is held under its baseline is taken to have turned the rest away, and has a negative share.
func addedShare(binding []resource, rules policywire.Rules) float64 {
	fullest, withheld := 0.0, false
	for _, r := range binding {
		fullest = max(fullest, r.allocated/r.baseline)
		withheld = withheld || r.capacity < r.baseline && r.filled(rules.FillThreshold)
	}
	if fullest == 0 || fullest < 1 && !withheld {
		return 0
	}
	return 1 - 1/fullest
}

// wouldBeShare is how much more of the same work a full node could run, before a threshold or a cap stopped it.
func wouldBeShare(binding []resource, memory, cpu resource, rules policywire.Rules) float64 {
	if memory.allocated == 0 || !slices.ContainsFunc(binding, func(r resource) bool { return r.filled(rules.FillThreshold) }) {
		return 0
	}
	share := min(memory.room()/max(1, memory.yarn), cpu.room()/max(0.01, cpu.yarn))
	for _, r := range binding {
		share = min(share, (r.ceiling-max(r.baseline, r.allocated))/max(1, r.allocated))
	}
	return max(0, share)
}

// needs is the capacity beyond the baseline that a share more work would take.
func (r resource) needs(share float64) float64 {
	if share == 0 {
		return 0
	}
	return max(0, min(r.ceiling, r.allocated*(1+share))-r.baseline)
}
