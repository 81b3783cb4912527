// Package reconcile decides all that follows from one report of an agent: the node's pause, taints, eviction and size.
package reconcile

import (
	"fmt"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/policy/capacity"
	"github.com/headroom-scheduler/headroom/internal/policy/hold"
	"github.com/headroom-scheduler/headroom/internal/policy/taint"
	"github.com/headroom-scheduler/headroom/internal/policy/totals"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

// Decide says what a node workflow should make of a report.
func Decide(c nodewire.DecideInput) nodewire.DecideResult {
	report, state := c.Report, c.State
	why := capacitywire.Explanation{Inputs: report.Reading, Class: report.Class, Mode: report.Mode, Rules: policy.WithDefaults(report.Rules)}
	if fleet := state.Policy; fleet.ReplacesLocal() {
		why.Mode = fleet.Policy.Mode
		why.Class, why.Rules = policy.Classify(fleet.Policy, policy.Machine{Host: state.Host, Class: report.Class, Physical: report.Reading.Physical})
	}
	active := why.Mode == policywire.Active
	size := report.Reading.Capacity

	decided := nodewire.DecideResult{Adopt: report.Reading.KeepsSize() && !report.Unverified, Leased: state.Leased || report.Leased}
	var drift capacitywire.Drift
	if decided.Adopt {
		drift = driftOf(state, report)
		decided.Leased = report.Leased || (active || state.Leased) && capacity.Leases(report.Reading.Conditions, size)
	}

	// An emergency stop that finds no worker writes to YARN itself.
	lowered, stop := restoredFrom(state.Intended, report.Reading), c.FleetLimits
	switch {
	case state.Pause != nil:
		decided.Resume = state.Pause.Lowered && stop.ResumedAt.After(state.Pause.Since)
	case report.LocalPause != nil && report.LocalPause.Since.After(state.ResumedAt):
		decided.Pause = report.LocalPause
	case lowered && (stop.Stop != nil || stop.ResumedAt.After(state.ReportedAt)):
	case drift == capacitywire.ForeignResize && active:
		// Whoever it was had a reason. Do not fight them.
		reason := fmt.Sprintf("someone else resized the node from %v to %v", state.Intended, size)
		decided.Pause = &wire.Pause{Since: report.TakenAt, Note: wire.Note{Reason: reason}, Lowered: lowered}
	}

	why.Inputs.Paused = state.Pause != nil || decided.Pause != nil
	decided.Taints, decided.Untaint = taint.Changes(taint.Input{
		Taints: state.Taints, Findings: report.Findings, UntaintedAt: state.UntaintedAt,
		NodeManagerStarted: report.YARN.NodeManagerStarted, Now: report.TakenAt,
	}, why.Rules.Taints)
	why.Inputs.Taints = taint.Keys(state.Taints, decided.Taints, decided.Untaint)
	manual := taint.AnyManual(state.Taints, decided.Taints, decided.Untaint)
	why.Inputs.Unanswered, why.Inputs.Bounds.Floor = c.Unanswered, capacity.ReportedFloor(c)
	why.Inputs.Conditions = hold.ApplyFleetLimits(why.Inputs.Conditions, c.FleetLimits, manual, state.ClosedByTaint)
	steered := active && !hold.GuardOnly(why.Inputs.Conditions)
	decided.ClosedByTaint = steered && !manual && len(why.Inputs.Taints) > 0
	if steered && !report.Stopping {
		decided.Evict = report.Shortage
	}
	if report.Totals != nil {
		decided.Totals = totals.MergeTotals(state.Totals, report.Totals)
	}
	why.Decision = capacity.Decide(why.Inputs, why.Rules)
	decided.Explanation = why
	decided.Event = eventwire.Event{
		Time: report.TakenAt, Action: eventwire.ActionKeep, Result: eventwire.Done,
		From: size, To: size, Drift: drift, Reason: capacity.Summary(why.Decision),
	}

	switch {
	case report.Stopping:
		decided.Event.Reason = "the agent is stopping"
	case report.Unverified:
		decided.Event.Reason = "the ResourceManager does not answer; " + decided.Event.Reason
	case why.Decision.Capacity != size:
		decided.Event.Action, decided.Event.To = eventwire.ActionResize, why.Decision.Capacity
		decided.Event.Result, decided.Resize = eventwire.Shadowed, active
		decided.Shrinks = !decided.Event.To.Exceeds(why.Inputs.Baseline) && capacity.Leases(why.Inputs.Conditions, decided.Event.To)
	}
	if decided.Resume && decided.Event.Action == eventwire.ActionKeep {
		decided.Event.Action, decided.Event.Reason = eventwire.ActionResume, "the emergency stop has been lifted"
	}
	if pause := decided.Pause; pause != nil {
		decided.Event.Reason, decided.Event.By = "paused: "+pause.Reason+"; "+decided.Event.Reason, pause.By
		if decided.Event.Action == eventwire.ActionKeep {
			decided.Event.Action, decided.Event.Reason = eventwire.ActionPause, pause.Reason
		}
	}
	return decided
}

// restoredFrom reports whether a restore can have taken a node from an earlier size to its present one.
func restoredFrom(earlier wire.Size, r capacitywire.Reading) bool {
	following := r.PreemptionFloor != wire.Size{} && !r.Baseline.Exceeds(r.Capacity) && !r.Capacity.Exceeds(earlier.Max(r.Baseline))
	return r.Capacity == r.Baseline || r.Capacity == earlier.Min(r.Baseline) || following
}

// driftOf names what happened to a node since its workflow last heard of it.
func driftOf(state nodewire.NodeState, report nodewire.Report) capacitywire.Drift {
	// A workflow that was reset has forgotten its own last orders.
	if state.Intended == (wire.Size{}) || report.LastOrder > state.Seq {
		return ""
	}
	if !state.YARN.SameNodeManager(report.YARN) {
		return capacitywire.NodeManagerRestart
	}

	size := report.Reading.Capacity
	ours := size == state.Intended || size == state.Unconfirmed || slices.Contains(report.Unconfirmed, size) ||
		slices.ContainsFunc(report.Journal, func(e eventwire.Event) bool { return e.To == size })
	restarted := !state.YARN.ResourceManagerStarted.Equal(report.YARN.ResourceManagerStarted)
	switch {
	case restarted && (ours || size == state.Previous):
		// A change that the NodeManager had not yet heard of dies with the ResourceManager.
		return capacitywire.ResourceManagerRestart
	case ours:
		return ""
	}
	return capacitywire.ForeignResize
}
