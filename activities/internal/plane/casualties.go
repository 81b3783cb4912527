package plane

import (
	"context"
	"errors"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
)

// Requisition asks for leave to evict, and returns the ids of the victims that are granted.
func (p *Plane) RequestEviction(ctx context.Context, r evictionwire.EvictionRequest) ([]string, error) {
	for i := range r.Victims {
		r.Victims[i].TraceID = audit.TraceID(ctx)
	}
	return p.Fleet.RequestEviction(ctx, r)
}

// File hands evictions to the workflows of their applications, which take each only once.
func (p *Plane) File(ctx context.Context, f evictionwire.RecordVictimsInput) error {
	byApp := map[string][]evictionwire.VictimEvent{}
	for _, event := range slices.DeleteFunc(f.Events, func(e eventwire.Event) bool { return !e.ConcernsApp() }) {
		byApp[event.Victim.App] = append(byApp[event.Victim.App], evictionwire.VictimEvent{Host: f.Node.Host, Event: event})
	}
	var failures error
	for app, casualties := range byApp {
		failures = errors.Join(failures, p.Fleet.RecordVictims(ctx, app, casualties))
	}
	return failures
}
