package node

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/workflows/internal/flow"
)

// maxSkew is how far the clocks of Temporal's own servers may differ.
const maxSkew = time.Minute

func checkPolicy(ctx workflow.Context, p policywire.FleetPolicy) error {
	if err := p.Policy.Validate(); err != nil {
		return flow.Invalid("%v", err)
	}
	if p.AppliedAt.After(workflow.Now(ctx).Add(maxSkew)) {
		return flow.Invalid("applied_at is in the future, so no later policy could replace this one")
	}
	return nil
}

// setPolicy takes the fleet's policy, unless the node has a later one.
func (n *node) setPolicy(ctx workflow.Context, p policywire.FleetPolicy) (wire.None, error) {
	if p.AppliedAt.After(n.Policy.At()) {
		n.Policy, n.PolicyRevision = &p, p.Revision
		n.Seq++
		n.updateMemo(ctx)
		n.wakeAgent(ctx)
	}
	return nil, nil
}
