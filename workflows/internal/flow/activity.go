package flow

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Future is the result of an activity that has been started.
type Future[Result any] struct{ future workflow.Future }

// Get waits for the result.
func (f Future[Result]) Get(ctx workflow.Context) (result Result, err error) {
	err = f.future.Get(ctx, &result)
	return result, err
}

// Start starts an activity, and does not wait for it.
func Start[Input, Result any](ctx workflow.Context, activity wire.Activity[Input, Result], input Input, options workflow.ActivityOptions) Future[Result] {
	return Future[Result]{workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), string(activity), input)}
}

// Execute runs an activity, and waits for its result.
func Execute[Input, Result any](ctx workflow.Context, activity wire.Activity[Input, Result], input Input, options workflow.ActivityOptions) (Result, error) {
	return Start(ctx, activity, input, options).Get(ctx)
}

// ExecuteLocal runs a quick activity inside the worker, and has its result recorded.
func ExecuteLocal[Input, Result any](ctx workflow.Context, activity wire.Activity[Input, Result], input Input) (Result, error) {
	ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
		StartToCloseTimeout: 5 * time.Second,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: 3},
	})
	return Future[Result]{workflow.ExecuteLocalActivity(ctx, string(activity), input)}.Get(ctx)
}

// UntilDone are the options of a worker's activity that is retried for ever, at most maxInterval apart.
func UntilDone(maxInterval time.Duration) workflow.ActivityOptions { return Attempts(0, maxInterval) }

// Attempts are the options of a worker's activity that is tried n times, at most maxInterval apart.
// A limit on attempts, unlike one on time, outlasts any outage of the workers.
func Attempts(n int32, maxInterval time.Duration) workflow.ActivityOptions {
	return workflow.ActivityOptions{
		StartToCloseTimeout: 15 * time.Second,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: n, MaximumInterval: maxInterval},
	}
}

// Cause is an activity's failure in a few words.
func Cause(err error) string {
	if temporal.IsTimeoutError(err) {
		return "timed out"
	}
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return failure.Message()
	}
	return err.Error()
}
