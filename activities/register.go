// Package activities holds every effect that a workflow orders. Each is safe to run twice.
package activities

import (
	"context"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Register registers a function under an activity's name. It compiles only if their types agree.
func Register[Input, Result any](r worker.ActivityRegistry, name wire.Activity[Input, Result], run func(context.Context, Input) (Result, error)) {
	r.RegisterActivityWithOptions(run, activity.RegisterOptions{Name: string(name)})
}
