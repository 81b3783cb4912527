package policy

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Decide returns the size that a node should have, and why.
func Decide(r wire.Reading, rules wire.Rules) wire.Decision {
	d := &deliberation{reading: r, rules: rules, Decision: wire.Decision{
		Rule: string(cmp.Or(rules.Sizing, wire.ByThreshold)), Memory: wire.Keep, CPU: wire.Keep, Capacity: r.Capacity, Safeguards: []wire.Safeguard{},
	}}
	if !r.InService() {
		d.Reasons = []string{fmt.Sprintf("YARN has the node as %s, so it is left alone", r.State)}
		return d.Decision
	}

	d.Reasons = restraints(r.Conditions)
	if underFloor(r.Conditions) {
		return d.backToFloor()
	}
	memory, cpu := resources(r, rules)
	if r.Stopped && len(r.Taints) == 0 {
		return d.stop(!r.Paused && !memory.unknown() && !cpu.unknown() && memory.distance(memory.rules.Dropoff) >= 0)
	}
	if rules.Sizing == wire.ByForecast {
		memory = d.foresee(memory)
	}
	d.Memory, d.CPU = d.judge(memory), d.judge(cpu)
	memorySize, cpuSize := d.capped(memory), d.capped(cpu)
	if len(r.Taints) > 0 {
		return d.close(memory, cpuSize)
	}
	cpuHasRoom := d.CPU == wire.Overcommit

	switch {
	case d.Memory == wire.Dropoff && memory.notYet && memory.capacity < memory.allocated:
		d.explain(memory, "not dropped further, since it takes no new container as it is")
	case d.Memory == wire.Dropoff:
		memorySize = min(memorySize, d.drop(memory, memory.excess(), true))
	case d.Memory == wire.Overcommit && !cpuHasRoom && (!r.CountsVCores || cpu.unknown() || d.CPU == wire.Dropoff):
		d.Memory = d.keep(memory, "not grown, since more containers would need CPU too")
	case d.Memory == wire.Overcommit:
		d.Memory, memorySize = d.grow(memory, memorySize)
	}

	switch {
	case d.CPU == wire.Dropoff:
		cpuSize = min(cpuSize, d.drop(cpu, cpu.excess(), false))
		if !r.CountsVCores {
			d.explain(memory, "YARN ignores vcores here, so CPU pressure acts through memory")
			memorySize = min(memorySize, d.drop(memory, memory.allocated*cpu.excess()/cpu.physical, false))
		}
	case cpuHasRoom && (d.Memory == wire.Dropoff || memory.unknown()):
		d.CPU = d.keep(cpu, "not grown, since more containers would need memory too")
	case cpuHasRoom:
		d.CPU, cpuSize = d.grow(cpu, cpuSize)
	}

	d.Capacity = wire.Size{Memory: wire.MiB(memorySize), VCores: int(cpuSize)}
	return d.Decision
}

// deliberation is a decision in the making.
type deliberation struct {
	wire.Decision
	reading wire.Reading
	rules   wire.Rules
}

// stop is the decision under the emergency stop, which leaves the node as stock YARN would have it.
func (d *deliberation) stop(reopen bool) wire.Decision {
	d.Rule, d.Capacity = "stop", d.reading.Baseline
	if !reopen && d.Capacity.Exceeds(d.reading.Capacity) {
		d.Capacity, d.Safeguards = d.Capacity.Min(d.reading.Capacity), append(d.Safeguards, wire.SafeguardOnlyLowers)
	}
	return d.Decision
}

// close is the decision for a tainted node, whatever its usage.
func (d *deliberation) close(memory resource, vcores float64) wire.Decision {
	for _, verdict := range []*wire.Verdict{&d.Memory, &d.CPU} {
		if *verdict == wire.Overcommit {
			*verdict = wire.Keep
		}
	}
	d.Rule, d.Capacity = "taint", wire.Size{Memory: Closed(d.reading.Conditions, d.rules).Memory, VCores: int(vcores)}
	d.safeguard(wire.SafeguardFloor, memory, "closed at its floor, for %v", d.reading.Taints)
	return d.Decision
}

