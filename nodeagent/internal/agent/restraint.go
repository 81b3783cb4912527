package agent

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy/fleet"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
)

// restraintLife is how long a restraint stands unrepeated. The workflow then has to be asked, and knows better.
const restraintLife = 5 * time.Minute

// hearsay is the fleet's restraint as the agent last heard it, from Redis or Temporal.
// It can only hold the node back: each worker decides by its own reading.
type hearsay struct {
	fleetwire.Limits
	at time.Time
	// A whole fleet hears of a change at once, so each agent draws a time to give back for a stop, and one to report.
	giveBackAt, calmUntil time.Time
}

func (h hearsay) current(now time.Time) hearsay {
	if now.Sub(h.at) > restraintLife {
		return hearsay{}
	}
	return h
}

// hear takes in a restraint, unless it is older than the one in hand.
func (a *Agent) hear(r *fleetwire.Limits, now assessment) {
	a.mu.Lock()
	defer a.mu.Unlock()
	at := a.Now()
	old := a.heard.current(at)
	if r == nil || r.ChangedAt.Before(old.ChangedAt) {
		return
	}
	a.heard = hearsay{*r, at, old.giveBackAt, old.calmUntil}
	if r.Stop != nil && old.Stop == nil {
		a.heard.giveBackAt = at.Add(rand.N(fleet.StopSpread(*r) + 1))
	}
	stirred := (r.Stop == nil) != (old.Stop == nil) || r.Freeze == nil && old.Freeze != nil || !r.MaxClosedReached && old.MaxClosedReached && len(now.Inputs.BaselineTaints) > 0
	if stirred && !old.at.IsZero() && !at.Before(old.calmUntil) {
		a.heard.calmUntil = at.Add(rand.N(fleet.ReportSpread(*r) + 1))
	}
}

// askRestraint asks Temporal itself, since word of a stop may still be on its way.
func (a *Agent) askRestraint(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	if fleetLimits, err := a.Control.FleetLimits(ctx); err == nil {
		a.hear(&fleetLimits, a.assess())
	}
}

// stir ends the calm: someone waits for this node's answer.
func (a *Agent) stir() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.heard.calmUntil = time.Time{}
}

// calm reports whether all that is due may wait for the agent's turn.
func (now assessment) calm() bool {
	pressed := now.urgent() && len(now.Inputs.Taints) == 0 && !now.Inputs.Stopped
	return now.Time.Before(now.heard.calmUntil) && !pressed && !now.retainted && len(now.state.Kills) == 0
}
