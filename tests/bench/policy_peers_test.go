package bench

import (
	"math"
	"time"

	"github.com/headroom-scheduler/headroom/internal/backtest"
	"github.com/headroom-scheduler/headroom/internal/policy/capacity"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

// These are our implementations of two peers' formulas, with the constants that each publishes.
// Neither was built for YARN. Both get Headroom's cap, delays, eviction and guard.

var katalyst = backtest.Custom("katalyst (ours)", func() backtest.Sizer {
	const target, estimatedLoad = 0.8, 0.8
	return paced(10*time.Second, func(r capacitywire.Reading) float64 {
		physical, used, requested := float64(r.Physical.Memory), float64(*r.NodeUsage.Memory), float64(r.Allocated.Memory)
		load := max(min(used/max(1, requested), 1), estimatedLoad)
		return max(1, ((physical*target-used)/load+requested)/physical)
	})
})

// nSigma sizes a node so that its predicted peak would just fill it.
var nSigma = backtest.Custom("n-sigma (ours)", func() backtest.Sizer {
	const n, history = 5, 24
	var loads []float64
	return paced(5*time.Minute, func(r capacitywire.Reading) float64 {
		loads = append(loads[max(0, len(loads)+1-history):], float64(*r.NodeUsage.Memory)/float64(max(1, r.Allocated.Memory)))
		if len(loads) < history {
			return 1
		}
		var mean, square float64
		for _, load := range loads {
			mean, square = mean+load/history, square+load*load/history
		}
		return 1 / min(1, mean+n*math.Sqrt(max(0, square-mean*mean)))
	})
})

// paced asks for a ratio to the physical memory at an interval, and keeps the node at it.
func paced(interval time.Duration, ratioFor func(capacitywire.Reading) float64) backtest.Sizer {
	var elapsed time.Duration
	var ratio float64
	return func(r capacitywire.Reading, rules policywire.Rules) wire.Size {
		if elapsed%interval == 0 {
			ratio = min(ratioFor(r), rules.Memory.MaxRatio)
		}
		elapsed += backtest.ReadingInterval
		return wire.Size{Memory: wire.MiB(ratio * float64(r.Physical.Memory)), VCores: r.Capacity.VCores}.Min(capacity.Bounds(r.Conditions, rules).Cap)
	}
}
