// Package fleetclient is the typed client of the fleet workflow.
package fleetclient

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/serviceerror"

	"github.com/headroom-scheduler/headroom/internal/control/rpc"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
)

// Fleet talks to a cluster's fleet workflow.
type Fleet struct{ conn *rpc.Conn }

// New returns the client.
func New(conn *rpc.Conn) Fleet { return Fleet{conn} }

// answerTimeout is long enough for Temporal to give up on a dead worker, and to ask another.
const answerTimeout = 12 * time.Second

func (c Fleet) id() string { return fleetwire.WorkflowID(c.conn.Cluster) }

// StartFleet starts the fleet workflow unless it is running. The new workflow keeps the last one's limits, policy and trial.
func (c Fleet) StartFleet(ctx context.Context) error {
	limits, running, err := c.lastRun(ctx)
	if running || err != nil {
		return err
	}
	options, state := c.nextRun(limits)
	asking, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	if state.Policy, err = c.Policy(asking); state.Policy != nil {
		state.Trial, err = rpc.QueryLastRun(asking, c.conn, options.ID, fleetwire.QueryTrial, nil)
	}
	// A workflow may have been terminated because it fails every query, and the new one must start
	// even so. One that is only slow to answer still has the policy, which a start would lose.
	if err != nil && !rpc.Is[*serviceerror.QueryFailed](err) {
		return err
	}
	_, err = c.conn.Temporal.ExecuteWorkflow(ctx, options, fleetwire.Workflow, state)
	return c.conn.Explain("start", options.ID, err)
}

// Policy returns the fleet's policy, even if its workflow has been terminated, or nil if it has none.
func (c Fleet) Policy(ctx context.Context) (*policywire.FleetPolicy, error) {
	return rpc.QueryLastRun(ctx, c.conn, c.id(), fleetwire.QueryPolicy, nil)
}

// Apply makes a policy the fleet's.
func (c Fleet) Apply(ctx context.Context, request fleetwire.ApplyRequest) (policywire.FleetPolicy, error) {
	if err := c.StartFleet(ctx); err != nil {
		return policywire.FleetPolicy{}, err
	}
	return rpc.Update(ctx, c.conn, c.id(), fleetwire.UpdateApply, request)
}

// FleetHealth returns the fleet's health at the last sweep.
func (c Fleet) FleetHealth(ctx context.Context) (fleetwire.Health, error) {
	return rpc.Query(ctx, c.conn, c.id(), fleetwire.QueryHealth, nil)
}

// SetTrial has the fleet follow a rollout. It fails with rpc.ErrOutdated if the fleet has dropped the trial.
func (c Fleet) SetTrial(ctx context.Context, trial rolloutwire.Trial) error {
	if err := c.StartFleet(ctx); err != nil {
		return err
	}
	_, err := rpc.Update(ctx, c.conn, c.id(), fleetwire.UpdateTrial, trial)
	return err
}

// Trial returns the policy rollout that the fleet follows, or nil.
func (c Fleet) Trial(ctx context.Context) (*rolloutwire.Trial, error) {
	return rpc.Query(ctx, c.conn, c.id(), fleetwire.QueryTrial, nil)
}

// WorkerAnswers reports whether a worker runs for the cluster. Temporal's list of pollers
// cannot tell, since it keeps one for minutes. So this asks the workflow that every worker keeps running.
func (c Fleet) WorkerAnswers(ctx context.Context) (bool, error) {
	asking, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	id := c.id()
	_, err := c.conn.Temporal.QueryWorkflow(asking, id, "", string(fleetwire.QueryPolicy))
	if err == nil || rpc.Is[*serviceerror.QueryFailed](err) {
		return true, nil
	}
	unanswered := rpc.Is[*serviceerror.NotFound](err) || rpc.Is[*serviceerror.WorkflowNotReady](err) || rpc.Is[*serviceerror.FailedPrecondition](err) ||
		rpc.Is[*serviceerror.DeadlineExceeded](err) || errors.Is(asking.Err(), context.DeadlineExceeded)
	if !unanswered {
		return false, fmt.Errorf("query %s at %s: %w", id, c.conn.Address, err)
	}
	return false, nil
}
