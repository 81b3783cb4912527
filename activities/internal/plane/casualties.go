package plane

import (
	"context"
	"errors"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Requisition asks for leave to evict, and returns the ids of the victims that are granted.
func (p *Plane) Requisition(ctx context.Context, r wire.EvictionRequest) ([]string, error) {
	for i := range r.Victims {
		r.Victims[i].TraceID = audit.TraceID(ctx)
	}
	return p.Fleet.Requisition(ctx, r)
}

// File hands evictions to the workflows of their applications, which take each only once.
func (p *Plane) File(ctx context.Context, f wire.RecordVictimsInput) error {
	byApp := map[string][]wire.VictimEvent{}
	for _, event := range slices.DeleteFunc(f.Events, func(e wire.Event) bool { return !e.ConcernsApp() }) {
		byApp[event.Victim.App] = append(byApp[event.Victim.App], wire.VictimEvent{Host: f.Node.Host, Event: event})
	}
	var failures error
	for app, casualties := range byApp {
		failures = errors.Join(failures, p.Fleet.File(ctx, app, casualties))
	}
	return failures
}
