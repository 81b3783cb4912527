package policy

import (
	"fmt"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Decide3 says what a node workflow should make of a report.
func Decide3(c wire.DecideInput) wire.DecideResult {
	report, state := c.Report, c.State
	why := wire.Explanation{Inputs: report.Reading, Class: report.Class, Mode: report.Mode, Rules: WithDefaults(report.Rules)}
	if fleet := state.Policy; fleet.ReplacesLocal() {
		why.Mode = fleet.Policy.Mode
		why.Class, why.Rules = Classify(fleet.Policy, Machine{Host: state.Host, Class: report.Class, Physical: report.Reading.Physical})
	}
	active := why.Mode == wire.Active
	capacity := report.Reading.Capacity

	decided := wire.DecideResult{Adopt: report.Reading.KeepsSize() && !report.Unverified, Leased: state.Leased || report.Leased}
	var drift wire.Drift
	if decided.Adopt {
		drift = driftOf(state, report)
		decided.Leased = report.Leased || (active || state.Leased) && Leases(report.Reading.Conditions, capacity)
	}

	// An emergency stop that finds no worker writes to YARN itself.
	lowered, stop := restoredFrom(state.Intended, report.Reading), c.FleetLimits
	switch {
	case state.Pause != nil:
		decided.Resume = state.Pause.Lowered && stop.ResumedAt.After(state.Pause.Since)
	case report.LocalPause != nil && report.LocalPause.Since.After(state.ResumedAt):
		decided.Pause = report.LocalPause
	case lowered && (stop.Stop != nil || stop.ResumedAt.After(state.ReportedAt)):
	case drift == wire.ForeignResize && active:
		// Whoever it was had a reason. Do not fight them.
		reason := fmt.Sprintf("someone else resized the node from %v to %v", state.Intended, capacity)
		decided.Pause = &wire.Pause{Since: report.TakenAt, Note: wire.Note{Reason: reason}, Lowered: lowered}
	}

	why.Inputs.Paused = state.Pause != nil || decided.Pause != nil
	decided.Taints, decided.Untaint = Changes(Input{
		Taints: state.Taints, Findings: report.Findings, UntaintedAt: state.UntaintedAt,
		NodeManagerStarted: report.YARN.NodeManagerStarted, Now: report.TakenAt,
	}, why.Rules.Taints)
	why.Inputs.Taints = Keys(state.Taints, decided.Taints, decided.Untaint)
	manual := AnyManual(state.Taints, decided.Taints, decided.Untaint)
	why.Inputs.Unanswered, why.Inputs.Bounds.Floor = c.Unanswered, reportedFloor(c)
	why.Inputs.Conditions = ApplyFleetLimits(why.Inputs.Conditions, c.FleetLimits, manual, state.ClosedByTaint)
	steered := active && !why.Inputs.Paused && !why.Inputs.Stopped
	decided.ClosedByTaint = steered && !manual && len(why.Inputs.Taints) > 0
	if steered && !report.Stopping {
		decided.Evict = report.Shortage
	}
	if report.Totals != nil {
		decided.Totals = MergeTotals(state.Totals, report.Totals)
	}
	why.Decision = Decide(why.Inputs, why.Rules)
	decided.Explanation = why
	decided.Event = wire.Event{
		Time: report.TakenAt, Action: wire.ActionKeep, Result: wire.Done,
		From: capacity, To: capacity, Drift: drift, Reason: Summary(why.Decision),
	}

	switch {
	case report.Stopping:
		decided.Event.Reason = "the agent is stopping"
	case report.Unverified:
		decided.Event.Reason = "the ResourceManager does not answer; " + decided.Event.Reason
	case why.Decision.Capacity != capacity:
		decided.Event.Action, decided.Event.To = wire.ActionResize, why.Decision.Capacity
		decided.Event.Result, decided.Resize = wire.Shadowed, active
		decided.Shrinks = !decided.Event.To.Exceeds(why.Inputs.Baseline) && Leases(why.Inputs.Conditions, decided.Event.To)
	}
	if decided.Resume && decided.Event.Action == wire.ActionKeep {
		decided.Event.Action, decided.Event.Reason = wire.ActionResume, "the emergency stop has been lifted"
	}
	if pause := decided.Pause; pause != nil {
		decided.Event.Reason, decided.Event.By = "paused: "+pause.Reason+"; "+decided.Event.Reason, pause.By
		if decided.Event.Action == wire.ActionKeep {
			decided.Event.Action, decided.Event.Reason = wire.ActionPause, pause.Reason
		}
	}
	return decided
}

// restoredFrom reports whether a restore can have taken a node from an earlier size to its present one.
func restoredFrom(earlier wire.Size, r wire.Reading) bool {
	following := r.PreemptionFloor != wire.Size{} && !r.Baseline.Exceeds(r.Capacity) && !r.Capacity.Exceeds(earlier.Max(r.Baseline))
	return r.Capacity == r.Baseline || r.Capacity == earlier.Min(r.Baseline) || following
}

// driftOf names what happened to a node since its workflow last heard of it.
func driftOf(state wire.NodeState, report wire.Report) wire.Drift {
	// A workflow that was reset has forgotten its own last orders.
	if state.Intended == (wire.Size{}) || report.LastOrder > state.Seq {
		return ""
	}
	if !state.YARN.SameNodeManager(report.YARN) {
		return wire.NodeManagerRestart
	}

	capacity := report.Reading.Capacity
	ours := capacity == state.Intended || capacity == state.Unconfirmed || slices.Contains(report.Unconfirmed, capacity) ||
		slices.ContainsFunc(report.Journal, func(e wire.Event) bool { return e.To == capacity })
	restarted := !state.YARN.ResourceManagerStarted.Equal(report.YARN.ResourceManagerStarted)
	switch {
	case restarted && (ours || capacity == state.Previous):
		// A change that the NodeManager had not yet heard of dies with the ResourceManager.
		return wire.ResourceManagerRestart
	case ours:
		return ""
	}
	return wire.ForeignResize
}
