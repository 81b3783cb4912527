package explain

import (
	"fmt"
	"io"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/policy/eviction"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

// dryRun is what an eviction would do if usage stood still, and no signal budget had been used.
type dryRun struct {
	// Evict lists the containers to end, in order.
	Evict  []string            `json:"evict"`
	Stages []evictionwire.Plan `json:"stages"`
	// Ends says why the eviction for memory ends, or never begins.
	Ends string `json:"eviction_ends"`
	// DiskEnds says the same for disk, if one is too full.
	DiskEnds string `json:"disk_eviction_ends,omitempty"`
	// Spared has every container that is not evicted, and every application that keeps its files on a full disk.
	Spared []evictionwire.Spared `json:"spared"`
	// Guard lists the containers that the guard would kill at once, before any stage.
	Guard []string `json:"guard"`
}

func dryRunOf(s policy.Snapshot, rules policywire.Rules) dryRun {
	e := dryRun{Evict: []string{}, Stages: []evictionwire.Plan{}, Spared: []evictionwire.Spared{}, Guard: []string{}}
	for _, v := range eviction.Guard(s, rules).Victims {
		e.Guard = append(e.Guard, v.Container)
	}
	memory, disk := eviction.DryRun(s, rules, evictionwire.ShortOfMemory), eviction.DryRun(s, rules, evictionwire.ShortOfDisk)
	e.Ends = memory[len(memory)-1].Reason
	if threshold, on := policy.DiskThreshold(s.Disks, rules); on && s.Disks != nil && s.Disks.Fullest >= threshold {
		e.DiskEnds = disk[len(disk)-1].Reason
	}

	var spared []evictionwire.Spared
	listed := map[string]bool{}
	for _, plan := range slices.Concat(memory, disk) {
		spared = append(spared, plan.Spared...)
		if plan.Spared = nil; plan.Stage != "" {
			e.Stages = append(e.Stages, plan)
		}
		for _, v := range plan.Victims {
			if listed[v.ID()] = true; v.Container != "" {
				e.Evict = append(e.Evict, v.Container)
			}
		}
	}
	for _, c := range s.Containers {
		spared = append(spared, evictionwire.Spared{ID: c.ID, Why: e.Ends})
	}
	// The first reason is the most telling: ExtremeKill has none but that others sufficed.
	for _, one := range spared {
		if !listed[one.ID] {
			listed[one.ID] = true
			e.Spared = append(e.Spared, one)
		}
	}
	return e
}

func (e dryRun) describe(w io.Writer) {
	line := func(format string, args ...any) { fmt.Fprintln(w, cli.Plain(fmt.Sprintf(format, args...))) }
	fmt.Fprintln(w)
	if len(e.Guard) > 0 {
		line("the guard would not wait for the stages, but kill at once: %v", e.Guard)
	}
	for i, plan := range e.Stages {
		switch plan.Stage {
		case eventwire.StageClose:
			line("%d. close to %v: %s", i+1, plan.Size, plan.Reason)
		case eventwire.StageWait:
			line("%d. wait: %s", i+1, plan.Reason)
		default:
			line("%d. %s, by %s: %s", i+1, plan.Stage, plan.Method, plan.Reason)
		}
		for _, v := range plan.Victims {
			line("   evict %v", v)
		}
	}
	if len(e.Evict) == 0 {
		line("no container is evicted: %s", e.Ends)
	} else {
		line("then %s", e.Ends)
	}
	if e.DiskEnds != "" {
		line("disk: %s", e.DiskEnds)
	}
	for _, s := range e.Spared {
		if s.Why != e.Ends {
			line("   spare %s: %s", s.ID, s.Why)
		}
	}
}
