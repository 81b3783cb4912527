package policy

import (
	"math"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Reading reduces a snapshot to its totals.
func (s Snapshot) Reading(rules wire.Rules) wire.Reading {
	r := wire.Reading{Conditions: s.Conditions, Containers: len(s.Containers)}
	r.PreemptionFloor = s.preemptionFloor()
	if rules.Sizing == wire.ByForecast {
		r.Forecast = Memory(s.Containers, rules.Warmup.Std())
	}
	var memory, vcores float64
	for _, c := range s.Containers {
		r.Allocated, r.Largest = r.Allocated.Plus(c.Request), r.Largest.Max(c.Request)
		youth := c.warmupLeft(rules.Warmup.Std())
		if c.Usage.Memory == nil {
			r.YARNUsage.Memory = nil
		} else {
			memory += c.warming(rules.Warmup.Std())
		}
		if c.Usage.VCores == nil {
			r.YARNUsage.VCores = nil
		} else {
			vcores += youth * max(0, float64(c.Request.VCores)-*c.Usage.VCores)
		}
	}

	listed := r.Allocated
	r.Allocated = listed.Max(s.Granted)
	r.ExpectedMemory = wire.MiB(math.Ceil(memory)) + r.Allocated.Memory - listed.Memory
	r.ExpectedVCores = vcores + float64(r.Allocated.VCores-listed.VCores)
	return r
}
