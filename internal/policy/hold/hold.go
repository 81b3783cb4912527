// Package hold is the one table of the things that hold a node back: what each allows, and how it is lifted.
// The policy sizes and evicts by this table, and `headroom node show` prints from it.
package hold

import (
	"slices"

	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
)

// Kind names one way to hold a node back.
type Kind string

// The kinds.
const (
	Shadow        Kind = "shadow_mode"
	SilentAgent   Kind = "silent_agent"
	OutOfService  Kind = "out_of_service"
	Stop          Kind = "emergency_stop"
	Pause         Kind = "pause"
	Drain         Kind = "drain"
	Taint         Kind = "taint"
	WaivedTaint   Kind = "waived_taint"
	LimitsUnknown Kind = "limits_unknown"
	Freeze        Kind = "freeze"
)

// Limit is what a hold does to a node's size.
type Limit int

// The limits.
const (
	// NoResize means that no decision is carried out.
	NoResize Limit = iota
	// NoGrowth leaves the node at its size. Pressure can shrink it, but not under its baseline.
	NoGrowth
	// NoOvercommit lets the node shrink, and grow back to its baseline, but no further.
	NoOvercommit
	// ToBaseline takes back all that Headroom has added.
	ToBaseline
	// ToFloor closes the node.
	ToFloor
)

// Rule is one row of the table.
type Rule struct {
	Kind  Kind
	Name  string
	Limit Limit
	// GuardOnly is true if no eviction may start or go on. The guard still kills.
	GuardOnly bool
	// Lift says how the hold ends. HOST stands for the node's name.
	Lift string

	// applies is nil for a hold that a node's conditions do not show.
	applies func(conditions) bool
}

type conditions = capacitywire.Conditions

const liftTaint = "mend the cause and wait, or run `headroom node untaint HOST`"

var table = []Rule{
	{Shadow, "shadow mode", NoResize, false, "set `policy.mode: active`", nil},
	{SilentAgent, "a silent agent", NoResize, false, "start the node's agent, or see its log", nil},
	{OutOfService, "YARN", NoResize, false, "bring the node back into service in YARN",
		func(c conditions) bool { return !c.InService() }},
	{Stop, "the emergency stop", ToBaseline, true, "run `headroom fleet resume`",
		func(c conditions) bool { return c.Stopped }},
	{Pause, "a pause", NoGrowth, true, "run `headroom node resume HOST`",
		func(c conditions) bool { return c.Paused }},
	{Drain, "a drain", ToFloor, false, "restart the NodeManager, or run `headroom node untaint HOST`", conditions.Drained},
	{Taint, "a taint", ToFloor, false, liftTaint,
		func(c conditions) bool { return len(c.Taints) > 1 || len(c.Taints) == 1 && !c.Drained() }},
	{WaivedTaint, "a waived taint", ToBaseline, false, liftTaint,
		func(c conditions) bool { return len(c.BaselineTaints) > 0 }},
	{LimitsUnknown, "unknown fleet limits", NoOvercommit, false, "see in the workers' logs why they cannot read the fleet workflow",
		func(c conditions) bool { return c.Unanswered.FleetLimits }},
	{Freeze, "a freeze", NoOvercommit, false, "wait for fewer kills, or raise the limit with `headroom fleet apply`",
		func(c conditions) bool { return c.Frozen && !c.Unanswered.FleetLimits }},
}

// Table returns every rule.
func Table() []Rule { return slices.Clone(table) }

// Applies reports whether a node's conditions show the hold.
func (r Rule) Applies(c capacitywire.Conditions) bool { return r.applies != nil && r.applies(c) }

// Imposes reports whether some hold puts a limit on a node.
func Imposes(c capacitywire.Conditions, limit Limit) bool {
	return slices.ContainsFunc(table, func(r Rule) bool { return r.Limit == limit && r.Applies(c) })
}

// GuardOnly reports whether some hold stops a node's evictions.
func GuardOnly(c capacitywire.Conditions) bool {
	return slices.ContainsFunc(table, func(r Rule) bool { return r.GuardOnly && r.Applies(c) })
}
