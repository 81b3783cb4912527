package roster

import (
	"cmp"
	"strings"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy/hold"
	"github.com/headroom-scheduler/headroom/internal/policy/taint"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

// Hold is one thing that holds a node back.
type Hold struct {
	Kind hold.Kind `json:"kind"`
	Name string    `json:"name"`
	wire.Note
	Since time.Time `json:"since,omitzero"`
	// Lift says how to end the hold.
	Lift string `json:"lift"`
}

// Holds lists what holds a node back now, which may be newer than the node's last report.
func Holds(status nodewire.NodeStatus, limits fleetwire.Limits) []Hold {
	c, holds := conditionsOf(status, limits), []Hold{}
	for _, rule := range hold.Table() {
		add := func(name string, note wire.Note, since time.Time) {
			holds = append(holds, Hold{rule.Kind, name, note, since, strings.ReplaceAll(rule.Lift, "HOST", status.Host)})
		}
		pause := map[hold.Kind]*wire.Pause{hold.Stop: limits.Stop, hold.Freeze: limits.Freeze, hold.Pause: status.Pause}[rule.Kind]
		switch {
		case rule.Kind == hold.Shadow && status.Last != nil && status.Last.Mode != policywire.Active:
			add(rule.Name, wire.Note{}, time.Time{})
		case rule.Kind == hold.SilentAgent && (status.Last == nil || !status.SilentSince.IsZero()):
			add(rule.Name, wire.Note{}, status.SilentSince)
		case !rule.Applies(c):
		case pause != nil:
			add(rule.Name, pause.Note, pause.Since)
		case rule.Kind == hold.OutOfService:
			add(rule.Name, wire.Note{Reason: "the node is " + c.State}, time.Time{})
		case rule.Kind == hold.LimitsUnknown:
			add(rule.Name, wire.Note{}, time.Time{})
		default:
			for _, t := range status.Taints {
				if (t.Key == capacitywire.NeedToStopTaint) == (rule.Kind == hold.Drain) {
					add(rule.Name+", "+string(t.Key), t.Note, t.Since)
				}
			}
		}
	}
	return holds
}

// conditionsOf brings the conditions of a node's last report up to date.
func conditionsOf(status nodewire.NodeStatus, limits fleetwire.Limits) (c capacitywire.Conditions) {
	if status.Last != nil {
		c = status.Last.Inputs.Conditions
	}
	c.Capacity, c.Paused, c.Taints = status.Intended, status.Pause != nil, taint.Keys(status.Taints, nil, nil)
	return hold.ApplyFleetLimits(c, limits, taint.AnyManual(status.Taints, nil, nil), status.ClosedByTaint)
}

// DescribeHolds says in one line what holds a node back, and how to lift it.
func DescribeHolds(holds []Hold) string {
	var parts []string
	for _, h := range holds {
		text := h.Name
		if h.By != "" {
			text += " by " + h.By
		}
		if h.Reason != "" {
			text += " (" + h.Reason + ")"
		}
		parts = append(parts, text+": "+h.Lift)
	}
	return cmp.Or(strings.Join(parts, "; and "), "nothing")
}
