package flow

import (
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
)

// Record writes an event to the audit log, and returns it with its trace id. A failure is only
// logged, since what the event describes has happened either way.
func Record(ctx workflow.Context, node wire.Node, event eventwire.Event) eventwire.Event {
	recorded, err := ExecuteLocal(ctx, eventwire.Record, eventwire.RecordInput{Node: node, Event: event})
	if err != nil {
		workflow.GetLogger(ctx).Error("cannot write the audit record", "action", event.Action, "error", err)
		return event
	}
	return recorded
}

// Done is the event of an action that has just been done, for the reason in a note.
func Done(ctx workflow.Context, action eventwire.Action, note wire.Note) eventwire.Event {
	return eventwire.Event{Time: Now(ctx), Action: action, Result: eventwire.Done, Reason: note.Reason, By: note.By}
}

// RecordVictims starts to record the evictions among some events with their applications, and likewise
// the kernel's kills at a container's own limit. It returns nil if there are none.
//
// wait only logs a failure. The agent's journal has every kill too, and a signal budget
// that is not given back errs on the application's side.
func RecordVictims(ctx workflow.Context, node wire.Node, events []eventwire.Event) (wait func(workflow.Context)) {
	if !slices.ContainsFunc(events, eventwire.Event.ConcernsApp) {
		return nil
	}
	evicted := slices.ContainsFunc(events, func(e eventwire.Event) bool { return e.ConcernsApp() && !e.AtOwnLimit() })
	if !evicted && !HasChange(ctx, "file kernel kills") {
		return nil
	}
	recorded := Start(ctx, evictionwire.RecordVictims, evictionwire.RecordVictimsInput{Node: node, Events: events}, Attempts(20, 30*time.Second))
	return func(ctx workflow.Context) {
		if _, err := recorded.Get(ctx); err != nil {
			workflow.GetLogger(ctx).Error("cannot record evictions with their applications", "error", err)
		}
	}
}
