package policy

import (
	"fmt"
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// A node that is tainted must get this far back from the threshold before it counts as well.
const (
	recovery     = 0.8  // times the threshold
	diskRecovery = 0.03 // of the disk
)

// health is an inspection's verdict.
type health int

const (
	healthy health = iota
	unhealthy
	unknown
)

// inspection looks for one taint's condition. With tainted set it uses the laxer threshold.
type inspection func(r wire.Reading, rules wire.Rules, tainted bool) (health, string)

// Inspect adds a reading to a node's findings, given its taints and the time of the last
// inspection. What cannot be read raises no taint, and clears none.
func Inspect(findings []wire.Finding, taints []wire.Taint, r wire.Reading, rules wire.Rules, last, now time.Time) []wire.Finding {
	var next []wire.Finding
	for _, i := range []struct {
		key     wire.TaintKey
		inspect inspection
	}{{wire.HighLoadTaint, inspectLoad}, {wire.HighDiskTaint, inspectDisks}, {wire.LowResourceTaint, inspectLeft}} {
		f := wire.Finding{Key: i.key}
		if at := slices.IndexFunc(findings, func(f wire.Finding) bool { return f.Key == i.key }); at >= 0 {
			f = findings[at]
		}
		tainted := slices.ContainsFunc(taints, func(t wire.Taint) bool { return t.Key == i.key && !t.Manual })
		if verdict, reason := i.inspect(r, rules, tainted); verdict == unhealthy || verdict == unknown && tainted {
			if f.Seen.IsZero() || f.Seen.Before(last) {
				f.Since = now
			}
			f.Reason, f.Seen = reason, now
		}
		if !f.Seen.IsZero() {
			next = append(next, f)
		}
	}
	return next
}

func eased(threshold float64, tainted bool) float64 {
	if tainted {
		return threshold * recovery
	}
	return threshold
}

func inspectLoad(r wire.Reading, rules wire.Rules, tainted bool) (health, string) {
	t := rules.Taints
	if r.Load != nil && t.Load > 0 && *r.Load >= eased(t.Load, tainted)*float64(r.Physical.VCores) {
		return unhealthy, fmt.Sprintf("the load average is %.1f on %d cores, and load_threshold is %.4g for each", *r.Load, r.Physical.VCores, t.Load)
	}
	if s := r.Stalls; s != nil && t.Stall > 0 && max(s.CPU, s.IO) >= eased(t.Stall, tainted) {
		return unhealthy, fmt.Sprintf("all work stalls on CPU %s of the time and on I/O %s, and stall_threshold is %s", percent(s.CPU), percent(s.IO), percent(t.Stall))
	}
	if r.NodeUsage.Memory == nil {
		return unknown, "the node cannot be read"
	}
	return healthy, ""
}

// inspectDisks waits for half of the disks: YARN works round one that is full.
func inspectDisks(r wire.Reading, rules wire.Rules, tainted bool) (health, string) {
	threshold, on := DiskThreshold(r.Disks, rules)
	limit := threshold
	if tainted {
		limit -= diskRecovery
	}
	switch {
	case !on:
		return healthy, ""
	case r.Disks == nil:
		return unknown, "the local disks cannot be read"
	case r.Disks.Half >= limit:
		return unhealthy, fmt.Sprintf("at least half of the local disks are %s full or more, and the disk threshold is %s", percent(r.Disks.Half), percent(threshold))
	case r.Disks.HalfAtMost >= limit:
		return unknown, "too many of the local disks do not answer"
	}
	return healthy, ""
}

func inspectLeft(r wire.Reading, rules wire.Rules, tainted bool) (health, string) {
	memory, _ := resources(r, rules)
	left := memory.leftForYARN() / max(1, min(memory.baseline, memory.physical))
	switch stall := rules.Taints.Stall; {
	case r.Stalls != nil && stall > 0 && r.Stalls.Memory >= eased(stall, tainted):
		return unhealthy, fmt.Sprintf("all work stalls on memory %s of the time, and stall_threshold is %s", percent(r.Stalls.Memory), percent(stall))
	case rules.Taints.Left == 0:
		return healthy, ""
	case memory.unknown():
		return unknown, "memory usage is unknown"
	case eased(left, tainted) < rules.Taints.Left:
		return unhealthy, fmt.Sprintf("processes outside YARN leave it %s, which is %s of its baseline, and left_threshold is %s",
			memory.amount(memory.leftForYARN()), percent(left), percent(rules.Taints.Left))
	}
	return healthy, ""
}
