// Package eviction holds the activities with which an eviction reaches its victims' applications.
package eviction

import (
	"context"
	"errors"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/control/appclient"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
)

// Activities asks for permission to evict, and records what was evicted.
type Activities struct{ Apps appclient.Apps }

// RequestEviction asks for permission to evict, and returns the ids of the victims that are granted.
func (a *Activities) RequestEviction(ctx context.Context, r evictionwire.EvictionRequest) ([]string, error) {
	for i := range r.Victims {
		r.Victims[i].TraceID = audit.TraceID(ctx)
	}
	return a.Apps.RequestEviction(ctx, r)
}

// RecordVictims hands evictions to the workflows of their applications, which take each only once.
func (a *Activities) RecordVictims(ctx context.Context, in evictionwire.RecordVictimsInput) (wire.None, error) {
	byApp := map[string][]evictionwire.VictimEvent{}
	for _, event := range slices.DeleteFunc(in.Events, func(e eventwire.Event) bool { return !e.ConcernsApp() }) {
		byApp[event.Victim.App] = append(byApp[event.Victim.App], evictionwire.VictimEvent{Host: in.Node.Host, Event: event})
	}
	var failures error
	for app, victims := range byApp {
		failures = errors.Join(failures, a.Apps.RecordVictims(ctx, app, victims))
	}
	return nil, failures
}
