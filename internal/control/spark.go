package control

import (
	"context"
	"fmt"

	enumspb "go.temporal.io/api/enums/v1"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
)

// Treat starts a run's workflow, and returns the run's treatment.
func (c *Client) Treat(ctx context.Context, s sparkwire.Submission) (sparkwire.Treatment, error) {
	id := s.WorkflowID()
	handle, err := c.temporal.UpdateWithStartWorkflow(ctx, client.UpdateWithStartWorkflowOptions{
		StartWorkflowOperation: c.temporal.NewWithStartWorkflowOperation(c.startOptions(id), wire.SparkRunWorkflow,
			sparkwire.SparkRun{Version: wire.StateVersion, Submission: s}),
		UpdateOptions: client.UpdateWorkflowOptions{UpdateName: wire.UpdateTreat, WaitForStage: client.WorkflowUpdateStageCompleted},
	})
	if err != nil {
		return sparkwire.Treatment{}, c.explain("start", id, err)
	}
	return outcome[sparkwire.Treatment](ctx, c, wire.UpdateTreat, handle)
}

// Alive renews the lease of a run's submitter.
func (c *Client) Alive(ctx context.Context, s sparkwire.Submission) error {
	err := c.temporal.SignalWorkflow(ctx, s.WorkflowID(), "", wire.SignalAlive, nil)
	return c.explain("renew the lease of", s.WorkflowID(), err)
}

// Attempt reports an attempt, and returns its verdict. Reporting it again gives the same one.
func (c *Client) Attempt(ctx context.Context, s sparkwire.Submission, a sparkwire.Attempt) (sparkwire.RerunDecision, error) {
	return update[sparkwire.RerunDecision](ctx, c, s.WorkflowID(), wire.UpdateAttempt, a)
}

// Leave closes a run with its last attempt, which is zero if none was watched. It needs no worker.
func (c *Client) Leave(ctx context.Context, s sparkwire.Submission, last sparkwire.Attempt) error {
	err := c.temporal.SignalWorkflow(ctx, s.WorkflowID(), "", wire.SignalLeave, last)
	return c.explain("leave", s.WorkflowID(), err)
}

// SparkRuns returns the latest runs of a job or, without one, of all jobs, open ones first.
// It leaves out a run that was terminated or cancelled, which has no result.
func (c *Client) SparkRuns(ctx context.Context, job string, limit int32) ([]sparkwire.SparkRun, error) {
	prefix := wire.SparkRunsPrefix(c.cluster, job)
	listed, err := c.temporal.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{
		PageSize: limit,
		Query: fmt.Sprintf("WorkflowType = '%s' AND WorkflowId STARTS_WITH '%s' AND ExecutionStatus IN ('Running', 'Completed')",
			wire.SparkRunWorkflow, prefix),
	})
	if err != nil {
		return nil, c.explain("list", prefix+"*", err)
	}
	runs := make([]sparkwire.SparkRun, len(listed.GetExecutions()))
	for i, info := range listed.GetExecutions() {
		if err := c.sparkRun(ctx, info, &runs[i]); err != nil {
			return nil, c.explain("read", info.GetExecution().GetWorkflowId(), err)
		}
	}
	return runs, nil
}

// sparkRun needs a worker only for a run that is open.
func (c *Client) sparkRun(ctx context.Context, info *workflowpb.WorkflowExecutionInfo, run *sparkwire.SparkRun) error {
	id := info.GetExecution().GetWorkflowId()
	if info.GetStatus() == enumspb.WORKFLOW_EXECUTION_STATUS_COMPLETED {
		return c.temporal.GetWorkflow(ctx, id, info.GetExecution().GetRunId()).Get(ctx, run)
	}
	answer, err := c.temporal.QueryWorkflow(ctx, id, "", wire.QueryRun)
	if err != nil {
		return err
	}
	return answer.Get(run)
}
