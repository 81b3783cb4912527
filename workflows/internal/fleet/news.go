package fleet

import (
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
)

// passOn tells the agents what a sweep has found out about each other's nodes.
func (f *fleet) passOn(ctx workflow.Context, swept fleetwire.SweepResult) {
	r := &f.Limits
	if r.FloorHolders.Equal(swept.Holders) && !swept.LoweredAt.After(r.LoweredAt) ||
		workflow.GetVersion(ctx, "holders and lowering", workflow.DefaultVersion, 1) == workflow.DefaultVersion {
		return
	}
	if r.FloorHolders = swept.Holders; swept.LoweredAt.After(r.LoweredAt) {
		r.LoweredAt = swept.LoweredAt
	}
	f.announce(ctx)
}
