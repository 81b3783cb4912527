package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Rule says what a node workflow should make of a report.
func Rule(c wire.Case) wire.Ruling {
	report, state := c.Report, c.State
	why := wire.Rationale{Inputs: report.Reading, Class: report.Class, Mode: report.Mode, Rules: whole(report.Rules)}
	if fleet := state.Policy; fleet.Binds() {
		why.Mode = fleet.Policy.Mode
		why.Class, why.Rules = Classify(fleet.Policy, Machine{Host: state.Host, Class: report.Class, Physical: report.Reading.Physical})
	}
	active := why.Mode == wire.Active
	capacity := report.Reading.Capacity

	ruling := wire.Ruling{Adopt: report.Reading.SizeStands() && !report.Unverified, Leased: state.Leased || report.Leased}
	var drift wire.Drift
	if ruling.Adopt {
		drift = driftOf(state, report)
		ruling.Leased = report.Leased || (active || state.Leased) && Leases(report.Reading.Conditions, capacity)
	}

	// An emergency stop that finds no worker writes to YARN itself.
	lowered, stop := restoredFrom(state.Intended, report.Reading), c.Restraint
	switch {
	case state.Pause != nil:
		ruling.Resume = state.Pause.Lowered && stop.ResumedAt.After(state.Pause.Since)
	case report.Hold != nil && report.Hold.Since.After(state.ResumedAt):
		ruling.Pause = report.Hold
	case lowered && (stop.Stop != nil || stop.ResumedAt.After(state.ReportedAt)):
	case drift == wire.ForeignResize && active:
		// Whoever it was had a reason. Do not fight them.
		reason := fmt.Sprintf("someone else resized the node from %v to %v", state.Intended, capacity)
		ruling.Pause = &wire.Pause{Since: report.TakenAt, Request: wire.Request{Reason: reason}, Lowered: lowered}
	}

	why.Inputs.Paused = state.Pause != nil || ruling.Pause != nil
	ruling.Taints, ruling.Untaint = Retaint(Symptoms{
		Taints: state.Taints, Findings: report.Findings, UntaintedAt: state.UntaintedAt,
		NodeManagerStarted: report.YARN.NodeManagerStarted, Now: report.TakenAt,
	}, why.Rules.Taints)
	why.Inputs.Taints = Keys(state.Taints, ruling.Taints, ruling.Untaint)
	manual := Manual(state.Taints, ruling.Taints, ruling.Untaint)
	why.Inputs.Unanswered, why.Inputs.Bounds.Floor = c.Unanswered, reportedFloor(c)
	why.Inputs.Conditions = Restrain(why.Inputs.Conditions, c.Restraint, manual, state.Closed)
	steered := active && !why.Inputs.Paused && !why.Inputs.Stopped
	ruling.Closed = steered && !manual && len(why.Inputs.Taints) > 0
	if steered && !report.Stopping {
		ruling.Evict = report.Shortage
	}
	if report.Account != nil {
		ruling.Account = Account(state.Account, report.Account)
	}
	why.Decision = Decide(why.Inputs, why.Rules)
	ruling.Rationale = why
	ruling.Event = wire.Event{
		Time: report.TakenAt, Action: wire.ActionKeep, Result: wire.Done,
		From: capacity, To: capacity, Drift: drift, Reason: Summary(why.Decision),
	}

	switch {
	case report.Stopping:
		ruling.Event.Reason = "the agent is stopping"
	case report.Unverified:
		ruling.Event.Reason = "the ResourceManager does not answer; " + ruling.Event.Reason
	case why.Decision.Capacity != capacity:
		ruling.Event.Action, ruling.Event.To = wire.ActionResize, why.Decision.Capacity
		ruling.Event.Result, ruling.Order = wire.Shadowed, active
		ruling.Shrinks = !ruling.Event.To.Exceeds(why.Inputs.Baseline) && Leases(why.Inputs.Conditions, ruling.Event.To)
	}
	if ruling.Resume && ruling.Event.Action == wire.ActionKeep {
		ruling.Event.Action, ruling.Event.Reason = wire.ActionResume, "the emergency stop has been lifted"
	}
	if pause := ruling.Pause; pause != nil {
		ruling.Event.Reason, ruling.Event.By = "paused: "+pause.Reason+"; "+ruling.Event.Reason, pause.By
		if ruling.Event.Action == wire.ActionKeep {
			ruling.Event.Action, ruling.Event.Reason = wire.ActionPause, pause.Reason
		}
	}
	return ruling
}

// restoredFrom reports whether a restore can have taken a node from an earlier size to its present one.
func restoredFrom(earlier wire.Size, r wire.Reading) bool {
	following := r.Least != wire.Size{} && !r.Baseline.Exceeds(r.Capacity) && !r.Capacity.Exceeds(earlier.Max(r.Baseline))
	return r.Capacity == r.Baseline || r.Capacity == earlier.Min(r.Baseline) || following
}

// Summary is a decision's reasons on one line.
func Summary(d wire.Decision) string { return strings.Join(d.Reasons, "; ") }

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
