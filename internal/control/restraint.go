package control

import (
	"context"
	"fmt"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
)

// Restraint returns what holds the fleet back. It needs no worker.
func (c *Client) Restraint(ctx context.Context) (fleetwire.Limits, error) {
	fleetLimits, _, err := c.lastFleet(ctx)
	return fleetLimits, err
}

// lastFleet reads the memo of the fleet workflow's latest run, which may have been terminated.
func (c *Client) lastFleet(ctx context.Context) (fleetLimits fleetwire.Limits, running bool, err error) {
	id := wire.FleetWorkflowID(c.cluster)
	described, err := c.temporal.DescribeWorkflowExecution(ctx, id, "")
	if is[*serviceerror.NotFound](err) {
		return fleetLimits, false, nil
	} else if err != nil {
		return fleetLimits, false, c.explain("describe", id, err)
	}
	info := described.GetWorkflowExecutionInfo()
	if memo := info.GetMemo().GetFields()[wire.MemoKey]; memo != nil {
		if err := converter.GetDefaultDataConverter().FromPayload(memo, &fleetLimits); err != nil {
			return fleetLimits, false, fmt.Errorf("read the memo of %s: %w", id, err)
		}
	}
	return fleetLimits, info.GetStatus() == enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING, nil
}

// successor describes a new fleet workflow that keeps the restraint of the last: to terminate one lifts no stop.
func (c *Client) successor(fleetLimits fleetwire.Limits) (client.StartWorkflowOptions, fleetwire.FleetState) {
	options := c.startOptions(wire.FleetWorkflowID(c.cluster))
	options.Memo = map[string]any{wire.MemoKey: fleetLimits}
	return options, fleetwire.FleetState{Cluster: c.cluster, Limits: fleetLimits}
}

// SteerFleet sends wire.UpdateStop or wire.UpdateResume.
func (c *Client) SteerFleet(ctx context.Context, name string, request wire.Note) (fleetwire.Limits, error) {
	starting, cancel := context.WithTimeout(ctx, acceptTimeout)
	defer cancel()
	if err := c.StartFleet(starting); err != nil {
		return fleetwire.Limits{}, err
	}
	return promptly[fleetwire.Limits](ctx, c, wire.FleetWorkflowID(c.cluster), name, request)
}

// LeaveStop stores an emergency stop with Temporal, for the workflow to find once a worker runs.
func (c *Client) LeaveStop(ctx context.Context, request wire.Note) error {
	fleetLimits, err := c.Restraint(ctx)
	if err != nil {
		return err
	}
	options, state := c.successor(fleetLimits)
	_, err = c.temporal.SignalWithStartWorkflow(ctx, options.ID, wire.SignalStop, request, options, wire.FleetWorkflow, state)
	return c.explain("signal stop to", options.ID, err)
}

// MayClose asks for leave for automatic taints to close a node. It fails with ErrOverLimit if enough are closed.
func (c *Client) MayClose(ctx context.Context, node wire.Node) error {
	_, err := update[struct{}](ctx, c, wire.FleetWorkflowID(c.cluster), wire.UpdateClosePermit, fleetwire.ClosePermit{Host: node.Host})
	return err
}

// Halt has a node's workflow take its extra capacity back. It fails with ErrOutdated if that is not due.
func (c *Client) Halt(ctx context.Context, node wire.Node, request wire.Note) error {
	_, err := update[struct{}](ctx, c, node.WorkflowID(), wire.UpdateRestoreLease, request)
	return err
}
