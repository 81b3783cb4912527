package agent

import (
	"cmp"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/node/guard"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/policy/capacity"
	"github.com/headroom-scheduler/headroom/internal/policy/hold"
	"github.com/headroom-scheduler/headroom/internal/policy/taint"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/observe"
)

// assessment is the node now, and what the agent's own copy of the policy makes of it.
// It says when to ask the workflow and what to refuse, never what to do.
type assessment struct {
	observe.View
	capacitywire.Explanation
	state    checkpoint.State
	hold     *wire.Pause
	heard    hearsay
	retiring bool

	findings []capacitywire.Finding
	// retainted is true if the findings call for other taints than the workflow has.
	retainted bool
}

// settings returns the policy in force: the fleet's if there is one, and else the node's own.
func (a *Agent) settings(view observe.View) (mode policywire.Mode, class string, rules policywire.Rules) {
	cfg := a.config.Load()
	inForce := a.checkpointed().Workflow.Policy.Or(cfg.Policy)
	class, rules = policy.Classify(inForce, view.Within(*cfg, a.Node.Host).Machine())
	return inForce.Mode, class, rules
}

func (a *Agent) assess() assessment { return a.assessWith(a.Guard.Dying()) }

// assessWith takes the list of the dying from a caller who had it before a fresh reading.
func (a *Agent) assessWith(dying guard.Dying) assessment {
	now := assessment{View: a.Observer.View(), state: a.checkpointed(), hold: a.Dir.Hold(), retiring: a.Dir.Retiring()}
	now.Mode, now.Class, now.Rules = a.settings(now.View)
	standing := now.state.Workflow

	s := &now.Snapshot
	*s = now.Within(*a.config.Load(), a.Node.Host)
	if now.retiring {
		s.Bounds.Cap = s.Baseline
	}
	s.Paused = standing.Pause != nil || now.hold != nil
	if resized := now.state.ResizedAt; !resized.IsZero() {
		s.SinceResize = new(wire.Duration(now.Time.Sub(resized).Round(time.Millisecond)))
	}
	if s.Preemption != nil && now.Scheduler.Fair && !now.state.Deadline.None {
		s.Preemption.Spare = wire.Size{} // under its allocation, a node with a deadline has containers marked
	}
	if now.Rules.Sizing == policywire.ByForecast {
		s.Containers = a.learner.WithTrends(s.Containers)
	}
	now.Inputs = capacity.Read(*s, now.Rules)
	if s.YARNUsage.Memory == nil && now.NodeManagerErr == nil {
		s.YARNUsage.Memory = measurable(s.Containers)
	}
	if len(dying.Held)+len(dying.Stuck) > 0 {
		s.Containers = dying.Mark(s.Containers)
		now.Inputs.PreemptionFloor = capacity.Read(*s, now.Rules).PreemptionFloor
	}

	a.mu.Lock()
	findings, last := a.findings, a.inspectedAt
	now.heard = a.heard.current(now.Time)
	if !a.killedAt.IsZero() {
		s.SinceKill = new(wire.Duration(now.Time.Sub(a.killedAt)))
	}
	a.mu.Unlock()
	now.findings = taint.Inspect(findings, standing.Taints, now.Inputs, now.Rules, last, now.Time.UTC())
	if oom := now.state.OOM; oom.Key != "" {
		now.findings = append(now.findings, oom)
	}
	if now.draining() {
		now.findings = append(now.findings, capacitywire.Finding{Key: capacitywire.NeedToStopTaint, Reason: podEnding, Since: now.state.DrainedAt, Seen: now.Time.UTC()})
	}
	gain, lose := taint.Changes(taint.Input{
		Taints: standing.Taints, Findings: now.findings, UntaintedAt: standing.UntaintedAt,
		NodeManagerStarted: now.YARN.NodeManagerStarted, Now: now.Time,
	}, now.Rules.Taints)
	now.retainted = len(gain)+len(lose) > 0
	s.Taints = taint.Keys(standing.Taints, gain, lose)
	now.Inputs.Taints = s.Taints
	for _, c := range []*capacitywire.Conditions{&s.Conditions, &now.Inputs.Conditions} {
		*c = hold.ApplyFleetLimits(*c, now.heard.Limits, taint.AnyManual(standing.Taints, gain, lose), standing.ClosedByTaint)
		*c = capacity.ShareFloor(*c, a.config.Load().Bounds.Floor, now.Scheduler.Minimum, now.heard.FloorHolders, a.Node.Host)
	}

	now.YARN.NoDeadline = now.deadline().None
	if now.complete() {
		now.Decision = capacity.Decide(now.Inputs, now.Rules)
	}
	return now
}

// complete reports whether the node's sizes are known. Its usage need not be.
func (now assessment) complete() bool { return now.Settled && now.Snapshot.Physical.Memory > 0 }

// wantsChange reports whether the policy would resize the node.
func (now assessment) wantsChange() bool {
	return now.complete() && now.Decision.Capacity != now.Inputs.Capacity
}

// urgent reports whether memory pressure needs the node to shrink.
func (now assessment) urgent() bool {
	return now.Decision.Memory == capacitywire.Dropoff && now.Decision.Capacity.Memory < now.Inputs.Capacity.Memory
}

// identified reports whether enough is known to evict and to report kills, which can do
// without the ResourceManager.
func (now assessment) identified() bool {
	return now.complete() || now.NodeManagerErr == nil && now.Snapshot.Baseline.Memory > 0 && now.Snapshot.Physical.Memory > 0
}

// measurable is the usage of the containers that could be read, or nil if there are none.
// One that cannot stops the node from growing, but must not leave it to the guard.
func measurable(containers []policy.Container) (total *wire.MiB) {
	for _, c := range containers {
		if c.Usage.Memory != nil {
			total = cmp.Or(total, new(wire.MiB))
			*total += *c.Usage.Memory
		}
	}
	return total
}