// judge places a resource's usage between its thresholds.
func (d *deliberation) judge(r resource) wire.Verdict {
	switch {
	case r.distance(r.rules.Dropoff) < 0:
		d.explain(r, "%s, over dropoff_threshold %s", r.usage(), percent(r.rules.Dropoff))
		return wire.Dropoff
	case r.unknown():
		return d.keep(r, "usage is unknown, and unknown is not idle")
	case r.distance(r.rules.Overcommit) > 0:
		d.explain(r, "%s, under overcommit_threshold %s", r.usage(), percent(r.rules.Overcommit))
		return wire.Overcommit
	}
	return d.keep(r, "%s, between the thresholds", r.usage())
}

// capped brings a size back under a cap that was lowered. A paused node's size is the operator's.
func (d *deliberation) capped(r resource) float64 {
	if r.capacity <= r.ceiling || d.reading.Paused {
		return r.capacity
	}
	d.safeguard(wire.SafeguardCap, r, "%s is over the cap of %s", r.amount(r.capacity), r.amount(r.ceiling))
	return r.ceiling
}

// grow returns the size of a resource that is under its overcommit threshold.
func (d *deliberation) grow(r resource, size float64) (wire.Verdict, float64) {
	room := r.room()
	filled := r.filled(d.rules.FillThreshold)
	switch {
	case d.reading.Paused:
		return d.keep(r, "not grown, since the node is paused"), size
	case !filled && size >= r.baseline:
		return d.keep(r, "not grown, since YARN has handed out only %s of it", percent(r.allocated/r.capacity)), size
	case room <= 0:
		return d.keep(r, "not grown, since new containers, dirty pages or a recent peak may take the rest"), size
	}

	from := size
	if r.name == "memory" {
		from = max(size, r.allocated) // a closed node is far smaller than what it runs
	}
	target := max(r.floor, math.Floor(from+(room+r.furtherUp)*r.rules.ChangeRatio))
	if !filled {
		target = min(target, r.baseline)
	}
	if target > r.ceiling {
		target = r.ceiling
		d.safeguard(wire.SafeguardCap, r, "held to the cap of %s", r.amount(r.ceiling))
	}
	// The last step back to the baseline is taken however small it is.
	reopens := size < r.baseline && target >= r.baseline
	if target == size || !reopens && d.tooSmall(r, target-size) || d.tooSoon(r) {
		return wire.Overcommit, size
	}
	d.explain(r, "grows by %s", r.amount(target-size))
	return wire.Overcommit, target
}

// drop returns the size of a resource that must shed an amount. It starts from
// what is allocated, since taking away unused capacity relieves nothing.
func (d *deliberation) drop(r resource, excess float64, urgent bool) float64 {
	if !urgent && d.tooSoon(r) {
		return r.capacity
	}
	from := min(r.capacity, r.allocated)
	if d.wait() > 0 {
		// The last drop has had no time to work. Do not add this one on top of it.
		from = r.allocated
	}
	target := min(r.ceiling, math.Floor(from-max(excess, r.minChange())))
	if target <= r.floor {
		target = r.floor
		d.safeguard(wire.SafeguardFloor, r, "held to the floor of %s", r.amount(r.floor))
	}
	if target >= r.capacity || target > r.floor && d.tooSmall(r, r.capacity-target) {
		return r.capacity
	}
	d.explain(r, "drops by %s", r.amount(r.capacity-target))
	return target
}

func (d *deliberation) tooSmall(r resource, change float64) bool {
	if change >= r.minChange() {
		return false
	}
	d.safeguard(wire.SafeguardMinChange, r, "a change of %s is under min_change %s", r.amount(change), r.amount(r.minChange()))
	return true
}

func (d *deliberation) tooSoon(r resource) bool {
	if d.wait() <= 0 {
		return false
	}
	d.safeguard(wire.SafeguardMinInterval, r, "waits %v more for min_interval", d.wait().Round(time.Second))
	return true
}

// wait is what is left of the minimum interval.
func (d *deliberation) wait() time.Duration {
	if d.reading.SinceResize == nil {
		return 0
	}
	return (d.rules.MinInterval - *d.reading.SinceResize).Std()
}

func (d *deliberation) keep(r resource, format string, args ...any) wire.Verdict {
	d.explain(r, format, args...)
	return wire.Keep
}

func (d *deliberation) safeguard(s wire.Safeguard, r resource, format string, args ...any) {
	if !slices.Contains(d.Safeguards, s) {
		d.Safeguards = append(d.Safeguards, s)
	}
	d.explain(r, format, args...)
}

func (d *deliberation) explain(r resource, format string, args ...any) {
	d.Reasons = append(d.Reasons, r.name+": "+fmt.Sprintf(format, args...))
}
