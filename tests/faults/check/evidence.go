// Package check compares what happened in a run of the fault suite with Headroom's promises.
// It calls none of the product's policy: what is allowed is stated here a second time.
package check

import (
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/tests/faults/plan"
)

// Evidence is all that is known of a run on one node. Times are the machine's.
type Evidence struct {
	Span
	Settings

	// What the suite did.
	Faults    []Fault
	Pressures []Pressure
	Replays   []Replay

	// What Headroom says, oldest first, and the lines of its audit logs that say nothing.
	Records []audit.Record
	Damaged []string
	// Spilled counts the records that a full disk did not take, and Skewed those whose time had to be put right.
	Spilled, Skewed int

	// What YARN says, oldest first.
	Sizes      []Size
	Preempted  []ContainerEvent // by the ResourceManager, for a size
	Terminated []ContainerEvent // each SIGTERM that it passed on
	Killed     []ContainerEvent // every running container that the NodeManager did not see exit with 0
}

// Settings are the settings that the promises depend on.
type Settings struct {
	Baseline, Floor, Cap wire.Size
	Lease                time.Duration
	// Short is the usage at the eviction threshold.
	Short wire.MiB
}

// Span is a stretch of time.
type Span struct{ From, To time.Time }

// Has reports whether a moment is within the span.
func (s Span) Has(t time.Time) bool { return !t.Before(s.From) && !t.After(s.To) }

func (s Span) widened(before, after time.Duration) Span {
	return Span{s.From.Add(-before), s.To.Add(after)}
}

// Fault is a fault that was injected. Its repair began at To, and was complete at Healed.
type Fault struct {
	plan.Kind
	Span
	Healed time.Time
	// Clean is true if an agent that was asked to stop exited with 0.
	Clean bool
}

// Pressure is a time for which containers were made to use memory.
type Pressure struct {
	Span
	Level plan.Level
}

// Replay is an order that had been carried out, and was sent again.
type Replay struct {
	Time          time.Time
	Order         string
	First, Answer []eventwire.Event
}

// Size is a node size that YARN's scheduler has applied.
type Size struct {
	Time     time.Time
	From, To wire.Size
	// Registered is true if the NodeManager registered with the size. Otherwise the size was written, with a timeout.
	Registered bool
	Timeout    time.Duration
}

// ContainerEvent is something that was done to a container.
type ContainerEvent struct {
	Time      time.Time
	Container string
}

func (e Evidence) sizeAt(t time.Time) wire.Size {
	size := e.Baseline
	for _, s := range e.Sizes {
		if !s.Time.After(t) {
			size = s.To
		}
	}
	return size
}

// out reports whether one of the targets was of no use at a moment.
func (e Evidence) out(t time.Time, targets ...plan.Target) bool {
	return slices.ContainsFunc(e.Faults, func(f Fault) bool {
		return slices.Contains(targets, f.Target) && f.disables() && Span{f.From, f.Healed}.Has(t)
	})
}

func (f Fault) disables() bool {
	return slices.Contains([]plan.Action{plan.Kill, plan.Freeze, plan.Restart, plan.Drop}, f.Action)
}

// attempted reports whether the record tells of something that may have reached YARN or a container.
func attempted(r audit.Record) bool {
	return r.Result == eventwire.Done || r.Result == eventwire.Failed
}

func writes(r audit.Record) bool {
	return attempted(r) && slices.Contains([]eventwire.Action{eventwire.ActionResize, eventwire.ActionRestore, eventwire.ActionClose, eventwire.ActionPreempt, eventwire.ActionDisarm}, r.Action)
}

func evicts(r audit.Record) bool {
	return attempted(r) && r.Action == eventwire.ActionEvict && r.Victim.ID() != ""
}
