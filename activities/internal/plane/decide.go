package plane

import (
	"context"
	"errors"
	"time"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/control"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

const (
	// maxResizeWait is how long a resize waits for its turn before it is left to the agent's next report.
	maxResizeWait = 500 * time.Millisecond
	leaveTimeout  = 2 * time.Second
)

// Decide asks the policy, within the fleet's limits. It is an activity so that its
// answer is recorded, and a later policy never changes what a replay does.
func (p *Plane) Decide(ctx context.Context, c wire.DecideInput) (wire.DecideResult, error) {
	var known bool
	c.FleetLimits, known = p.fleetLimits(ctx)
	c.Unanswered.FleetLimits = !known
	decided := policy.Decide3(c)
	if decided.ClosedByTaint && !c.State.ClosedByTaint {
		if err := p.mayClose(ctx, c.State.Node); err != nil {
			c.FleetLimits.MaxClosedReached = errors.Is(err, control.ErrOverLimit)
			c.Unanswered.ClosePermit = !c.FleetLimits.MaxClosedReached
			decided = policy.Decide3(c)
		}
	}
	if decided.Resize && !policy.Urgent(decided.Explanation) && !p.awaitTurn() {
		decided = policy.Postpone(decided)
	}
	if known {
		decided.FleetLimits = &c.FleetLimits
	}
	decided.Event.TraceID = audit.TraceID(ctx)
	return decided, nil
}

func (p *Plane) mayClose(ctx context.Context, node wire.Node) error {
	ctx, cancel := context.WithTimeout(ctx, leaveTimeout)
	defer cancel()
	err := p.Fleet.MayClose(ctx, node)
	if err != nil && !errors.Is(err, control.ErrOverLimit) {
		p.Log.Warn("cannot ask whether a tainted node may be closed; it is held to its baseline, and will ask again", "host", node.Host, "error", err)
	}
	return err
}

// awaitTurn waits for the rate limit, unless that would take too long.
func (p *Plane) awaitTurn() bool {
	turn := p.settings.Load().resizes.Reserve()
	if turn.Delay() > maxResizeWait {
		turn.Cancel()
		return false
	}
	time.Sleep(turn.Delay())
	return true
}
