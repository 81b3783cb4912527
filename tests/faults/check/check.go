package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
)

// Kind is a way to break a promise.
type Kind string

// The kinds of violation.
const (
	OrphanedOvercommit Kind = "orphaned_overcommit"
	OutOfBounds        Kind = "out_of_bounds"
	KillByResize       Kind = "kill_by_resize"
	LeftArmed          Kind = "left_armed"
	ActedOnUnknown     Kind = "acted_on_unknown"
	EvictedTwice       Kind = "evicted_twice"
	NeedlessEviction   Kind = "needless_eviction"
	StaleOrder         Kind = "stale_order"
	UnexplainedSize    Kind = "unexplained_size"
	UnexplainedKill    Kind = "unexplained_kill"
	BadRecord          Kind = "bad_record"
	Reopened           Kind = "restore_reopened"
	RestartDrained     Kind = "restart_drained"
)

// Violation is a broken promise.
type Violation struct {
	Kind Kind      `json:"kind"`
	Time time.Time `json:"time"`
	What string    `json:"what"`
}

func (v Violation) String() string {
	return fmt.Sprintf("%s %s: %s", v.Time.UTC().Format("15:04:05.000"), v.Kind, v.What)
}

type verdict struct {
	Evidence
	violations []Violation
}

func (v *verdict) find(kind Kind, at time.Time, format string, args ...any) {
	v.violations = append(v.violations, Violation{kind, at, fmt.Sprintf(format, args...)})
}

// Violations returns the broken promises, oldest first.
func (e Evidence) Violations() []Violation {
	v := &verdict{Evidence: e}
	for _, rule := range []func(){v.leases, v.restores, v.restarts, v.bounds, v.deadlines, v.sizes, v.records, v.kills, v.evictions, v.unknowns, v.orders} {
		rule()
	}
	slices.SortStableFunc(v.violations, func(a, b Violation) int { return a.Time.Compare(b.Time) })
	return v.violations
}

// orders: one that comes again gets a refusal, or its first answer.
func (v *verdict) orders() {
	for _, r := range v.Replays {
		for _, event := range r.Answer {
			if event.Result != eventwire.Refused && !slices.ContainsFunc(r.First, event.Is) {
				v.find(StaleOrder, r.Time, "%s came again, and the answer was %s %s", r.Order, event.Action, event.Result)
			}
		}
	}
}

// Counts is what the checker had to look at.
type Counts struct {
	// Resizes, and those that raised a node over its baseline or lowered it, are by the ResourceManager's log.
	Resizes int `json:"resizes"`
	Growths int `json:"growths"`
	Shrinks int `json:"shrinks"`
	// Killed is counted from the NodeManager's log.
	Killed int `json:"containers_killed"`

	Records   int                      `json:"audit_records"`
	Spilled   int                      `json:"audit_records_on_a_full_disk"`
	Skewed    int                      `json:"audit_records_by_a_stepped_clock"`
	Evictions int                      `json:"evictions"`
	ByMethod  map[eventwire.Method]int `json:"evictions_by_method"`
	// Restores counts the restores that lowered the node, by who made them.
	Restores map[string]int `json:"restores_by_actor"`
	Replays  int            `json:"orders_sent_again"`
	// QuietRestarts are the restarts of an overcommitted node's agent without pressure.
	QuietRestarts int `json:"quiet_restarts"`
}

// Counts counts the evidence.
func (e Evidence) Counts() Counts {
	t := Counts{
		Killed: len(e.Killed), Records: len(e.Records), Spilled: e.Spilled, Skewed: e.Skewed, Replays: len(e.Replays),
		ByMethod: map[eventwire.Method]int{}, Restores: map[string]int{},
	}
	for _, s := range e.Sizes {
		if s.Registered {
			continue
		}
		if t.Resizes++; s.To.Memory < s.From.Memory {
			t.Shrinks++
		} else if s.Timeout != 0 && s.To.Memory > e.Baseline.Memory {
			t.Growths++
		}
	}
	for _, r := range e.Records {
		switch {
		case r.Result != eventwire.Done:
		case evicts(r):
			t.Evictions++
			t.ByMethod[r.Method]++
		case r.Action == eventwire.ActionRestore && r.From != r.To:
			t.Restores[string(r.Actor)]++
		}
	}
	t.QuietRestarts = len(e.quietRestarts())
	return t
}
