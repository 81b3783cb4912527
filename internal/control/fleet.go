package control

import (
	"context"
	"errors"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

const inheritTimeout = 3 * time.Second

// StartFleet starts the fleet workflow unless it is running, with what the last one had.
func (c *Client) StartFleet(ctx context.Context) error {
	restraint, running, err := c.lastFleet(ctx)
	if running || err != nil {
		return err
	}
	options, state := c.successor(restraint)
	// A workflow may have been terminated because it cannot answer. The new one must start even so.
	asking, cancel := context.WithTimeout(ctx, inheritTimeout)
	defer cancel()
	if state.Policy, _ = lastWord[*wire.FleetPolicy](asking, c, options.ID, wire.QueryPolicy, nil); state.Policy != nil {
		state.Trial, _ = lastWord[*wire.Trial](asking, c, options.ID, wire.QueryTrial, nil)
	}
	_, err = c.temporal.ExecuteWorkflow(ctx, options, wire.FleetWorkflow, state)
	return c.explain("start", options.ID, err)
}

// Policy returns the fleet's policy, or nil if it has none.
func (c *Client) Policy(ctx context.Context) (*wire.FleetPolicy, error) {
	policy, err := query[*wire.FleetPolicy](ctx, c, wire.FleetWorkflowID(c.cluster), wire.QueryPolicy)
	if errors.Is(err, ErrNotRunning) {
		return nil, nil
	}
	return policy, err
}

// Apply makes a policy the fleet's.
func (c *Client) Apply(ctx context.Context, application wire.Application) (wire.FleetPolicy, error) {
	if err := c.StartFleet(ctx); err != nil {
		return wire.FleetPolicy{}, err
	}
	return update[wire.FleetPolicy](ctx, c, wire.FleetWorkflowID(c.cluster), wire.UpdateApply, application)
}

// Vitals returns those of the last sweep.
func (c *Client) Vitals(ctx context.Context) (wire.Vitals, error) {
	return query[wire.Vitals](ctx, c, wire.FleetWorkflowID(c.cluster), wire.QueryVitals)
}
