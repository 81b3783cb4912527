package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Volume is a filesystem that holds some of YARN's local directories.
type Volume struct {
	Dirs  []string `json:"dirs"`
	Used  Space    `json:"used"`
	Total Space    `json:"total"`
	// Users are measured only on a volume that is over the threshold.
	Users []DiskUser `json:"holders,omitempty"`
	// Unmeasured is true without a recent walk that could read everything, so Holders may lack some.
	Unmeasured bool `json:"unmeasured,omitempty"`
	// Unanswered is true of a disk that hangs. Its amounts are unknown.
	Unanswered bool `json:"unanswered,omitempty"`
}

// Space is an amount of disk. A total of zero is no limit.
type Space struct {
	Disk   wire.MiB `json:"disk_mb"`
	Inodes int64    `json:"inodes"`
}

// DiskUser is an application that has files on a volume.
type DiskUser struct {
	App string `json:"app"`
	Space
	Priority       int      `json:"priority"`
	Queue          string   `json:"queue,omitempty"`
	PossibleQueues []string `json:"possible_queues,omitempty"` // as in Container
	Tags           []string `json:"tags,omitempty"`
	Unranked       bool     `json:"unranked,omitempty"`
	// Dying is true once it has ended. The NodeManager will delete its files.
	Dying bool `json:"dying,omitempty"`
}

const (
	// cutoffMargin keeps the threshold under the NodeManager's own, however that is set.
	cutoffMargin = 0.03
	// leastHolding is the share of a volume under which an application is not worth killing.
	leastHolding = 0.01
)

// fill returns an amount's share of the volume, in what the volume has less of.
func (v Volume) fill(amount Space) (fill float64, of string) {
	ratio := func(part, whole int64) float64 {
		if whole <= 0 {
			return 0
		}
		return float64(part) / float64(whole)
	}
	if ratio(v.Used.Inodes, v.Total.Inodes) > ratio(int64(v.Used.Disk), int64(v.Total.Disk)) {
		return ratio(amount.Inodes, v.Total.Inodes), "inodes"
	}
	return ratio(int64(amount.Disk), int64(v.Total.Disk)), "space"
}

// Full is the share of the volume's bytes or inodes that is used, whichever is larger.
func (v Volume) Full() float64 {
	full, _ := v.fill(v.Used)
	return full
}

// SummarizeDisks reduces volumes to what a reading says of them. It is nil if none has answered.
func SummarizeDisks(volumes []Volume, cutoff float64) *wire.Disks {
	var known []float64
	for _, v := range volumes {
		if !v.Unanswered {
			known = append(known, v.Full())
		}
	}
	if len(known) == 0 {
		return nil
	}
	slices.Sort(known)
	unanswered, middle := len(volumes)-len(known), len(volumes)/2
	disks := &wire.Disks{Fullest: known[len(known)-1], Half: append(make([]float64, unanswered), known...)[middle], Cutoff: cutoff}
	if unanswered > 0 {
		disks.HalfAtMost = append(known, slices.Repeat([]float64{1}, unanswered)...)[middle]
	}
	return disks
}

// DiskThreshold is the share at which a volume is too full. It reports false if none is.
func DiskThreshold(disks *wire.Disks, rules wire.Rules) (float64, bool) {
	threshold := rules.Disk.Threshold
	if disks != nil && disks.Cutoff > cutoffMargin {
		threshold = min(threshold, disks.Cutoff-cutoffMargin)
	}
	return threshold, threshold > 0
}

// freeDisk names one application, for the first full volume that one can relieve.
func freeDisk(s Snapshot, rules wire.Rules) wire.Plan {
	threshold, on := DiskThreshold(s.Disks, rules)
	plan := wire.Plan{Reason: "no local disk is over its threshold"}
	if i := slices.IndexFunc(s.Volumes, func(v Volume) bool { return v.Unanswered }); i >= 0 {
		plan.Reason = strings.Join(s.Volumes[i].Dirs, ", ") + " does not answer, and no disk that does is over its threshold"
	} else if len(s.Volumes) == 0 {
		plan.Reason = "the local disks cannot be read"
	}
	for _, v := range s.Volumes {
		if on && v.Full() >= threshold {
			if plan = freeVolume(v, threshold, rules.Eviction.Protect); plan.Stage != "" {
				break
			}
		}
	}
	return plan
}

func freeVolume(v Volume, threshold float64, protect wire.Protection) (plan wire.Plan) {
	full, of := v.fill(v.Used)
	plan.Reason = fmt.Sprintf("%s has used %s of its %s, at or over the disk threshold of %s", strings.Join(v.Dirs, ", "), percent(full), of, percent(threshold))
	held := func(h DiskUser) float64 {
		fill, _ := v.fill(h.Space)
		return fill
	}

	var fair []DiskUser
	var evictable float64
	for _, h := range slices.SortedFunc(slices.Values(v.Users), func(a, b DiskUser) int {
		return cmp.Or(cmp.Compare(held(b), held(a)), cmp.Compare(b.App, a.App))
	}) {
		why := protection(protect, h.Priority, h.Queue, h.PossibleQueues, h.Tags)
		switch {
		case h.Dying:
			why, full = "it has ended, and its files count as freed", full-held(h)
		case h.Unranked:
			why = "it could not be read"
		case why == "" && held(h) < leastHolding:
			why = "it holds next to nothing"
		case why == "":
			fair, evictable = append(fair, h), evictable+held(h)
			continue
		}
		plan.Spared = append(plan.Spared, wire.Spared{ID: h.App, Why: why})
	}

	why := "killing it would not relieve the disk"
	switch {
	case full < threshold:
		plan.Reason += ", but the files of applications that have ended are about to go"
	case full-evictable >= threshold && v.Unmeasured:
		plan.Reason += ", but it is not known what the applications hold there"
	case full-evictable >= threshold:
		plan.Reason += ", but killing every application that may be killed would not get it under"
	default:
		h := fair[0]
		plan.Stage, plan.Method = wire.StageApplication, wire.ByKill
		plan.Victims = []wire.Victim{{App: h.App, Priority: h.Priority, Disk: h.Disk, Inodes: h.Inodes}}
		plan.Reason += fmt.Sprintf("; of the unprotected applications this one holds the most, %v in %d files and directories", h.Disk, h.Inodes)
		fair, why = fair[1:], "another holds more"
	}
	for _, h := range fair {
		plan.Spared = append(plan.Spared, wire.Spared{ID: h.App, Why: why})
	}
	return plan
}
