package eviction

import (
	"cmp"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/policy/capacity"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

// A job does not count a preemption as a failure, which is worth some lost work:
// twice that of the best victims, and a minute of one core for each of its own.
const (
	preemptionPremium = 2
	preemptionSlack   = 60
)

// preemption predicts whom YARN would take to free what is needed, and returns them with
// the size that makes it do so. It returns none unless the prediction is certain, and the
// victims are about as good as those that a signal would take.
func preemption(s policy.Snapshot, rules policywire.Rules, needed wire.MiB, signalled []policy.Container) ([]policy.Container, wire.Size) {
	order, known := preemptionOrder(s)
	if !known || needed <= 0 || !s.InService() || s.Capacity != closedSize(s, rules) {
		return nil, wire.Size{}
	}
	// YARN breaks ties as it likes, so containers that are level go together.
	count, left := 0, s.Granted.Memory
	for ; count < len(order) && (needed > 0 || byPreemption(order[count-1], order[count]) == 0); count++ {
		needed, left = needed-order[count].UsedMemory(), left-order[count].Request.Memory
	}
	victims := order[:count]

	// YARN ignores a write of the size that the node has, so the odd MiB keeps this one
	// apart from the closed size, before and after. Too few vcores would take more victims.
	limits := capacity.Bounds(s.Conditions, rules)
	size := wire.Size{Memory: left + 1, VCores: s.Capacity.VCores}
	if s.CountsVCores || s.Granted.VCores <= limits.Cap.VCores {
		size.VCores = max(size.VCores, s.Granted.VCores)
	}
	if needed > 0 || count > evictionwire.MaxVictims || left < limits.Floor.Memory || size.Exceeds(limits.Cap) ||
		!acceptable(victims, signalled, rules.Eviction.Protect) {
		return nil, wire.Size{}
	}
	return victims, size
}

// preemptionOrder reports false unless the ResourceManager has just the containers that the node lists.
func preemptionOrder(s policy.Snapshot) ([]policy.Container, bool) {
	var listed wire.Size
	for _, c := range s.Containers {
		// YARN's total leaves out opportunistic containers, and it takes them first.
		if c.GrantedAt.IsZero() || c.Opportunistic || c.Request.Memory <= 1 {
			return nil, false
		}
		listed = listed.Plus(c.Request)
	}
	return slices.SortedFunc(slices.Values(s.Containers), byPreemption), listed == s.Granted
}

// byPreemption is YARN's order: masters last, and else the newest first.
func byPreemption(a, b policy.Container) int {
	last := func(c policy.Container) int {
		if c.Master {
			return 1
		}
		return 0
	}
	return cmp.Or(cmp.Compare(last(a), last(b)), b.GrantedAt.Compare(a.GrantedAt))
}

func acceptable(victims, signalled []policy.Container, protect policywire.Protection) bool {
	var excess float64 // of work lost
	for _, c := range signalled {
		excess -= preemptionPremium * workOf(c)
	}
	for _, c := range victims {
		if rank, _ := rankOf(c, protect); rank != ordinary || c.Dying || c.Stuck || c.State != "" || c.Usage.Memory == nil {
			return false
		}
		if len(signalled) > 0 && c.Priority > signalled[len(signalled)-1].Priority {
			return false
		}
		excess += workOf(c) - preemptionSlack
	}
	// With nobody to signal, the alternative is to wait for ExtremeKill.
	return len(signalled) == 0 || excess <= 0
}
