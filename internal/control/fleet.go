package control

import (
	"context"

	"go.temporal.io/api/serviceerror"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
)

// StartFleet starts the fleet workflow unless it is running, with what the last one had.
func (c *Client) StartFleet(ctx context.Context) error {
	fleetLimits, running, err := c.lastFleet(ctx)
	if running || err != nil {
		return err
	}
	options, state := c.successor(fleetLimits)
	asking, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	if state.Policy, err = c.Policy(asking); state.Policy != nil {
		state.Trial, err = lastWord[*rolloutwire.Trial](asking, c, options.ID, wire.QueryTrial, nil)
	}
	// A workflow may have been terminated because it fails every query, and the new one must start
	// even so. One that is only slow to answer still has the policy, which a start would lose.
	if err != nil && !is[*serviceerror.QueryFailed](err) {
		return err
	}
	_, err = c.temporal.ExecuteWorkflow(ctx, options, wire.FleetWorkflow, state)
	return c.explain("start", options.ID, err)
}

// Policy returns the fleet's policy, even if its workflow has been terminated, or nil if it has none.
func (c *Client) Policy(ctx context.Context) (*policywire.FleetPolicy, error) {
	return lastWord[*policywire.FleetPolicy](ctx, c, wire.FleetWorkflowID(c.cluster), wire.QueryPolicy, nil)
}

// Apply makes a policy the fleet's.
func (c *Client) Apply(ctx context.Context, application fleetwire.ApplyRequest) (policywire.FleetPolicy, error) {
	if err := c.StartFleet(ctx); err != nil {
		return policywire.FleetPolicy{}, err
	}
	return update[policywire.FleetPolicy](ctx, c, wire.FleetWorkflowID(c.cluster), wire.UpdateApply, application)
}

// Vitals returns those of the last sweep.
func (c *Client) Vitals(ctx context.Context) (fleetwire.Health, error) {
	return query[fleetwire.Health](ctx, c, wire.FleetWorkflowID(c.cluster), wire.QueryHealth)
}
