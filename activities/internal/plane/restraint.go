package plane

import (
	"context"
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/cache"
	"github.com/headroom-scheduler/headroom/internal/control"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

const (
	// A decision reads the restraint itself if the last reading is stale, and does without if it is then still too old.
	restraintStale   = 5 * time.Second
	restraintTooOld  = 30 * time.Second
	restraintTimeout = time.Second
	// sweepsToClose is how long a node may take to use its leave, and to be listed as closed.
	sweepsToClose = 4
	// stopGrace is how long agents have to hear of a stop and to say so, beyond the time over which they spread their answers.
	stopGrace = 15 * time.Second
	// haltInterval is the time between sweeps while they find nodes to halt.
	haltInterval = 2 * time.Second
)

type reading struct {
	wire.Limits
	at time.Time
}

// ReadRestraint reads the fleet's restraint afresh, for the decisions that follow. Call it every few seconds.
func (p *Plane) ReadRestraint(ctx context.Context) (wire.Limits, error) {
	asked := time.Now()
	fleetLimits, err := p.Fleet.Restraint(ctx)
	if last := p.restrained.Load(); err == nil && (last == nil || last.at.Before(asked)) {
		p.restrained.CompareAndSwap(last, &reading{fleetLimits, asked})
	}
	return fleetLimits, err
}

// fleetLimits returns the last reading, and whether it is recent enough to go by.
func (p *Plane) fleetLimits(ctx context.Context) (_ wire.Limits, known bool) {
	if last := p.restrained.Load(); last == nil || time.Since(last.at) > restraintStale {
		ctx, cancel := context.WithTimeout(ctx, restraintTimeout)
		defer cancel()
		_, _ = p.ReadRestraint(ctx) // the worker's own loop logs failures
	}
	last := p.restrained.Load()
	if last == nil {
		return wire.Limits{}, false
	}
	return last.Limits, time.Since(last.at) <= restraintTooOld
}

// examine fills in the fleet's vitals, and what follows from them.
func (p *Plane) examine(swept *wire.SweepResult, members []control.Member, fleet wire.FleetState, now time.Time) {
	settings := p.settings.Load()
	limits := fleet.Policy.Or(wire.Policy{Fleet: settings.limits}).Fleet
	memos, closed := make([]wire.NodeMemo, len(members)), map[string]bool{}
	for i, m := range members {
		if memos[i] = m.NodeMemo; m.ClosedByTaint && policy.Present(m.NodeMemo, now) {
			closed[m.Host] = true
		}
	}
	swept.Health, swept.LoweredAt = policy.Health(memos, limits, now), policy.LastLowered(memos, now)
	swept.Freeze = policy.FreezeReason(swept.Health, fleet.Limits.Freeze != nil)

	for _, c := range fleet.ClosePermits {
		if !closed[c.Host] && now.Sub(c.Time) > sweepsToClose*settings.SweepInterval {
			swept.UnusedPermits = append(swept.UnusedPermits, c)
		}
		delete(closed, c.Host)
	}
	for host := range closed {
		swept.MissingPermits = append(swept.MissingPermits, wire.ClosePermit{Host: host, Time: now})
	}
}

// halt restores the nodes that their agents do not restore for a stop: at once
// where they show no sign of life, and elsewhere once they have had their time.
func (p *Plane) halt(ctx context.Context, swept *wire.SweepResult, leased []wire.Node, views map[wire.Node]cache.View, fleet wire.FleetState) {
	r := fleet.Limits
	left := time.Until(r.Stop.Since.Add(stopGrace + policy.StopSpread(r)))
	late := slices.DeleteFunc(slices.Clone(leased), func(node wire.Node) bool {
		view, alive := views[node]
		c := view.Reading.Conditions
		return alive && (left > 0 || c.Stopped && (!c.Capacity.Exceeds(c.Baseline) || policy.Draining(c)))
	})
	request := wire.Note{Reason: "the emergency stop is on", By: r.Stop.By}
	_, swept.Restored, swept.Cursor = p.eachInTurn(ctx, "halt", late, fleet.Cursor, len(late), func(ctx context.Context, node wire.Node) error {
		return p.Fleet.Halt(ctx, node, request)
	})
	if swept.Restored > 0 {
		swept.Next = min(swept.Next, wire.Duration(haltInterval))
	} else if left > 0 {
		swept.Next = min(swept.Next, wire.Duration(left))
	}
}
