// Package policy makes every decision, as pure functions of values: no I/O, no
// clock, no Temporal. The live system and `headroom explain` run the same code.
package policy

import (
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Default is the policy of a node that was given none.
//
// A change ratio of 1 adds only as much capacity as would bring the node to its
// threshold if the new containers used all that they ask for.
func Default() wire.Policy {
	return wire.Policy{
		Mode: wire.Shadow,
		Rules: wire.Rules{
			Memory:        wire.Thresholds{Overcommit: 0.70, Dropoff: 0.85, ChangeRatio: 1, MaxRatio: 1.5, MinChangeShare: 0.02},
			CPU:           wire.Thresholds{Overcommit: 0.80, Dropoff: 0.95, ChangeRatio: 1, MaxRatio: 2, MinChangeShare: 0.02},
			MinInterval:   wire.Duration(time.Minute),
			FillThreshold: 0.90,
			Warmup:        wire.Duration(2 * time.Minute),
		},
	}
}
