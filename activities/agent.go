// Package activities holds every effect that a workflow orders. Each is safe to run twice.
package activities

import (
	"context"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Agent is a node's agent, as its task queue sees it.
type Agent interface {
	// Resize checks an order and carries it out. A refusal or a failure is a result
	// and not an error, since only a new reading can say whether to try again.
	Resize(ctx context.Context, order wire.Order) (wire.Event, error)
	// Ping fails unless the agent is fit to give back extra capacity.
	Ping(ctx context.Context) error
}

// RegisterAgent registers the activities of a node's queue.
func RegisterAgent(r worker.ActivityRegistry, agent Agent) {
	r.RegisterActivityWithOptions(agent.Resize, activity.RegisterOptions{Name: wire.ActivityResize})
	r.RegisterActivityWithOptions(agent.Ping, activity.RegisterOptions{Name: wire.ActivityPing})
}
