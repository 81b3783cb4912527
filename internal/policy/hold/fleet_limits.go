package hold

import (
	"fmt"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
)

// ApplyFleetLimits adds the fleet's limits to a node's conditions. Automatic taints close the node only if it is
// closed already, or if max_closed allows one more. Otherwise they are waived. An operator's taints always close it.
// A busy CPU never closes a node by itself: it may cost only what Headroom added.
func ApplyFleetLimits(c capacitywire.Conditions, r fleetwire.Limits, manual, closed bool) capacitywire.Conditions {
	c.Stopped, c.Frozen, c.BaselineTaints = r.Stop != nil, r.Freeze != nil || c.Unanswered.FleetLimits, nil
	noPermit := (r.MaxClosedReached || c.Unanswered.ClosePermit) && !closed && !c.Paused
	if !manual && (c.Stopped || noPermit || onlyBusy(c.Taints)) {
		c.Taints, c.BaselineTaints = nil, c.Taints
	}
	return c
}

func onlyBusy(taints []capacitywire.TaintKey) bool {
	return slices.Equal(taints, []capacitywire.TaintKey{capacitywire.HighLoadTaint})
}

// FleetLimitReasons says what the fleet keeps a node from doing.
func FleetLimitReasons(c capacitywire.Conditions) (reasons []string) {
	switch {
	case c.Stopped:
		reasons = append(reasons, "the emergency stop holds the node at its baseline")
	case onlyBusy(c.BaselineTaints):
		reasons = append(reasons, fmt.Sprintf("%v holds the node to its baseline", c.BaselineTaints))
	case len(c.BaselineTaints) > 0 && c.Unanswered.ClosePermit:
		reasons = append(reasons, fmt.Sprintf("the fleet did not say whether one more node may be closed, so %v only holds this one to its baseline", c.BaselineTaints))
	case len(c.BaselineTaints) > 0:
		reasons = append(reasons, fmt.Sprintf("too many nodes are closed, so %v only holds this one to its baseline", c.BaselineTaints))
	case c.Unanswered.FleetLimits:
		reasons = append(reasons, "it is not known whether the emergency stop is on, so the node does not grow")
	case c.Frozen:
		reasons = append(reasons, "growth is frozen across the fleet")
	}
	return reasons
}
