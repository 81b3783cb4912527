package plane

import (
	"context"
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/cache"
	"github.com/headroom-scheduler/headroom/internal/control/nodeclient"
	"github.com/headroom-scheduler/headroom/internal/policy/capacity"
	"github.com/headroom-scheduler/headroom/internal/policy/fleet"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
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
	fleetwire.Limits
	at time.Time
}

// ReadRestraint reads the fleet's restraint afresh, for the decisions that follow. Call it every few seconds.
func (p *Plane) ReadRestraint(ctx context.Context) (fleetwire.Limits, error) {
	asked := time.Now()
	fleetLimits, err := p.Fleet.FleetLimits(ctx)
	if last := p.restrained.Load(); err == nil && (last == nil || last.at.Before(asked)) {
		p.restrained.CompareAndSwap(last, &reading{fleetLimits, asked})
	}
	return fleetLimits, err
}

// fleetLimits returns the last reading, and whether it is recent enough to go by.
func (p *Plane) fleetLimits(ctx context.Context) (_ fleetwire.Limits, known bool) {
	if last := p.restrained.Load(); last == nil || time.Since(last.at) > restraintStale {
		ctx, cancel := context.WithTimeout(ctx, restraintTimeout)
		defer cancel()
		_, _ = p.ReadRestraint(ctx) // the worker's own loop logs failures
	}
	last := p.restrained.Load()
	if last == nil {
		return fleetwire.Limits{}, false
	}
	return last.Limits, time.Since(last.at) <= restraintTooOld
}

// examine fills in the fleet's vitals, and what follows from them.
func (p *Plane) examine(swept *fleetwire.SweepResult, members []nodeclient.ListedNode, state fleetwire.FleetState, now time.Time) {
	settings := p.settings.Load()
	limits := state.Policy.Or(policywire.Policy{Fleet: settings.limits}).Fleet
	memos, closed := make([]nodewire.NodeMemo, len(members)), map[string]bool{}
	for i, m := range members {
		if memos[i] = m.NodeMemo; m.ClosedByTaint && fleet.Present(m.NodeMemo, now) {
			closed[m.Host] = true
		}
	}
	swept.Health, swept.LoweredAt = fleet.Health(memos, limits, now), fleet.LastLowered(memos, now)
	swept.Freeze = fleet.FreezeReason(swept.Health, state.Limits.Freeze != nil)

	for _, c := range state.ClosePermits {
		if !closed[c.Host] && now.Sub(c.Time) > sweepsToClose*settings.SweepInterval {
			swept.UnusedPermits = append(swept.UnusedPermits, c)
		}
		delete(closed, c.Host)
	}
	for host := range closed {
		swept.MissingPermits = append(swept.MissingPermits, fleetwire.ClosePermit{Host: host, Time: now})
	}
}

// halt restores the nodes that their agents do not restore for a stop: at once
// where they show no sign of life, and elsewhere once they have had their time.
func (p *Plane) halt(ctx context.Context, swept *fleetwire.SweepResult, leased []wire.Node, views map[wire.Node]cache.View, state fleetwire.FleetState) {
	r := state.Limits
	left := time.Until(r.Stop.Since.Add(stopGrace + fleet.StopSpread(r)))
	late := slices.DeleteFunc(slices.Clone(leased), func(node wire.Node) bool {
		view, alive := views[node]
		c := view.Reading.Conditions
		return alive && (left > 0 || c.Stopped && (!c.Capacity.Exceeds(c.Baseline) || capacity.Draining(c)))
	})
	request := wire.Note{Reason: "the emergency stop is on", By: r.Stop.By}
	_, swept.Restored, swept.Cursor = p.eachInTurn(ctx, "halt", late, state.Cursor, len(late), func(ctx context.Context, node wire.Node) error {
		return p.Fleet.EndLease(ctx, node, request)
	})
	if swept.Restored > 0 {
		swept.Next = min(swept.Next, wire.Duration(haltInterval))
	} else if left > 0 {
		swept.Next = min(swept.Next, wire.Duration(left))
	}
}
