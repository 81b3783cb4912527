package rpc

import (
	"context"
	"errors"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

const queryAttempts = 3

// Query asks a running workflow, and fails with ErrNotRunning for one that has ended.
func Query[Input, Result any](ctx context.Context, c *Conn, id string, query wire.Query[Input, Result], input Input) (result Result, err error) {
	var response *client.QueryWorkflowWithOptionsResponse
	// Temporal picks the current run before it looks at its status, and that run may continue as new in between.
	for range queryAttempts {
		response, err = c.Temporal.QueryWorkflowWithOptions(ctx, &client.QueryWorkflowWithOptionsRequest{
			WorkflowID: id, QueryType: string(query), Args: []any{input},
			QueryRejectCondition: enumspb.QUERY_REJECT_CONDITION_NOT_OPEN,
		})
		if err != nil || response.QueryRejected.GetStatus() != enumspb.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW {
			break
		}
	}
	switch {
	case err != nil:
	case response.QueryRejected.GetStatus() == enumspb.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW:
		err = errors.New("each run that was asked had just made way for the next")
	case response.QueryRejected != nil:
		err = ErrNotRunning
	case response.QueryResult.HasValue():
		err = response.QueryResult.Get(&result)
	}
	return result, c.Explain("query "+string(query)+" of", id, err)
}

// QueryLastRun asks a workflow's last run, even one that has been terminated. If there is no run, it returns state.
func QueryLastRun[State any](ctx context.Context, c *Conn, id string, query wire.Query[wire.None, State], state State) (State, error) {
	answer, err := c.Temporal.QueryWorkflow(ctx, id, "", string(query))
	switch {
	case Is[*serviceerror.NotFound](err), Is[*serviceerror.WorkflowNotReady](err) && c.ended(ctx, id):
		return state, nil
	case err == nil && answer.HasValue():
		err = answer.Get(&state)
	}
	return state, c.Explain("query", id, err)
}

// ended reports whether a workflow is known not to run.
func (c *Conn) ended(ctx context.Context, id string) bool {
	described, err := c.Temporal.DescribeWorkflowExecution(ctx, id, "")
	return err == nil && described.GetWorkflowExecutionInfo().GetCloseTime() != nil
}
