package control

import (
	"context"
	"errors"
	"fmt"
	"time"

	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// answerTimeout is long enough for Temporal to give up on a dead worker, and to ask another.
const answerTimeout = 12 * time.Second

// Run is one run of one of the cluster's workflows.
type Run struct {
	Type, WorkflowID, RunID string
	Running                 bool
}

// Runs lists all that a new workflow or a report could draw on: every run, but for those that continued as new.
// Each page may take up to timeout.
func (c *Client) Runs(ctx context.Context, timeout time.Duration) (runs []Run, _ error) {
	request := &workflowservice.ListWorkflowExecutionsRequest{
		PageSize: 1000,
		Query:    fmt.Sprintf("TaskQueue = '%s' AND ExecutionStatus != 'ContinuedAsNew'", wire.ControlQueue(c.cluster)),
	}
	for {
		listing, cancel := context.WithTimeout(ctx, timeout)
		page, err := c.temporal.ListWorkflow(listing, request)
		cancel()
		if err != nil {
			return nil, fmt.Errorf("list the workflows of %s at %s: %w", c.cluster, c.address, err)
		}
		for _, info := range page.GetExecutions() {
			runs = append(runs, Run{
				Type: info.GetType().GetName(), WorkflowID: info.GetExecution().GetWorkflowId(), RunID: info.GetExecution().GetRunId(),
				Running: info.GetStatus() == enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING,
			})
		}
		if request.NextPageToken = page.GetNextPageToken(); len(request.NextPageToken) == 0 {
			return runs, nil
		}
	}
}

// Delete has Temporal end a run and delete it, in the background. One that was only terminated would hand its state on.
func (n Namespace) Delete(ctx context.Context, run Run) error {
	_, err := n.service().DeleteWorkflowExecution(ctx, &workflowservice.DeleteWorkflowExecutionRequest{
		Namespace: n.Name, WorkflowExecution: &commonpb.WorkflowExecution{WorkflowId: run.WorkflowID, RunId: run.RunID},
	})
	if is[*serviceerror.NotFound](err) {
		return nil
	}
	return n.explain("delete "+run.WorkflowID+" from", err)
}

// WorkerAnswers reports whether a worker runs for the cluster. Temporal's list of pollers
// cannot tell, since it keeps one for minutes. So this asks the workflow that every worker keeps running.
func (c *Client) WorkerAnswers(ctx context.Context) (bool, error) {
	asking, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	id := wire.FleetWorkflowID(c.cluster)
	_, err := c.temporal.QueryWorkflow(asking, id, "", wire.QueryPolicy)
	if err == nil || is[*serviceerror.QueryFailed](err) {
		return true, nil
	}
	unanswered := is[*serviceerror.NotFound](err) || is[*serviceerror.WorkflowNotReady](err) || is[*serviceerror.FailedPrecondition](err) ||
		is[*serviceerror.DeadlineExceeded](err) || errors.Is(asking.Err(), context.DeadlineExceeded)
	if !unanswered {
		return false, fmt.Errorf("query %s at %s: %w", id, c.address, err)
	}
	return false, nil
}
