package activities

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"

	"github.com/headroom-scheduler/headroom/internal/loop"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
)

// Agent is a node's agent, as its task queue sees it.
type Agent interface {
	// Resize checks an order and carries it out. A refusal or a failure is a result
	// and not an error, since only a new reading can say whether to try again.
	Resize(ctx context.Context, order nodewire.ResizeInput) (eventwire.Event, error)
	// Ping fails unless the agent is fit to give back extra capacity.
	Ping(ctx context.Context) error
	// Survey takes a fresh reading, and returns the next stage of an eviction. It changes nothing.
	Survey(ctx context.Context, progress evictionwire.Progress) (evictionwire.SurveyResult, error)
	// Evict checks a stage and carries it out. A second delivery of the order is refused.
	Evict(ctx context.Context, order evictionwire.EvictInput) ([]eventwire.Event, error)
}

// RegisterAgent registers the activities of a node's queue.
func RegisterAgent(r worker.ActivityRegistry, agent Agent) {
	Register(r, nodewire.Resize, agent.Resize)
	Register(r, nodewire.Ping, func(ctx context.Context, _ wire.None) (wire.None, error) { return nil, agent.Ping(ctx) })
	Register(r, evictionwire.Survey, withHeartbeats(agent.Survey))
	Register(r, evictionwire.Evict, withHeartbeats(agent.Evict))
}

// withHeartbeats sends heartbeats while an activity runs, so that an eviction soon learns that its agent has died.
func withHeartbeats[In, Out any](run func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (Out, error) {
		running, done := context.WithCancel(context.WithoutCancel(ctx))
		defer done()
		go func() {
			for loop.Sleep(running, time.Second) {
				activity.RecordHeartbeat(ctx)
			}
		}()
		return run(ctx, in)
	}
}
