package activities_test

import (
	"context"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/activities"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
)

// During an upgrade, a caller that passes wire.None meets an activity that takes nothing, and the other way round.
func TestNoneIsInterchangeableWithNoPayload(t *testing.T) {
	env, calls := new(testsuite.WorkflowTestSuite).NewTestActivityEnvironment(), 0
	env.RegisterActivityWithOptions(func(context.Context) error { calls++; return nil }, activity.RegisterOptions{Name: "TakesNothing"})
	if result, err := env.ExecuteActivity("TakesNothing", wire.None(nil)); err != nil || result.HasValue() {
		t.Errorf("with None as the input: %v", err)
	}

	workflowEnv := new(testsuite.WorkflowTestSuite).NewTestWorkflowEnvironment()
	activities.Register(workflowEnv, nodewire.Ping, func(context.Context, wire.None) (wire.None, error) { calls++; return nil, nil })
	workflowEnv.ExecuteWorkflow(func(ctx workflow.Context) error {
		ctx = workflow.WithStartToCloseTimeout(ctx, time.Minute)
		return workflow.ExecuteActivity(ctx, "Ping").Get(ctx, nil)
	})
	if err := workflowEnv.GetWorkflowError(); err != nil || calls != 2 {
		t.Errorf("without an input: %v, after %d calls", err, calls)
	}
}
