package fleetclient

import (
	"context"
	"fmt"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/headroom-scheduler/headroom/internal/control/rpc"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
)

// FleetLimits returns what holds the fleet back. It needs no worker.
func (c Fleet) FleetLimits(ctx context.Context) (fleetwire.Limits, error) {
	limits, _, err := c.lastRun(ctx)
	return limits, err
}

// lastRun reads the memo of the fleet workflow's latest run, which may have been terminated.
func (c Fleet) lastRun(ctx context.Context) (limits fleetwire.Limits, running bool, err error) {
	id := c.id()
	described, err := c.conn.Temporal.DescribeWorkflowExecution(ctx, id, "")
	if rpc.Is[*serviceerror.NotFound](err) {
		return limits, false, nil
	} else if err != nil {
		return limits, false, c.conn.Explain("describe", id, err)
	}
	info := described.GetWorkflowExecutionInfo()
	if memo := info.GetMemo().GetFields()[wire.MemoKey]; memo != nil {
		if err := converter.GetDefaultDataConverter().FromPayload(memo, &limits); err != nil {
			return limits, false, fmt.Errorf("read the memo of %s: %w", id, err)
		}
	}
	return limits, info.GetStatus() == enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING, nil
}

// nextRun describes a new fleet workflow that keeps the limits of the last one, so that terminating the workflow does not lift a stop.
func (c Fleet) nextRun(limits fleetwire.Limits) (client.StartWorkflowOptions, fleetwire.FleetState) {
	options := c.conn.StartOptions(c.id())
	options.Memo = map[string]any{wire.MemoKey: limits}
	return options, fleetwire.FleetState{Cluster: c.conn.Cluster, Limits: limits}
}

// UpdateFleet sets or lifts the emergency stop.
func (c Fleet) UpdateFleet(ctx context.Context, update wire.Update[wire.Note, fleetwire.Limits], note wire.Note) (fleetwire.Limits, error) {
	starting, cancel := context.WithTimeout(ctx, rpc.AcceptTimeout)
	defer cancel()
	if err := c.StartFleet(starting); err != nil {
		return fleetwire.Limits{}, err
	}
	return rpc.UpdateFailFast(ctx, c.conn, c.id(), update, note)
}

// SignalStop stores an emergency stop with Temporal, for the workflow to find once a worker runs.
func (c Fleet) SignalStop(ctx context.Context, note wire.Note) error {
	limits, err := c.FleetLimits(ctx)
	if err != nil {
		return err
	}
	options, state := c.nextRun(limits)
	_, err = c.conn.Temporal.SignalWithStartWorkflow(ctx, options.ID, fleetwire.SignalStop, note, options, fleetwire.Workflow, state)
	return c.conn.Explain("signal stop to", options.ID, err)
}

// RequestClosePermit asks for permission for automatic taints to close a node. It fails with rpc.ErrOverLimit if enough are closed.
func (c Fleet) RequestClosePermit(ctx context.Context, node wire.Node) error {
	_, err := rpc.Update(ctx, c.conn, c.id(), fleetwire.UpdateClosePermit, fleetwire.ClosePermit{Host: node.Host})
	return err
}
