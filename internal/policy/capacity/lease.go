package capacity

import (
	"fmt"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
)

// KeptSmall reports whether a node under its baseline is there by an operator's wish, or because its pod is ending.
func KeptSmall(c capacitywire.Conditions) bool { return c.Paused || c.Drained() }

// Leases reports whether a size is one that must be undone when Headroom goes.
func Leases(c capacitywire.Conditions, size wire.Size) bool {
	return size.Exceeds(c.Baseline) || size != c.Baseline && !KeptSmall(c)
}

// Shrinking reports whether a node that runs more than its baseline is as near to it as it can be.
func Shrinking(c capacitywire.Conditions) bool {
	return c.PreemptionFloor.Exceeds(c.Baseline) && !c.Capacity.Exceeds(c.PreemptionFloor.Max(c.Baseline))
}

// Restore decides the next step of a node towards its baseline. Without raise it only lowers.
func Restore(c capacitywire.Conditions, raise bool, reason string) capacitywire.Decision {
	d := capacitywire.Decision{Rule: "lease", Capacity: c.Baseline, Safeguards: []capacitywire.Safeguard{}, Reasons: []string{reason}}
	if !raise && d.Capacity.Exceeds(c.Capacity) {
		d.Capacity, d.Safeguards = d.Capacity.Min(c.Capacity), append(d.Safeguards, capacitywire.SafeguardOnlyLowers)
	}
	if c.PreemptionFloor.Exceeds(d.Capacity) {
		d.Capacity, d.Safeguards = d.Capacity.Max(c.PreemptionFloor), append(d.Safeguards, capacitywire.SafeguardAllocation)
		d.Reasons = append(d.Reasons, fmt.Sprintf("YARN would preempt under %v, so the node follows its containers down as they end", d.Capacity))
	}
	return d
}
