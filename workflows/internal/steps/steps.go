// Package steps holds what Headroom's workflows have in common.
package steps

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
)

// Local runs a quick activity inside the worker, and has its result recorded.
func Local[Result, Input any](ctx workflow.Context, name string, input Input) (result Result, err error) {
	ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
		StartToCloseTimeout: 5 * time.Second,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: 3},
	})
	err = workflow.ExecuteLocalActivity(ctx, name, input).Get(ctx, &result)
	return result, err
}

// RecordNote has an operator's request audited, and returns it as an event.
func RecordNote(ctx workflow.Context, node wire.Node, action eventwire.Action, request wire.Note) eventwire.Event {
	return Record(ctx, node, eventwire.Event{Time: workflow.Now(ctx).UTC(), Action: action, Result: eventwire.Done, Reason: request.Reason, By: request.By})
}

// Record has an event audited. What it describes stands even if the record fails.
func Record(ctx workflow.Context, node wire.Node, event eventwire.Event) eventwire.Event {
	recorded, err := Local[eventwire.Event](ctx, string(eventwire.Record), eventwire.RecordInput{Node: node, Event: event})
	if err != nil {
		workflow.GetLogger(ctx).Error("cannot write the audit record", "action", event.Action, "error", err)
		return event
	}
	return recorded
}

// maxEvents is far under Temporal's own limit. A worker caches no workflow for a mere
// query, so after a restart each lease renewal replays its node's whole run.
// Changing it changes when a run ends, and so needs workflow.GetVersion.
const maxEvents = 300

// ShouldContinue reports whether the run's history is long, and no update is half done.
func ShouldContinue(ctx workflow.Context) bool {
	info := workflow.GetInfo(ctx)
	return (info.GetCurrentHistoryLength() >= maxEvents || info.GetContinueAsNewSuggested()) && workflow.AllHandlersFinished(ctx)
}

// Invalid is the error for a payload that can never be accepted.
func Invalid(format string, args ...any) error {
	return temporal.NewNonRetryableApplicationError(fmt.Sprintf(format, args...), wire.ErrInvalid, nil)
}

// CheckNote is the validator of an operator's update.
func CheckNote(request wire.Note) error {
	if n := len(request.Reason) + len(request.By); n > wire.MaxNoteBytes {
		return Invalid("the reason and name take %d bytes; keep them to %d", n, wire.MaxNoteBytes)
	}
	return nil
}

// NoteOf makes what it can of a signal, which cannot be refused: whatever it holds,
// its sender wants things held.
func NoteOf(signal json.RawMessage) (request wire.Note) {
	//workflowcheck:ignore It takes the allocator behind reflection for nondeterminism.
	if json.Unmarshal(signal, &request) != nil && json.Unmarshal(signal, &request.Reason) != nil {
		request.Reason = string(signal)
	}
	if CheckNote(request) == nil {
		return request
	}
	clip := func(s string) string { return strings.ToValidUTF8(s[:min(len(s), wire.MaxNoteBytes/2)], "") }
	return wire.Note{Reason: clip(request.Reason), By: clip(request.By)}
}

// CheckStart refuses a workflow that was started where nobody would look for it.
func CheckStart(ctx workflow.Context, id, cluster string, version int) error {
	if version > wire.StateVersion {
		// A panic fails only the task. The run waits, whole, for a worker that can read it.
		panic(fmt.Sprintf("the state of %s has format %d, and this worker reads %d", id, version, wire.StateVersion))
	}
	info := workflow.GetInfo(ctx)
	if queue := wire.ControlQueue(cluster); info.WorkflowExecution.ID != id || info.TaskQueueName != queue {
		return Invalid("with this input, the workflow id must be %s and the task queue %s", id, queue)
	}
	return nil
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
