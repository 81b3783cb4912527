// Package eventwire holds the record of one action: a line of `node history` and of the audit logs.
package eventwire

import (
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
)

// Action is what was decided.
type Action string

// The actions.
const (
	ActionKeep    Action = "keep"
	ActionResize  Action = "resize"
	ActionRestore Action = "restore"
	ActionPause   Action = "pause"
	ActionResume  Action = "resume"
	ActionRetire  Action = "retire"
	ActionApply   Action = "apply"

	// What holds a whole fleet back. ActionResume lifts a stop.
	ActionStop   Action = "stop"
	ActionFreeze Action = "freeze"
	ActionThaw   Action = "thaw"

	// Of a rollout, which is also paused and resumed.
	ActionStart    Action = "start"
	ActionAdvance  Action = "advance"
	ActionGate     Action = "gate"
	ActionApprove  Action = "approve"
	ActionForce    Action = "force"
	ActionComplete Action = "complete"
	ActionRollback Action = "rollback"

	// The writes to YARN of an eviction.
	ActionClose   Action = "close"
	ActionPreempt Action = "preempt"
	ActionDisarm  Action = "disarm"

	ActionEvict      Action = "evict"
	ActionHasten     Action = "hasten"          // the guard cut short the grace of an earlier victim
	ActionKernelKill Action = "kernel_oom_kill" // noticed, and not decided
	ActionTaint      Action = "taint"
	ActionUntaint    Action = "untaint"

	// The decisions about a Spark run.
	ActionTreat    Action = "treat"
	ActionRerun    Action = "rerun"
	ActionConclude Action = "conclude"
)

// Result is what came of an action.
type Result string

// The results.
const (
	Done     Result = "done"
	Shadowed Result = "shadow"  // it would have been done in active mode
	Refused  Result = "refused" // nothing was sent to YARN
	Failed   Result = "failed"  // YARN did not confirm it, though it may yet land
	Ordered  Result = "ordered" // an eviction was cleared, and its node has not answered
)

// Event is one decision and its result: a line of `node history`, an entry of the
// agent's journal, and the heart of an audit record.
type Event struct {
	Time    time.Time          `json:"time"`
	Action  Action             `json:"action"`
	Result  Result             `json:"result"`
	From    wire.Size          `json:"from,omitzero"`
	To      wire.Size          `json:"to,omitzero"`
	Drift   capacitywire.Drift `json:"drift,omitempty"`
	Reason  string             `json:"reason,omitempty"`
	By      string             `json:"by,omitempty"` // the operator, if it was one
	Error   string             `json:"error,omitempty"`
	TraceID string             `json:"trace_id,omitempty"`

	// Allocated is the memory of the containers that the node ran when it was resized.
	Allocated wire.MiB `json:"allocated_mb,omitempty"`

	Victim Victim                `json:"victim,omitzero"`
	Stage  Stage                 `json:"stage,omitempty"`
	Method Method                `json:"method,omitempty"`
	Taint  capacitywire.TaintKey `json:"taint,omitempty"`

	Spark *sparkwire.RunExplanation `json:"spark,omitempty"`

	Rollout rolloutwire.Subject      `json:"rollout,omitempty"`
	Gate    *rolloutwire.GateVerdict `json:"gate,omitempty"`
}

// ConcernsApp reports whether the event belongs in its victim's application's record.
func (e Event) ConcernsApp() bool {
	return e.AtOwnLimit() || e.Action == ActionEvict && e.Result != Shadowed && e.Victim.App != ""
}

// AtOwnLimit reports whether the kernel killed in a container for that container's own limit. No other of its kills names a victim.
func (e Event) AtOwnLimit() bool { return e.Action == ActionKernelKill && e.Victim.App != "" }

// SetResult marks the event as done, or as failed with an error.
func (e *Event) SetResult(err error) {
	if e.Result, e.Error = Done, ""; err != nil {
		e.Result, e.Error = Failed, err.Error()
	}
}

// Is reports whether two events tell of one action, whatever their results.
func (e Event) Is(o Event) bool {
	return e.Time.Equal(o.Time) && e.Action == o.Action && e.Victim.ID() == o.Victim.ID() && e.Taint == o.Taint
}

// RecordInput asks for an audit record of something that a workflow did to its own state.
type RecordInput struct {
	Node  wire.Node `json:"node"` // without a host for the fleet
	Event Event     `json:"event"`
}
