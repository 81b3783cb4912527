package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// StartFleet starts the fleet workflow unless it is running.
func (c *Client) StartFleet(ctx context.Context) error {
	return start(ctx, c, wire.FleetWorkflowID(c.cluster), wire.FleetWorkflow, wire.FleetState{Cluster: c.cluster})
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

// Member is a node with a running workflow.
type Member struct {
	wire.Node
	wire.NodeMemo
}

// Members lists the cluster's nodes by host. It reads Temporal's visibility store,
// which lags by a moment, and needs no worker.
func (c *Client) Members(ctx context.Context) ([]Member, error) {
	request := &workflowservice.ListWorkflowExecutionsRequest{
		PageSize: 1000,
		// wire.CheckName keeps quotes out of the cluster's name.
		Query: fmt.Sprintf("WorkflowType = '%s' AND TaskQueue = '%s' AND ExecutionStatus = 'Running'",
			wire.NodeWorkflow, wire.ControlQueue(c.cluster)),
	}
	var members []Member
	for {
		page, err := c.temporal.ListWorkflow(ctx, request)
		if err != nil {
			return nil, c.explain("list the nodes of", c.cluster, err)
		}
		for _, execution := range page.GetExecutions() {
			node, ok := wire.NodeOf(execution.GetExecution().GetWorkflowId())
			if !ok {
				continue
			}
			member := Member{Node: node}
			memo := execution.GetMemo().GetFields()[wire.MemoKey]
			if memo == nil || converter.GetDefaultDataConverter().FromPayload(memo, &member.NodeMemo) != nil {
				// Unknown is not harmless. The workflow itself knows better.
				member.Leased = true
			}
			members = append(members, member)
		}
		if request.NextPageToken = page.GetNextPageToken(); len(request.NextPageToken) == 0 {
			break
		}
	}
	slices.SortStableFunc(members, func(a, b Member) int { return cmp.Compare(a.Host, b.Host) })
	// A workflow that is continuing as new can be listed twice, its newer run first.
	return slices.CompactFunc(members, func(a, b Member) bool { return a.Node == b.Node }), nil
}
