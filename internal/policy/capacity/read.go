package capacity

import (
	"math"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/policy/forecast"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

// Read reduces a snapshot to its totals.
func Read(s policy.Snapshot, rules policywire.Rules) capacitywire.Reading {
	r := capacitywire.Reading{Conditions: s.Conditions, Containers: len(s.Containers)}
	r.PreemptionFloor = floorOf(s)
	if rules.Sizing == policywire.ByForecast {
		r.Forecast = forecast.Memory(s.Containers, rules.Warmup.Std())
	}
	var memory, vcores float64
	for _, c := range s.Containers {
		r.Allocated, r.Largest = r.Allocated.Plus(c.Request), r.Largest.Max(c.Request)
		youth := c.WarmupLeft(rules.Warmup.Std())
		if c.Usage.Memory == nil {
			r.YARNUsage.Memory = nil
		} else {
			memory += c.ExpectedGrowth(rules.Warmup.Std())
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
