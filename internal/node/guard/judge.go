package guard

import (
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy/eviction"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// retrial is how often a node that stays at the level is judged again, if nothing changes.
const retrial = time.Second

// crisis is what a watch remembers of its time at the critical level.
type crisis struct {
	last verdict
	// outside is the usage that was no container's, when no victim was hiding any.
	outside wire.MiB
	// The time of the last SIGKILL, and the usage just after it, or the level if that is higher.
	killed     time.Time
	killedAt   wire.MiB
	chased     time.Time
	shadowed   map[string]bool
	generation uint64    // of the list at the last look
	claimed    time.Time // when that last rose
}

// A verdict is the state in which a census last found nobody to kill.
type verdict struct {
	at      time.Time
	pressed wire.MiB
	armed   bool
	dying   int
}

// judge kills if it must, and reports whether the node should be looked at again at once.
func (w *watch) judge(b *Briefing, seen glance, generation uint64, claims []claim) bool {
	if generation != w.generation {
		// A new victim may start to hide its memory, so what lies outside YARN must be known afresh.
		w.generation, w.claimed, w.last, w.surveyed = generation, time.Now(), verdict{}, time.Time{}
	}
	for _, c := range claims {
		if c.killed.After(w.killed) {
			w.killed, w.killedAt = c.killed, max(seen.used, w.scale.critical)
		}
	}
	if seen.pressed() >= w.scale.critical {
		w.critical = time.Now()
	}
	if !w.due(b, seen, claims) {
		return false
	}
	if b.Armed && w.hasten(b, seen, claims) {
		return true
	}

	containers := w.census(seen, claims)
	// A census takes time. If usage fell meanwhile, something that it could not see is ending.
	if again, known := w.glance(); !known || again.used < seen.used {
		return known
	}
	if w.outrun(seen) {
		for i, c := range containers {
			containers[i].Dying, containers[i].Stuck = false, c.Dying || c.Stuck
		}
	}
	snapshot := w.snapshot(b, seen, containers)
	plan := eviction.Guard(snapshot, b.Rules)
	if len(plan.Victims) > 0 && b.Armed {
		// If the workflow has claimed victims since, they may be enough.
		if w.list.claim(generation, plan.Victims, false, time.Now()) {
			w.generation, w.claimed = generation+1, time.Now()
			w.kill(Event{Plan: plan}, snapshot, b.Rules)
		}
		return true
	}
	w.shadow(plan, snapshot, b.Rules)
	w.last = verdict{at: time.Now(), pressed: seen.pressed(), armed: b.Armed, dying: countDying(claims)}
	return false
}

// due reports whether the node is at the level, and a census could find something new.
func (w *watch) due(b *Briefing, seen glance, claims []claim) bool {
	pressed, step := seen.pressed(), max(w.scale.margin()/16, 1)
	if len(claims) > 0 || pressed < w.scale.critical-step {
		w.last.pressed = min(w.last.pressed, pressed)
	}
	if pressed < w.scale.critical || w.gauge.Unsettled() {
		return false
	}
	return pressed >= w.last.pressed+step || time.Since(w.last.at) >= retrial || b.Armed != w.last.armed || countDying(claims) != w.last.dying
}

func countDying(claims []claim) (n int) {
	for _, c := range claims {
		if c.freeing() {
			n++
		}
	}
	return n
}

// outrun reports whether the node has used half of the room that it had at the last kill.
// Then the victims are too slow, and to go on counting on them would leave it to the kernel.
func (w *watch) outrun(seen glance) bool {
	return w.armed() && !w.killed.IsZero() && time.Since(w.killed) < patience &&
		seen.used >= w.killedAt+max((w.scale.physical-w.killedAt)/2, w.scale.margin()/4, 1)
}
