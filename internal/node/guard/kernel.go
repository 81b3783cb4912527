package guard

import (
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
)

const (
	// oomInterval is the time between two counts of OOM kills while one is to be expected.
	oomInterval = 100 * time.Millisecond
	// blameWindow is how long after a shortage an OOM kill is put down to it. It is more than two polls.
	blameWindow = 2500 * time.Millisecond
)

// kernel is what a watch knows of the kernel's OOM killer.
type kernel struct {
	counted   time.Time
	critical  time.Time // when the node or YARN's own cgroup was last seen at the critical level
	exhausted time.Time // when the kernel last said that either had run out
}

// reportKernelKills reports the kernel's kills, and whether one is to be expected.
func (w *watch) reportKernelKills(wake host.Wake, seen usage) (expected bool) {
	now := time.Now()
	recent := func(at time.Time) bool { return !at.IsZero() && now.Sub(at) < blameWindow }
	interval := longestPoll * 9 / 10
	if recent(w.exhausted) || wake.Hinted {
		interval = oomInterval
	}
	if now.Sub(w.counted) < interval {
		return recent(w.exhausted)
	}

	// A guard that was held up must not forget the shortage that it saw last.
	since := func(at time.Time) bool { return recent(at) || !at.IsZero() && !at.Before(w.counted) }
	ooms := w.ooms.Count()
	if ooms.Exhausted || ooms.OnMachine > 0 && w.yarn != nil && w.yarnOOMs.Count().Exhausted {
		w.exhausted = now
	}
	kills, short := ooms.InNode, since(w.exhausted) || since(w.critical)
	switch {
	case kills == 0 && since(w.exhausted) && w.node.Environment().CgroupVersion == 1:
		kills = ooms.OnMachine // YARN may have removed the victim's cgroup, and its count with it.
	case w.watched.SumsProcesses() && !short:
		kills = 0 // Nothing says that they were in this node.
	}
	if w.counted = now; kills > 0 {
		reading := capacitywire.Reading{Conditions: w.conditions(w.settings.Load(), seen)}
		e := Event{Time: now, Reading: reading, KernelKills: kills, Short: short}
		if short || len(w.unattributed) == cap(w.unattributed) {
			w.outbox.post(e)
		} else {
			w.unattributed <- e
		}
	}
	return recent(w.exhausted)
}
