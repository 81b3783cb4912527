package eviction

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

// minDiskShare is the share of a volume under which an application is not worth killing.
const minDiskShare = 0.01

// freeDisk names one application, for the first full volume that one can relieve.
func freeDisk(s policy.Snapshot, rules policywire.Rules) evictionwire.Plan {
	threshold, on := policy.DiskThreshold(s.Disks, rules)
	plan := evictionwire.Plan{Reason: "no local disk is over its threshold"}
	if i := slices.IndexFunc(s.Volumes, func(v policy.Volume) bool { return v.Unanswered }); i >= 0 {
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

func freeVolume(v policy.Volume, threshold float64, protect policywire.Protection) (plan evictionwire.Plan) {
	full, of := v.Fill(v.Used)
	plan.Reason = fmt.Sprintf("%s has used %s of its %s, at or over the disk threshold of %s", strings.Join(v.Dirs, ", "), policy.Percent(full), of, policy.Percent(threshold))
	held := func(h policy.DiskUser) float64 {
		fill, _ := v.Fill(h.Space)
		return fill
	}

	var fair []policy.DiskUser
	var evictable float64
	for _, h := range slices.SortedFunc(slices.Values(v.Users), func(a, b policy.DiskUser) int {
		return cmp.Or(cmp.Compare(held(b), held(a)), cmp.Compare(b.App, a.App))
	}) {
		why := protection(protect, h.Priority, h.Queue, h.PossibleQueues, h.Tags)
		switch {
		case h.Dying:
			why, full = "it has ended, and its files count as freed", full-held(h)
		case h.Unranked:
			why = "it could not be read"
		case why == "" && held(h) < minDiskShare:
			why = "it holds next to nothing"
		case why == "":
			fair, evictable = append(fair, h), evictable+held(h)
			continue
		}
		plan.Spared = append(plan.Spared, evictionwire.Spared{ID: h.App, Why: why})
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
		plan.Stage, plan.Method = eventwire.StageApplication, eventwire.ByKill
		plan.Victims = []eventwire.Victim{{App: h.App, Priority: h.Priority, Disk: h.Disk, Inodes: h.Inodes}}
		plan.Reason += fmt.Sprintf("; of the unprotected applications this one holds the most, %v in %d files and directories", h.Disk, h.Inodes)
		fair, why = fair[1:], "another holds more"
	}
	for _, h := range fair {
		plan.Spared = append(plan.Spared, evictionwire.Spared{ID: h.App, Why: why})
	}
	return plan
}
