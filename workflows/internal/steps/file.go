package steps

import (
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
)

// RecordVictims hands the evictions among some events, and the kernel's kills for a container's own limit,
// to their applications' workflows. It returns nil if there are none.
func RecordVictims(ctx workflow.Context, node wire.Node, events []eventwire.Event) workflow.Future {
	if !slices.ContainsFunc(events, eventwire.Event.ConcernsApp) {
		return nil
	}
	evicted := slices.ContainsFunc(events, func(e eventwire.Event) bool { return e.ConcernsApp() && !e.AtOwnLimit() })
	if !evicted && workflow.GetVersion(ctx, "file kernel kills", workflow.DefaultVersion, 1) == workflow.DefaultVersion {
		return nil
	}
	// Counting attempts, and not time, outlasts any outage of the workers.
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 15 * time.Second,
		RetryPolicy:         &temporal.RetryPolicy{MaximumInterval: 30 * time.Second, MaximumAttempts: 20},
	})
	return workflow.ExecuteActivity(ctx, string(evictionwire.RecordVictims), evictionwire.RecordVictimsInput{Node: node, Events: events})
}
