package node

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/workflows/internal/steps"
)

// maxSkew is how far the clocks of Temporal's own servers may differ.
const maxSkew = time.Minute

func checkPolicy(ctx workflow.Context, p policywire.FleetPolicy) error {
	if flaw := p.Policy.Validate(); flaw != nil {
		return steps.Invalid("%v", flaw)
	}
	if p.AppliedAt.After(workflow.Now(ctx).Add(maxSkew)) {
		return steps.Invalid("applied_at is in the future, so no later policy could replace this one")
	}
	return nil
}

// setPolicy takes the fleet's policy, unless it has a later one.
func (n *node) setPolicy(ctx workflow.Context, p policywire.FleetPolicy) error {
	if p.AppliedAt.After(n.Policy.At()) {
		n.Policy, n.PolicyRevision = &p, p.Revision
		n.Seq++
		n.publish(ctx)
		n.nudge(ctx)
	}
	return nil
}
