// Package roster describes each node in brief, in the same words for `node list` and the dashboard.
package roster

import (
	"slices"
	"strings"
	"time"

	"github.com/headroom-scheduler/headroom/internal/cache"
	"github.com/headroom-scheduler/headroom/internal/policy/taint"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

// State is one of these, or YARN's word for a node that is out of service.
type State string

// The states.
const (
	OK       State = "ok"
	Shrunk   State = "shrunk" // under its baseline
	Paused   State = "paused"
	Draining State = "draining"
	Tainted  State = "tainted"
	Stopped  State = "stopped"
	Waived   State = "waived" // tainted, but not closed
	Silent   State = "silent"
	New      State = "new"
	Unknown  State = "unknown"
)

// Row is a node in brief.
type Row struct {
	wire.Node
	State     State                   `json:"state"`
	Mode      policywire.Mode         `json:"mode,omitempty"`
	Class     string                  `json:"class,omitempty"`
	Baseline  wire.Size               `json:"baseline,omitzero"`
	Capacity  wire.Size               `json:"capacity,omitzero"`
	Allocated wire.Size               `json:"allocated,omitzero"`
	Physical  wire.Size               `json:"physical,omitzero"`
	Usage     wire.Usage              `json:"node_usage"`
	Taints    []capacitywire.TaintKey `json:"taints,omitempty"`
	// Time is that of the reading: seconds old from Redis, and else that of the last report.
	Time  time.Time `json:"time,omitzero"`
	Error string    `json:"error,omitempty"`
}

// OfView describes a node by what its agent last saw.
func OfView(node wire.Node, view cache.View) Row {
	r := view.Reading
	state := OK
	switch {
	case !r.InService():
		state = State(strings.ToLower(r.State))
	case r.Paused:
		state = Paused
	case slices.Contains(r.Taints, capacitywire.NeedToStopTaint):
		state = Draining
	case len(r.Taints) > 0:
		state = Tainted
	case r.Stopped:
		state = Stopped
	case len(r.BaselineTaints) > 0:
		state = Waived
	case r.Baseline.Exceeds(r.Capacity):
		state = Shrunk
	}
	return Row{
		Node: node, State: state, Mode: view.Mode, Class: view.Class, Time: view.Time,
		Physical: r.Physical, Baseline: r.Baseline, Capacity: r.Capacity, Allocated: r.Allocated, Usage: r.NodeUsage, Taints: slices.Concat(r.Taints, r.BaselineTaints),
	}
}

// OfStatus describes a node by what its workflow knows.
func OfStatus(status nodewire.NodeStatus) Row {
	if status.Last == nil {
		r := Row{Node: status.Node, State: New}
		if status.Pause != nil {
			r.State = Paused
		}
		return r
	}
	view := cache.View{Time: status.ReportedAt, Mode: status.Last.Mode, Class: status.Last.Class, Reading: status.Last.Inputs}
	view.Reading.Capacity, view.Reading.Paused = status.Intended, status.Pause != nil
	if view.Reading.Taints = taint.Keys(status.Taints, nil, nil); len(view.Reading.BaselineTaints) > 0 && !taint.AnyManual(status.Taints, nil, nil) {
		view.Reading.Taints, view.Reading.BaselineTaints = nil, view.Reading.Taints
	} else {
		view.Reading.BaselineTaints = nil
	}
	r := OfView(status.Node, view)
	if !status.SilentSince.IsZero() {
		r.State = Silent
	}
	return r
}
