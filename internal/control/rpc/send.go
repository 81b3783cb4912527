package rpc

import (
	"context"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// AcceptTimeout is how long Temporal and a worker may take to accept a call. The work that follows has timeouts of its own.
const AcceptTimeout = 10 * time.Second

// StartOptions start a workflow on the cluster's task queue, unless it is running.
func (c *Conn) StartOptions(id string) client.StartWorkflowOptions {
	return client.StartWorkflowOptions{
		ID:                       id,
		TaskQueue:                wire.ControlQueue(c.Cluster),
		WorkflowIDConflictPolicy: enumspb.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	}
}

// Start starts a workflow unless it is running.
func Start[State any](ctx context.Context, c *Conn, id, workflow string, state State) error {
	_, err := c.Temporal.ExecuteWorkflow(ctx, c.StartOptions(id), workflow, state)
	return c.Explain("start", id, err)
}

// Signal signals a running workflow. Temporal stores the signal, so it needs no worker.
func Signal[Payload any](ctx context.Context, c *Conn, id, name string, payload Payload) error {
	return c.Explain("signal "+name+" to", id, c.Temporal.SignalWorkflow(ctx, id, "", name, payload))
}

// SendUpdate sends an update, and waits only until the workflow has accepted or rejected it.
func SendUpdate[Input, Result any](ctx context.Context, c *Conn, id string, update wire.Update[Input, Result], input Input) (client.WorkflowUpdateHandle, error) {
	handle, err := c.Temporal.UpdateWorkflow(ctx, client.UpdateWorkflowOptions{
		WorkflowID: id, UpdateName: string(update), Args: []any{input}, WaitForStage: client.WorkflowUpdateStageAccepted,
	})
	return handle, c.Explain("send "+string(update)+" to", id, err)
}

// AwaitResult waits for the result of an update that was accepted.
func AwaitResult[Input, Result any](ctx context.Context, c *Conn, update wire.Update[Input, Result], handle client.WorkflowUpdateHandle) (result Result, err error) {
	err = handle.Get(ctx, &result)
	return result, c.Explain(string(update), handle.WorkflowID(), err)
}

// Update sends an update and waits for its result.
func Update[Input, Result any](ctx context.Context, c *Conn, id string, update wire.Update[Input, Result], input Input) (result Result, err error) {
	handle, err := SendUpdate(ctx, c, id, update, input)
	if err != nil {
		return result, err
	}
	return AwaitResult(ctx, c, update, handle)
}

// UpdateFailFast is Update, but fails unless the workflow accepts the update within AcceptTimeout.
func UpdateFailFast[Input, Result any](ctx context.Context, c *Conn, id string, update wire.Update[Input, Result], input Input) (result Result, err error) {
	accepting, cancel := context.WithTimeout(ctx, AcceptTimeout)
	defer cancel()
	handle, err := SendUpdate(accepting, c, id, update, input)
	if err != nil {
		return result, err
	}
	return AwaitResult(ctx, c, update, handle)
}
