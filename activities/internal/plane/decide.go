package plane

import (
	"context"
	"errors"
	"time"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/control/rpc"
	"github.com/headroom-scheduler/headroom/internal/policy/reconcile"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
)

const (
	// maxResizeWait is how long a resize waits for its turn before it is left to the agent's next report.
	maxResizeWait = 500 * time.Millisecond
	leaveTimeout  = 2 * time.Second
)

// Decide asks the policy, within the fleet's limits. It is an activity so that its
// answer is recorded, and a later policy never changes what a replay does.
func (p *Plane) Decide(ctx context.Context, c nodewire.DecideInput) (nodewire.DecideResult, error) {
	var known bool
	c.FleetLimits, known = p.fleetLimits(ctx)
	c.Unanswered.FleetLimits = !known
	decided := reconcile.Decide(c)
	if decided.ClosedByTaint && !c.State.ClosedByTaint {
		if err := p.mayClose(ctx, c.State.Node); err != nil {
			c.FleetLimits.MaxClosedReached = errors.Is(err, rpc.ErrOverLimit)
			c.Unanswered.ClosePermit = !c.FleetLimits.MaxClosedReached
			decided = reconcile.Decide(c)
		}
	}
	if decided.Resize && !reconcile.Urgent(decided.Explanation) && !p.awaitTurn() {
		decided = reconcile.Postpone(decided)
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
	err := p.Fleet.RequestClosePermit(ctx, node)
	if err != nil && !errors.Is(err, rpc.ErrOverLimit) {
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
