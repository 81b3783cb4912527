package capacity

import (
	"fmt"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
)

// ShareFloor lowers a node's floor to YARN's minimum allocation while other nodes keep requests valid.
// A configured floor stays, and so does one whose minimum is not known.
func ShareFloor(c capacitywire.Conditions, configured, minimum wire.Size, holders capacitywire.FloorHolders, host string) capacitywire.Conditions {
	holder, _ := holders.Find(host)
	full := c.Bounds.Floor.Memory
	c.Floors = capacitywire.Floors{Full: full, Low: full, HolderSince: holder.Since}
	if configured.Memory == 0 && minimum.Memory > 0 {
		c.Floors.Low = min(full, minimum.Memory)
	}
	if heldByOthers(c.Floors, holders, host) {
		c.Bounds.Floor.Memory = c.Floors.Low
	}
	return c
}

func heldByOthers(floors capacitywire.Floors, holders capacitywire.FloorHolders, host string) bool {
	_, holder := holders.Find(host)
	return !holder && holders.Memory >= floors.Full
}

// ReportedFloor is the floor that a worker goes by. An agent that has just started, or has no Redis, has not heard of
// the holders. That is no reason to reopen its node, and neither is a fleet that does not answer the worker.
func ReportedFloor(c nodewire.DecideInput) wire.Size {
	in := c.Report.Reading
	if underFloor(in.Conditions) && (c.Unanswered.FleetLimits || heldByOthers(in.Floors, c.FleetLimits.FloorHolders, c.State.Host)) {
		in.Bounds.Floor.Memory = max(in.Floors.Low, in.Capacity.Memory)
	}
	return in.Bounds.Floor
}

// underFloor reports whether a node that went under its full floor is needed at that size again.
func underFloor(c capacitywire.Conditions) bool {
	return c.Floors.Low < c.Floors.Full && c.Capacity.Memory < c.Bounds.Floor.Memory && !c.Paused
}

// atFloor is the size to which such a node returns, even if it is tainted.
func atFloor(c capacitywire.Conditions) wire.Size {
	return wire.Size{Memory: c.Bounds.Floor.Memory, VCores: c.Capacity.VCores}
}

func (d *decider) backToFloor() capacitywire.Decision {
	d.Rule, d.Capacity = "floor", atFloor(d.reading.Conditions)
	d.Safeguards = append(d.Safeguards, capacitywire.SafeguardFloor)
	d.Reasons = append(d.Reasons, fmt.Sprintf("no other node is known to keep %v, and YARN refuses a request that fits no node", d.Capacity.Memory))
	return d.Decision
}
