package reconcile

import (
	"slices"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
)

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
