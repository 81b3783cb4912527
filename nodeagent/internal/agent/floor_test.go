package agent_test

import (
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
)

var heldElsewhere = capacitywire.FloorHolders{Nodes: []capacitywire.FloorHolder{{Host: "dn-2", Confirmed: true}}, Memory: 8000}

// drained starts the agent of an empty node that an operator has closed.
func (r *rig) drained(holders capacitywire.FloorHolders) {
	r.containers, r.fleetLimits.FloorHolders = []*container{}, holders
	r.initial.Taints = []capacitywire.Taint{{Key: capacitywire.HighDiskTaint, Manual: true}}
	r.start()
}

func TestAClosedNodeReturnsToItsFloorWhenTheHoldersAreLost(t *testing.T) {
	timeline(t, func(r *rig) {
		r.drained(heldElsewhere)
		r.after(time.Minute, size(1000))
		r.set(func() { r.fleetLimits.FloorHolders = capacitywire.FloorHolders{} })
		r.after(time.Minute, size(8000))
	})
}

func TestAClosedNodeStaysLowWhileItsAgentHearsNothing(t *testing.T) {
	timeline(t, func(r *rig) {
		r.cacheErr = errDown
		r.drained(heldElsewhere)
		r.after(time.Minute, size(1000))
		writes := len(get(r.world, &r.writes))
		r.crash()
		r.start()
		r.after(30*time.Minute, size(1000))
		if got := get(r.world, &r.writes); len(got) != writes {
			t.Errorf("the node was resized again: %v", got)
		}
	})
}

func TestAConfiguredFloorStandsBesideHolders(t *testing.T) {
	timeline(t, func(r *rig) {
		r.cfg.Bounds.Floor.Memory = 4000
		r.drained(heldElsewhere)
		r.after(time.Minute, size(4000))
	})
}
