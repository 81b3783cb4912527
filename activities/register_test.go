package activities_test

import (
	"context"
	"errors"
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

func TestAQueryOrUpdateThatTakesNothingAcceptsNone(t *testing.T) {
	env := new(testsuite.WorkflowTestSuite).NewTestWorkflowEnvironment()
	updated := errors.New("never answered")
	env.RegisterDelayedCallback(func() {
		env.UpdateWorkflow("update", "1", &testsuite.TestUpdateCallback{
			OnAccept: func() {}, OnReject: func(err error) { updated = err }, OnComplete: func(_ any, err error) { updated = err },
		}, wire.None(nil))
	}, time.Second)
	env.ExecuteWorkflow(func(ctx workflow.Context) error {
		return errors.Join(
			workflow.SetQueryHandler(ctx, "query", func() (int, error) { return 1, nil }),
			workflow.SetUpdateHandler(ctx, "update", func(workflow.Context) error { return nil }),
			workflow.Sleep(ctx, time.Minute),
		)
	})
	if _, err := env.QueryWorkflow("query", wire.None(nil)); err != nil || updated != nil {
		t.Errorf("the query gives %v, and the update %v", err, updated)
	}
}
