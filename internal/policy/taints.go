package policy

import (
	"fmt"
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Input are what decides a node's taints.
type Input struct {
	Taints   []wire.Taint
	Findings []wire.Finding
	// UntaintedAt is when an operator last removed a taint. What was seen before is forgiven.
	UntaintedAt        time.Time
	NodeManagerStarted time.Time
	Now                time.Time
}

// Changes returns the taints that a node should gain, and those that it should lose.
func Changes(s Input, rules wire.TaintRules) (gain []wire.Taint, lose []wire.TaintRequest) {
	for _, t := range s.Taints {
		if why := s.ended(t, rules); why != "" {
			lose = append(lose, wire.TaintRequest{Key: t.Key, Note: wire.Note{Reason: why}})
		}
	}
	for _, f := range s.Findings {
		sustain := rules.Sustain.Std()
		taint := wire.Taint{Key: f.Key, Effect: wire.NoSchedule, Since: s.Now, Note: wire.Note{Reason: f.Reason}}
		switch f.Key {
		case wire.OOMTaint, wire.HighDiskTaint:
			sustain = 0 // neither is a spike that passes
		case wire.NeedToStopTaint: // a pod's own drain counts as an operator's, so no limit of the fleet's keeps it open
			sustain, taint.Manual, taint.NodeManagerStarted = 0, true, s.NodeManagerStarted
		}
		tainted := slices.ContainsFunc(s.Taints, func(t wire.Taint) bool { return t.Key == f.Key && s.ended(t, rules) == "" })
		if !tainted && f.Seen.Sub(f.Since) >= sustain && f.Seen.After(s.UntaintedAt) && s.Now.Sub(f.Seen).Abs() < rules.Hold.Std() {
			gain = append(gain, taint)
		}
	}
	return gain, lose
}

// ended says why a taint no longer stands, or "".
func (s Input) ended(t wire.Taint, rules wire.TaintRules) string {
	switch {
	case !t.Until.IsZero() && !s.Now.Before(t.Until):
		return "its time is up"
	case !t.NodeManagerStarted.IsZero() && s.NodeManagerStarted.After(t.NodeManagerStarted):
		return "the NodeManager has restarted"
	case t.Manual:
		return ""
	}
	seen := t.Since
	for _, f := range s.Findings {
		if f.Key == t.Key && f.Seen.After(seen) {
			seen = f.Seen
		}
	}
	// A time far ahead is that of a clock which has since been set back.
	if s.Now.Sub(seen).Abs() < rules.Hold.Std() {
		return ""
	}
	return fmt.Sprintf("the node has been well for %v", rules.Hold)
}

// Keys returns the keys of the taints that a node has after gains and losses.
func Keys(taints, gain []wire.Taint, lose []wire.TaintRequest) (keys []wire.TaintKey) {
	for _, key := range wire.TaintKeys() {
		has := func(t wire.Taint) bool { return t.Key == key }
		lost := slices.ContainsFunc(lose, func(t wire.TaintRequest) bool { return t.Key == key })
		if slices.ContainsFunc(gain, has) || slices.ContainsFunc(taints, has) && !lost {
			keys = append(keys, key)
		}
	}
	return keys
}

// AnyManual reports whether an operator's taint is among those that a node has after gains and losses.
func AnyManual(taints, gain []wire.Taint, lose []wire.TaintRequest) bool {
	manual := func(taints []wire.Taint) []wire.Taint {
		return slices.DeleteFunc(slices.Clone(taints), func(t wire.Taint) bool { return !t.Manual })
	}
	return len(Keys(manual(taints), manual(gain), lose)) > 0
}
