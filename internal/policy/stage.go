package policy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// NextStage returns the next stage of an eviction, from a fresh reading. A plan without a
// stage ends the eviction, and says why.
func NextStage(s Snapshot, rules wire.Rules, progress wire.Progress) wire.Plan {
	switch {
	case s.Paused:
		return wire.Plan{Reason: "the node is paused, so only the guard may evict"}
	case s.Stopped:
		return wire.Plan{Reason: "the emergency stop is on, so only the guard may evict"}
	case progress.Shortage == wire.ShortOfDisk:
		return freeDisk(s, rules)
	}
	p, known := pressureOf(s)
	rules = ConfidenceIn(s.Reading(rules), rules).Adjust(rules)
	l := LevelsOf(rules)
	switch closed := s.closed(rules); {
	case !known:
		return wire.Plan{Reason: "memory usage is unknown, which evicts nobody"}
	case !p.reaches(l.Evict):
		return wire.Plan{Reason: fmt.Sprintf("%v, under the eviction threshold of %s", p, percent(l.Evict))}
	case !progress.CloseTried && s.InService() && closed != s.Capacity:
		return wire.Plan{Stage: wire.StageClose, Size: closed, Reason: over(p, "eviction", l.Evict)}
	case p.allowance(l.Evict) == 0:
		return wire.Plan{Reason: p.fromOutside()}
	case p.dying > 0 && !p.reaches(l.Extreme):
		return wire.Plan{Stage: wire.StageWait, Reason: p.String()}
	}

	plan := evictContainers(s, rules, p, progress)
	if plan.Stage == "" && p.reaches(l.Extreme) {
		return extremeKill(s, rules, p, wire.BySignal, "extreme", l.Extreme)
	}
	return plan
}

// Guard returns what the guard does with a reading: ExtremeKill, at the critical level.
// It is the last line, so neither a pause nor YARN's view of the node holds it back.
func Guard(s Snapshot, rules wire.Rules) wire.Plan {
	p, known := pressureOf(s)
	switch critical := LevelsOf(rules).Critical; {
	case !known:
		return wire.Plan{Reason: "memory usage is unknown, which evicts nobody"}
	case !p.reaches(critical):
		return wire.Plan{Reason: fmt.Sprintf("%v, under the critical threshold of %s", p, percent(critical))}
	case p.allowance(critical) == 0:
		return wire.Plan{Reason: p.fromOutside()}
	default:
		return extremeKill(s, rules, p, wire.ByGuard, "critical", critical)
	}
}

func (s Snapshot) closed(rules wire.Rules) wire.Size {
	return ClosedSize(s.Reading(rules).Conditions, rules)
}

func over(p pressure, name string, level float64) string {
	return fmt.Sprintf("%v, at or over the %s threshold of %s", p, name, percent(level))
}

// evictContainers takes ordinary containers until the node is under its dropoff threshold,
// so that usage which hovers at the eviction threshold evicts once.
func evictContainers(s Snapshot, rules wire.Rules, p pressure, progress wire.Progress) wire.Plan {
	l, protect := LevelsOf(rules), rules.Eviction.Protect
	needed, allowance := p.excess(l.Dropoff), p.allowance(l.Dropoff)
	spare := func(c Container) string {
		if _, why := c.rank(protect); why != "" {
			return why
		}
		if rules.Eviction.SignalBudget == 0 || slices.Contains(progress.BudgetUsedUp, c.App) {
			return "its application's signal budget is used up, and YARN would not preempt it"
		}
		if slices.Contains(progress.BudgetUnknown, c.App) {
			return "its application's signal budget could not be checked, and YARN would not preempt it"
		}
		return ""
	}
	plan := wire.Plan{Stage: wire.StageContainers, Method: wire.BySignal, Reason: over(p, "eviction", l.Evict)}
	victims := choose(candidates(s, spare), protect, needed, allowance)
	if !p.reaches(l.Extreme) && p.without(heldBy(victims)).reaches(l.Evict) && len(victims) > 0 {
		victims, spare = nil, orElse(spare, "all that may be evicted together hold too little to relieve the node")
	}
	if !progress.NoPreemption {
		if preempted, size := preemption(s, rules, min(needed, allowance), victims); len(preempted) > 0 {
			victims, plan.Method, plan.Size = preempted, wire.ByPreemption, size
		}
	}
	return named(plan, s, protect, victims, spare)
}

// extremeKill spares nobody, and so takes only enough to get under its level.
func extremeKill(s Snapshot, rules wire.Rules, p pressure, method wire.Method, name string, level float64) wire.Plan {
	spare := func(Container) string { return "" }
	victims := choose(candidates(s, spare), rules.Eviction.Protect, p.excess(level), p.allowance(level))
	plan := wire.Plan{Stage: wire.StageExtremeKill, Method: method, Reason: over(p, name, level)}
	return named(plan, s, rules.Eviction.Protect, victims, spare)
}

func orElse(spare func(Container) string, why string) func(Container) string {
	return func(c Container) string { return cmp.Or(spare(c), why) }
}

func candidates(s Snapshot, spare func(Container) string) []Container {
	return slices.DeleteFunc(slices.Clone(s.Containers), func(c Container) bool {
		return c.unfit(s.Physical.Memory) != "" || spare(c) != ""
	})
}

// named puts the victims in a plan, and says of every other container why it is spared.
func named(plan wire.Plan, s Snapshot, protect wire.Protection, victims []Container, spare func(Container) string) wire.Plan {
	if len(victims) == 0 {
		plan = wire.Plan{Reason: plan.Reason + ", but no container may be evicted"}
	}
	for _, c := range victims {
		plan.Victims = append(plan.Victims, c.victim(protect))
	}
	for _, c := range s.Containers {
		if !slices.ContainsFunc(victims, func(v Container) bool { return v.ID == c.ID }) {
			why := cmp.Or(c.unfit(s.Physical.Memory), spare(c), "cheaper victims free enough")
			plan.Spared = append(plan.Spared, wire.Spared{ID: c.ID, Why: why})
		}
	}
	return plan
}
