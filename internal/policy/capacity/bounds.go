package capacity

import (
	"fmt"

	"github.com/headroom-scheduler/headroom/internal/policy/hold"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

// Stock YARN's allocation limits, for a node whose scheduler is not known.
var (
	StockMinimum = wire.Size{Memory: wire.GiB, VCores: 1}
	StockMaximum = wire.Size{Memory: 8 * wire.GiB, VCores: 4}
)

// Floor returns the least size of a node. It defaults to YARN's maximum
// allocation, so that closing nodes never makes a pending request invalid. It is
// never under YARN's minimum, with which the NodeManager would exit at the next
// failover, and never over the baseline.
func Floor(configured, minimum, maximum, baseline wire.Size) wire.Size {
	return configured.Or(maximum).Or(StockMaximum).Max(minimum.Or(StockMinimum)).Min(baseline)
}

// Bounds returns the range within which a node may be sized. A node that is
// configured above max_ratio keeps its baseline: only pressure goes below that.
// Both ends give way to the least size at which YARN preempts nothing.
func Bounds(c capacitywire.Conditions, rules policywire.Rules) capacitywire.Bounds {
	ceiling := wire.Size{
		Memory: wire.MiB(float64(c.Physical.Memory) * rules.Memory.MaxRatio),
		VCores: int(float64(c.Physical.VCores) * rules.CPU.MaxRatio),
	}
	floor := c.Bounds.Floor.Or(StockMaximum).Min(c.Baseline)
	if hold.Imposes(c, hold.NoGrowth) {
		floor = c.Baseline
	}
	switch {
	case hold.Imposes(c, hold.ToBaseline):
		ceiling = c.Baseline
	case hold.Imposes(c, hold.NoOvercommit):
		ceiling = ceiling.Min(c.Capacity)
	}
	return capacitywire.Bounds{Floor: floor.Max(c.PreemptionFloor), Cap: ceiling.Min(c.Bounds.Cap.Or(ceiling)).Max(c.Baseline).Max(c.PreemptionFloor)}
}

// CheckResize says why a node may not go from its capacity to a size, if it may not.
// A resource that stays as it is may be out of bounds: someone else put it there.
func CheckResize(c capacitywire.Conditions, rules policywire.Rules, to wire.Size) error {
	limits := Bounds(c, rules)
	from := c.Capacity
	switch {
	case underFloor(c) && to == atFloor(c):
	case c.Paused && to.Exceeds(from):
		return fmt.Errorf("the node is paused, so it may not grow to %v", to)
	case hold.Imposes(c, hold.ToFloor) && Opens(c, to):
		return fmt.Errorf("the node has %v, so it may not grow to %v", c.Taints, to)
	case to.Memory != from.Memory && to.Memory < limits.Floor.Memory,
		to.VCores != from.VCores && to.VCores < limits.Floor.VCores:
		return fmt.Errorf("%v is under the floor of %v", to, limits.Floor)
	case to.Memory != from.Memory && to.Memory > limits.Cap.Memory,
		to.VCores != from.VCores && to.VCores > limits.Cap.VCores:
		return fmt.Errorf("%v is over the cap of %v", to, limits.Cap)
	}
	return nil
}

// Opens reports whether a size would let more containers onto a node.
func Opens(c capacitywire.Conditions, to wire.Size) bool {
	return to.Exceeds(c.Capacity.Max(c.PreemptionFloor))
}

// ClosedSize is the size at which YARN places nothing more on a node, unless it runs less than that.
func ClosedSize(c capacitywire.Conditions, rules policywire.Rules) wire.Size {
	return wire.Size{Memory: min(c.Capacity.Memory, Bounds(c, rules).Floor.Memory), VCores: c.Capacity.VCores}
}
