package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"

	"github.com/headroom-scheduler/headroom/internal/policy/totals"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
)

// Member is a node with a running workflow.
type Member struct {
	wire.Node
	nodewire.NodeMemo
}

// Members lists the cluster's nodes by host. It reads Temporal's visibility store,
// which lags by a moment, and needs no worker.
func (c *Client) Members(ctx context.Context) ([]Member, error) {
	members, err := c.listNodes(ctx, "ExecutionStatus = 'Running'")
	slices.SortStableFunc(members, func(a, b Member) int { return cmp.Compare(a.Host, b.Host) })
	// A workflow that is continuing as new can be listed twice, its newer run first.
	return slices.CompactFunc(members, func(a, b Member) bool { return a.Node == b.Node }), err
}

// Totals sums the recent tallies of the members, and of the nodes whose workflows have lately been ended.
func (c *Client) Totals(ctx context.Context, members []Member, now time.Time) (totalswire.Rows, error) {
	ended, err := c.listNodes(ctx, fmt.Sprintf("ExecutionStatus != 'ContinuedAsNew' AND CloseTime > '%s'", now.Add(-totals.DayTotalsLife).UTC().Format(time.RFC3339)))
	if err != nil {
		return nil, err
	}
	books := totals.TotalsByHost{}
	for _, m := range slices.Concat(ended, members) {
		books.Add(m.Host, m.Totals)
	}
	return books.Rows(now), nil
}

func (c *Client) listNodes(ctx context.Context, where string) (members []Member, _ error) {
	request := &workflowservice.ListWorkflowExecutionsRequest{
		PageSize: 1000,
		// wire.CheckName keeps quotes out of the cluster's name.
		Query: fmt.Sprintf("WorkflowType = '%s' AND TaskQueue = '%s' AND %s", wire.NodeWorkflow, wire.ControlQueue(c.cluster), where),
	}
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
			return members, nil
		}
	}
}
