package policy

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// ApplyFleetLimits puts a node under its fleet's restraint. Automatic taints close it only if it is
// closed already, or the fleet has room for one more. An operator's always do.
// A busy CPU never closes a node by itself: it may cost only what Headroom added.
func ApplyFleetLimits(c wire.Conditions, r wire.Limits, manual, closed bool) wire.Conditions {
	c.Stopped, c.Frozen, c.BaselineTaints = r.Stop != nil, r.Freeze != nil || c.Unanswered.FleetLimits, nil
	if !manual && (c.Stopped || (r.MaxClosedReached || c.Unanswered.ClosePermit) && !closed && !c.Paused) {
		c.Taints, c.BaselineTaints = nil, c.Taints
	}
	if !manual && onlyBusy(c.Taints) {
		c.Taints, c.BaselineTaints = nil, c.Taints
	}
	return c
}

func onlyBusy(taints []wire.TaintKey) bool {
	return slices.Equal(taints, []wire.TaintKey{wire.HighLoadTaint})
}

// AnyManual reports whether an operator's taint is among those that a node has after gains and losses.
func AnyManual(taints, gain []wire.Taint, lose []wire.TaintRequest) bool {
	manual := func(taints []wire.Taint) []wire.Taint {
		return slices.DeleteFunc(slices.Clone(taints), func(t wire.Taint) bool { return !t.Manual })
	}
	return len(Keys(manual(taints), manual(gain), lose)) > 0
}

// fleetLimitReasons says what the fleet keeps a node from doing.
func fleetLimitReasons(c wire.Conditions) (reasons []string) {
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

const (
	// killMemory is the time in which a kill fades to 1/e.
	killMemory = 10 * time.Minute
	// A node is gone once it has missed this many resyncs, and then has had time to restart.
	missedResyncs = 3
	restartTime   = 5 * time.Minute
	// A freeze takes kills on this many nodes. Fewer are for taints to deal with.
	minFreezeNodes = 3
)

// Fade returns what is left of a recent kill after some time.
func Fade(elapsed time.Duration) float64 {
	return math.Exp(-max(0, elapsed).Seconds() / killMemory.Seconds())
}

// Present reports whether a node still counts as part of its fleet.
func Present(m wire.NodeMemo, now time.Time) bool {
	if m.Totals == nil {
		return m.ClosedByTaint || m.Leased // its first account is still to come
	}
	return now.Sub(m.Totals.Time) < missedResyncs*m.Totals.Resync.Std()+restartTime
}

// Health takes a fleet's vitals.
func Health(nodes []wire.NodeMemo, limits wire.FleetRules, now time.Time) wire.Health {
	limits = cmp.Or(limits, Default().Fleet)
	v := wire.Health{Evictions: wire.KillRate{Limit: limits.MaxEvictionRate}, OOMs: wire.KillRate{Limit: limits.MaxOOMRate}}
	// A node counts for as long as the rate takes to halve twice.
	add := func(toll *wire.KillRate, kills float64) {
		if toll.Rate += kills; kills >= 0.25 {
			toll.Nodes++
		}
	}
	for _, node := range nodes {
		if !Present(node, now) {
			continue
		}
		if v.Present++; node.ClosedByTaint {
			v.ClosedNodes++
		}
		if a := node.Totals; a != nil && a.Mode == wire.Active {
			v.Containers += a.Containers
			add(&v.Evictions, a.RecentEvictions*Fade(now.Sub(a.Time)))
			add(&v.OOMs, a.RecentOOMs*Fade(now.Sub(a.Time)))
		}
	}
	v.Evictions.Rate /= float64(max(1, v.Containers))
	v.OOMs.Rate /= float64(max(1, v.Containers))
	// The nudge keeps 29% of 100 from being 28.
	v.MaxClosed = max(1, int(limits.MaxClosed*float64(v.Present)+1e-9))
	return v
}

// FreezeReason says why growth must be frozen, or "". A freeze lasts until the rate is under half its limit.
func FreezeReason(v wire.Health, frozen bool) string {
	judge := func(kills, key string, t wire.KillRate) string {
		level := t.Limit
		if frozen {
			level /= 2
		}
		if t.Limit == 0 || t.Nodes < minFreezeNodes || t.Rate <= level {
			return ""
		}
		return fmt.Sprintf("recent %s, on %d nodes, come to %s of the running containers, and %s is %s", kills, t.Nodes, percent(t.Rate), key, percent(t.Limit))
	}
	return cmp.Or(judge("evictions", "max_eviction_rate", v.Evictions), judge("kernel OOM kills", "max_oom_rate", v.OOMs))
}

// Urgent reports whether a resize must not wait for its turn: it shrinks a node that is short of memory, or tainted.
func Urgent(why wire.Explanation) bool {
	return why.Decision.Capacity.Memory < why.Inputs.Capacity.Memory && (why.Decision.Memory == wire.Dropoff || len(why.Inputs.Taints)+len(why.Inputs.BaselineTaints) > 0)
}

// Postpone takes the order out of a ruling, for the ResourceManager's sake. The agent will ask again.
func Postpone(r wire.DecideResult) wire.DecideResult {
	d := &r.Explanation.Decision
	reason := fmt.Sprintf("the change to %v waits for worker.resizes_per_second", d.Capacity)
	d.Capacity, d.Safeguards, d.Reasons = r.Event.From, append(d.Safeguards, wire.SafeguardRateLimit), append(d.Reasons, reason)
	r.Resize, r.Event.Action, r.Event.Result, r.Event.To = false, wire.ActionKeep, wire.Done, r.Event.From
	r.Event.Reason += "; " + reason
	return r
}

// StopSpread is the time over which a fleet's agents give their extra capacity back for a stop: 250 a second.
func StopSpread(r wire.Limits) time.Duration { return time.Duration(r.Nodes) * time.Second / 250 }

// ReportSpread is the time over which they report any other change that the restraint brings: 20 a second.
func ReportSpread(r wire.Limits) time.Duration { return time.Duration(r.Nodes) * time.Second / 20 }
