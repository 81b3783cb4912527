package control

import (
	"context"
	"errors"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
)

// Requisition asks for leave to evict, and returns the ids of the victims that are granted.
// Containers are for their application's workflow to grant, and an application for the fleet's.
func (c *Client) Requisition(ctx context.Context, r evictionwire.EvictionRequest) ([]string, error) {
	id := wire.AppWorkflowID(c.cluster, r.App)
	var err error
	if len(r.Victims) == 1 && r.Victims[0].Victim.Container == "" {
		id, err = wire.FleetWorkflowID(c.cluster), c.StartFleet(ctx)
	} else {
		err = start(ctx, c, id, wire.AppWorkflow, evictionwire.AppState{Cluster: c.cluster, App: r.App})
	}
	if err != nil {
		return nil, err
	}
	granted, err := update[[]string](ctx, c, id, wire.UpdateEvictionRequest, r)
	if errors.Is(err, ErrOverLimit) {
		return nil, nil
	}
	return granted, err
}

// File adds evictions to an application's record. It needs no worker.
func (c *Client) File(ctx context.Context, app string, casualties []evictionwire.VictimEvent) error {
	id := wire.AppWorkflowID(c.cluster, app)
	_, err := c.temporal.SignalWithStartWorkflow(ctx, id, wire.SignalRecordVictims, casualties,
		c.startOptions(id), wire.AppWorkflow, evictionwire.AppState{Cluster: c.cluster, App: app})
	return c.explain("file evictions with", id, err)
}

// Evictions returns an application's record, even if its workflow has been terminated.
// It is empty if nothing of the application was evicted lately.
func (c *Client) Evictions(ctx context.Context, app string) (evictionwire.AppState, error) {
	return lastWord(ctx, c, wire.AppWorkflowID(c.cluster, app), wire.QueryEvictions, evictionwire.AppState{Cluster: c.cluster, App: app})
}
