package agent

import (
	"time"

	"github.com/headroom-scheduler/headroom/internal/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/observe"
)

// assessment is the node now, and what the agent's own copy of the policy makes of it.
// It says when to ask the workflow and what to refuse, never what to do.
type assessment struct {
	observe.View
	wire.Rationale
	state checkpoint.State
	hold  *wire.Pause
}

func (a *Agent) assess() assessment {
	cfg := a.config.Load()
	now := assessment{View: a.Observer.View(), state: a.checkpointed(), hold: a.Dir.Hold()}
	inForce := cfg.Policy
	if fleet := now.state.Standing.Policy; fleet != nil {
		inForce = fleet.Policy
	}

	s := now.Within(*cfg, a.Node.Host)
	s.Paused = now.state.Standing.Pause != nil || now.hold != nil
	if resized := now.state.ResizedAt; !resized.IsZero() {
		s.SinceResize = new(wire.Duration(now.Time.Sub(resized).Round(time.Millisecond)))
	}
	now.Mode = inForce.Mode
	now.Class, now.Rules = policy.Classify(inForce, s.Machine())
	now.Inputs = s.Reading(now.Rules)
	if now.complete() {
		now.Decision = policy.Decide(now.Inputs, now.Rules)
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
	return now.Decision.Memory == wire.Dropoff && now.Decision.Capacity.Memory < now.Inputs.Capacity.Memory
}
