package control

import (
	"context"
	"errors"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
)

const queryAttempts = 3

// query asks a running workflow. Temporal would answer for a closed one too.
func query[Result any](ctx context.Context, c *Client, id, name string, args ...any) (result Result, err error) {
	var response *client.QueryWorkflowWithOptionsResponse
	// Temporal picks the current run before it looks at its status, and that run may continue as new in between.
	for range queryAttempts {
		response, err = c.temporal.QueryWorkflowWithOptions(ctx, &client.QueryWorkflowWithOptionsRequest{
			WorkflowID: id, QueryType: name, Args: args,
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
	return result, c.explain("query "+name+" of", id, err)
}

// lastWord asks a workflow's last run, even one that has been terminated. Without any, it returns the state given.
func lastWord[State any](ctx context.Context, c *Client, id, name string, state State) (State, error) {
	answer, err := c.temporal.QueryWorkflow(ctx, id, "", name)
	switch {
	case is[*serviceerror.NotFound](err), is[*serviceerror.WorkflowNotReady](err) && c.ended(ctx, id):
		return state, nil
	case err == nil && answer.HasValue():
		err = answer.Get(&state)
	}
	return state, c.explain("query", id, err)
}

// ended reports whether a workflow is known not to run.
func (c *Client) ended(ctx context.Context, id string) bool {
	described, err := c.temporal.DescribeWorkflowExecution(ctx, id, "")
	return err == nil && described.GetWorkflowExecutionInfo().GetCloseTime() != nil
}
