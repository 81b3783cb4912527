package capacity

import (
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
)

// Queues are guaranteed shares of the cluster's total. So where YARN preempts, a total that falls
// under what is allocated puts queues over their shares, and YARN ends their containers. A node
// there is never lowered at once. It follows its allocation down as containers end.

// PreemptionFloor returns the smallest size at which YARN preempts nothing of an allocation.
//
// That is just under the allocation if the cluster can spare it: a container that ends then leaves too
// little room for one of its size. Otherwise it is just over, where nothing more fits either, but where YARN
// refills what ends. The room that such a node keeps is what lets others go under.
func PreemptionFloor(p policy.Preemption, c capacitywire.Conditions, allocated wire.Size) wire.Size {
	size := wire.Size{Memory: least(c.Baseline.Memory, c.Capacity.Memory, allocated.Memory, p.Spare.Memory, p.Minimum.Memory)}
	if c.CountsVCores {
		size.VCores = least(c.Baseline.VCores, c.Capacity.VCores, allocated.VCores, p.Spare.VCores, p.Minimum.VCores)
	}
	return size
}

func least[T wire.MiB | int](baseline, capacity, allocated, spare, minimum T) T {
	if spare > 0 || allocated == 0 {
		return max(0, allocated-1)
	}
	size := allocated + max(0, minimum-1)
	for _, enough := range []T{baseline, capacity} {
		if enough >= allocated {
			size = min(size, enough)
		}
	}
	return size
}

// Following reports whether the node is under its allocation where YARN preempts.
func Following(s policy.Snapshot) bool {
	return s.Preemption != nil && staying(s).Memory > s.Capacity.Memory
}

// staying is the allocation without the victims that are on their way out.
func staying(s policy.Snapshot) wire.Size {
	var listed, leaving, alive wire.Size
	for _, c := range s.Containers {
		// YARN's total leaves out opportunistic containers.
		if c.Opportunistic {
			continue
		}
		if listed = listed.Plus(c.Request); c.Dying {
			leaving = leaving.Plus(c.Request)
		} else if c.State == "" && (c.Usage.Memory == nil || c.UsedMemory() > 0) {
			alive = alive.Plus(c.Request)
		}
	}
	// The ResourceManager knows of a container before the node lists it, and forgets a victim first.
	granted := s.Granted.Or(listed)
	staying := granted.Min(granted.Max(listed).Minus(leaving))
	// It also counts a victim for a heartbeat after its exit. That is no reason to raise the node again.
	return staying.Min(alive.Max(s.Capacity.Plus(wire.Size{Memory: 1, VCores: 1})))
}

// floorOf returns the smallest size at which YARN preempts nothing of what is to stay on the node.
func floorOf(s policy.Snapshot) wire.Size {
	if s.Preemption == nil {
		return wire.Size{}
	}
	return PreemptionFloor(*s.Preemption, s.Conditions, staying(s))
}
