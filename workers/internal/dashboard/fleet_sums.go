package dashboard

import (
	"github.com/headroom-scheduler/headroom/internal/node/roster"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// sums add up the nodes' latest readings.
type sums struct {
	// States is in the order of the rows.
	States                              []stateCount
	Tainted, Silent, Unknown, Simulated int

	// The amounts are of the Measured nodes: those that are neither silent nor without a reading.
	Measured           int
	Baseline, Capacity wire.Amount
	// Allocated is what YARN has handed out.
	Allocated wire.Amount
	// Used and physical leave a node out of a resource whose usage is unknown.
	Used, physical wire.Amount
}

type stateCount struct {
	State roster.State
	Nodes int
}

func sumUp(rows []roster.Row) (s sums) {
	places := map[roster.State]int{}
	for _, r := range rows {
		if _, ok := places[r.State]; !ok {
			places[r.State], s.States = len(s.States), append(s.States, stateCount{State: r.State})
		}
		s.States[places[r.State]].Nodes++
		if simulated(r) {
			s.Simulated++
		}
		if tainted(r) {
			s.Tainted++
		}
		if r.State == roster.Unknown {
			s.Unknown++
		}
		if r.State == roster.Silent {
			s.Silent++
		} else if r.Baseline.Memory > 0 {
			s.measure(r)
		}
	}
	return s
}

// tainted is also true of a node whose state says something else, such as that it is paused.
func tainted(r roster.Row) bool { return len(r.Taints) > 0 || r.State == roster.Tainted }

func (s *sums) measure(r roster.Row) {
	s.Measured++
	s.Baseline, s.Capacity = s.Baseline.Plus(r.Baseline.Amount()), s.Capacity.Plus(r.Capacity.Amount())
	s.Allocated, s.Used = s.Allocated.Plus(r.Allocated.Amount()), s.Used.Plus(r.Usage.Amount())
	if r.Usage.Memory != nil {
		s.physical.Memory += float64(r.Physical.Memory)
	}
	if r.Usage.VCores != nil {
		s.physical.VCores += float64(r.Physical.VCores)
	}
}

// Gained is the memory that YARN is told of beyond the baseline.
func (s sums) Gained() float64 { return s.Capacity.Memory - s.Baseline.Memory }

// GainedShare is that, over the baseline.
func (s sums) GainedShare() *float64 { return share(s.Gained(), s.Baseline.Memory) }

// Memory is its usage over its physical size.
func (s sums) Memory() *float64 { return share(s.Used.Memory, s.physical.Memory) }

// CPU is the same of the cores.
func (s sums) CPU() *float64 { return share(s.Used.VCores, s.physical.VCores) }

// Gauge draws the fleet's memory.
func (s sums) Gauge() gauge {
	return gaugeOf(s.Used.Memory, s.Allocated.Memory, s.Capacity.Memory, s.Baseline.Memory, 0)
}

// gauge is the lengths of bars that lie on one another, and the place of the baseline's tick.
type gauge struct{ Used, Allocated, Capacity, Baseline string }

// gaugeOf fills the track with the largest amount, or with scale if that is more.
func gaugeOf(used, allocated, capacity, baseline, scale float64) gauge {
	whole := 1.01 * max(used, allocated, capacity, baseline, scale) // a tick at the very end would be cut in half
	return gauge{length(used, whole), length(allocated, whole), length(capacity, whole), length(baseline, whole)}
}
