package fleet

import (
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
)

// loweringEffect is how long after a lowering YARN's preemptions are put down to it. A queue's guarantee is a share
// of all nodes together, so the victim can be anywhere, and the monitor takes only a part of the excess in each round.
const loweringEffect = 10 * time.Minute

// LastLowered is the last minute in which Headroom lowered any of the nodes. A node whose clock is ahead counts as of now.
func LastLowered(nodes []nodewire.NodeMemo, now time.Time) (last time.Time) {
	for _, n := range nodes {
		if n.LoweredAt.After(last) {
			last = n.LoweredAt
		}
	}
	if last.After(now) {
		return now.Truncate(time.Minute)
	}
	return last
}

// LoweredBefore returns when Headroom lowered capacity, if a preemption at some time counts as its doing.
func LoweredBefore(r fleetwire.Limits, preempted time.Time) (lowered time.Time, ours bool) {
	// An emergency stop can write to YARN past the nodes' workflows.
	if lowered = r.LoweredAt; r.Stop != nil && r.Stop.Since.After(lowered) {
		lowered = r.Stop.Since
	}
	return lowered, preempted.Sub(lowered) < loweringEffect+time.Minute // LoweredAt is rounded down
}
