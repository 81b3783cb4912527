package node

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
)

// loweredAt is the minute in which Headroom last lowered the node's memory under its baseline or what it ran,
// as far as its history goes back.
// A finer time would change the memo with each step down.
func (n *node) loweredAt(ctx workflow.Context) (at time.Time) {
	var baseline wire.MiB
	if n.Last != nil {
		baseline = n.Last.Inputs.Baseline.Memory
	}
	for _, e := range n.History {
		// One that failed may yet have landed.
		if sent := e.Result == eventwire.Done || e.Result == eventwire.Failed; sent && 0 < e.To.Memory && e.To.Memory < min(e.From.Memory, max(e.Allocated, baseline)) && e.Time.After(at) {
			at = e.Time
		}
	}
	if at.IsZero() || workflow.GetVersion(ctx, "publish lowering", workflow.DefaultVersion, 1) == workflow.DefaultVersion {
		return time.Time{}
	}
	return at.Truncate(time.Minute)
}
