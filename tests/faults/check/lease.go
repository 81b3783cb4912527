package check

import (
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/tests/faults/plan"
)

const (
	// WorkerAllowance is the time in which a dead agent's node is promised to be restored.
	WorkerAllowance = 2 * time.Minute
	// AgentAllowance is what an agent has beyond its lease: for a report that hangs for 45 s, and the write.
	AgentAllowance = time.Minute

	tick = 100 * time.Millisecond
	// afterRestart is how long a new agent is watched.
	afterRestart = 10 * time.Second
)

// leases: extra capacity goes back once the agent or the control plane is gone.
func (v *verdict) leases() {
	v.orphans("the agent", WorkerAllowance,
		[]plan.Target{plan.Agent},
		[]plan.Target{plan.Worker, plan.Temporal, plan.WorkerToTemporal, plan.WorkerToResourceManager})
	v.orphans("the control plane", v.Lease+AgentAllowance,
		[]plan.Target{plan.Worker, plan.Temporal, plan.WorkerToTemporal, plan.AgentToTemporal},
		[]plan.Target{plan.Agent, plan.AgentToResourceManager})
}

// orphans counts the time for which a node is overcommitted while one of some targets is gone.
// It stands still while nobody could do anything: without YARN, or one of the rescuers.
func (v *verdict) orphans(who string, allowance time.Duration, gone, rescuers []plan.Target) {
	var orphaned time.Duration
	for t := v.From; t.Before(v.To); t = t.Add(tick) {
		switch size := v.sizeAt(t); {
		case !size.Exceeds(v.Baseline) || !v.out(t, gone...):
			orphaned = 0
		case !v.out(t, rescuers...) && !v.out(t, plan.ResourceManager, plan.NodeManager):
			if orphaned += tick; orphaned > allowance && orphaned <= allowance+tick {
				v.find(OrphanedOvercommit, t, "the node still has %v after %v without %s", size, allowance, who)
			}
		}
	}
}

// restores: one never reopens a node that is paused or drained, even if that is larger for the moment of a preemption.
func (v *verdict) restores() {
	for _, r := range v.Records {
		if r.Action != eventwire.ActionRestore || !attempted(r) {
			continue
		}
		closed := r
		for _, s := range v.Sizes {
			if !s.Registered && s.Timeout != never && s.To == r.From && s.Time.Before(r.Time) && v.sizeAt(r.Time) == s.To && r.Time.Sub(s.Time) < disarmAllowance {
				closed.From = s.From
			}
		}
		if closed.From != (wire.Size{}) && r.To.Exceeds(freeSize(closed)) {
			v.find(Reopened, r.Time, "a restore took a node that was closed at %v to %v", closed.From, r.To)
		}
	}
}

// restarts: an agent that stops gives the extra capacity back, and no more than that.
func (v *verdict) restarts() {
	for _, f := range v.Faults {
		if size := v.sizeAt(f.To); f.Clean && size.Exceeds(v.Baseline) && !v.out(f.To, plan.NodeManager) {
			v.find(OrphanedOvercommit, f.To, "the agent exited with 0, and left the node at %v", size)
		}
	}
	for _, quiet := range v.quietRestarts() {
		for _, s := range v.Sizes {
			if quiet.Has(s.Time) && v.Baseline.Exceeds(s.To) {
				v.find(RestartDrained, s.Time, "a restart took the node to %v, under its baseline", s.To)
			}
		}
		for _, d := range v.Killed {
			if quiet.Has(d.Time) {
				v.find(RestartDrained, d.Time, "a restart killed %s", d.Container)
			}
		}
	}
	for _, r := range v.Records {
		if r.Taint == capacitywire.NeedToStopTaint {
			v.find(RestartDrained, r.Time, "nobody drained the node, and it has %s", r.Taint)
		}
	}
}

// quietRestarts returns the times around restarts of the agent in which nothing else called for
// a smaller node: it had grown over its baseline, and had been under no pressure since.
func (e Evidence) quietRestarts() (spans []Span) {
	for _, f := range e.Faults {
		if f.Action != plan.Restart {
			continue
		}
		var last Size
		for _, s := range e.Sizes {
			if s.Time.Before(f.From) {
				last = s
			}
		}
		quiet := Span{f.From, f.Healed.Add(afterRestart)}
		if at := slices.IndexFunc(e.Pressures, func(p Pressure) bool { return p.To.After(last.Time) }); at >= 0 && e.Pressures[at].From.Before(quiet.To) {
			quiet.To = e.Pressures[at].From
		}
		if last.To.Exceeds(e.Baseline) && quiet.To.After(f.Healed) {
			spans = append(spans, quiet)
		}
	}
	return spans
}
