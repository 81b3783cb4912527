package policy_test

import (
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

func size(memory wire.MiB, vcores int) wire.Size { return wire.Size{Memory: memory, VCores: vcores} }

// rules are stated here, so that retuning the defaults changes no expectation.
func rules() wire.Rules {
	return wire.Rules{
		Memory:      wire.Thresholds{Overcommit: 0.70, Dropoff: 0.85, ChangeRatio: 1, MaxRatio: 1.5, MinChange: 2000},
		CPU:         wire.Thresholds{Overcommit: 0.80, Dropoff: 0.95, ChangeRatio: 1, MaxRatio: 2, MinChange: 2},
		MinInterval: wire.Duration(time.Minute), FillThreshold: 0.9, Warmup: wire.Duration(100 * time.Second),
	}
}

// full is a node of 100,000 MiB and 100 cores whose memory is all allocated and 40% used.
func full() wire.Reading {
	return wire.Reading{
		Conditions: wire.Conditions{
			Physical: size(100_000, 100), Baseline: size(80_000, 100), Capacity: size(80_000, 100),
			NodeUsage: wire.Using(40_000, 30), YARNUsage: wire.Using(35_000, 28),
			Bounds: wire.Bounds{Floor: size(8000, 4)},
		},
		Containers: 20, Allocated: size(80_000, 40),
	}
}

func use(r *wire.Reading, memory wire.MiB, vcores float64) {
	r.NodeUsage, r.YARNUsage = wire.Using(memory, vcores), wire.Using(memory-5000, vcores-2)
}

func ago(d time.Duration) *wire.Duration { return new(wire.Duration(d)) }

var today = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

func forecasting(r wire.Rules) wire.Rules {
	r.Sizing, r.Forecast = wire.ByForecast, wire.ForecastRules{Overcommit: 0.80, Dropoff: 0.90, ChangeRatio: 2}
	return r
}
