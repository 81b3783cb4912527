// Package node holds the activities that workers run for a node when its agent cannot.
package node

import (
	"context"
	"errors"
	"time"

	"github.com/headroom-scheduler/headroom/internal/cache"
	"github.com/headroom-scheduler/headroom/internal/daemon"
	"github.com/headroom-scheduler/headroom/internal/node/restore"
	"github.com/headroom-scheduler/headroom/internal/policy/totals"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

// Activities restores and retires nodes.
type Activities struct {
	*daemon.Daemon
	// YARN may name no ResourceManager. A restore then uses those that the node's agent reported.
	YARN *yarn.Access
}

// yarnTimeout leaves time to report a failure before the activity times out.
const yarnTimeout = 25 * time.Second

// Restore writes a node's baseline to YARN.
func (a *Activities) Restore(ctx context.Context, r nodewire.RestoreInput) (nodewire.RestoreResult, error) {
	ctx, span := a.Tracer.Start(ctx, "restore")
	defer span.End()
	ctx, cancel := context.WithTimeout(ctx, yarnTimeout)
	defer cancel()

	var restored nodewire.RestoreResult
	var why *capacitywire.Explanation
	if rm, err := a.YARN.ResourceManager(r.YARN.ResourceManagers...); err != nil {
		restored = restore.Refused(r, time.Now(), err)
	} else {
		restored, why = restore.Cluster{ResourceManager: rm}.Restore(ctx, r, time.Now())
	}
	if restored.Following && restored.Event.Action == eventwire.ActionKeep {
		return restored, nil // no container has ended since the last step
	}
	restored.Event = a.Audit.Record(ctx, r.Node, restored.Event, why)
	return restored, nil
}

// HandOverTotals removes a retiring node's keys from Redis, and returns the node's final totals.
func (a *Activities) HandOverTotals(ctx context.Context, in nodewire.HandOverTotalsInput) (*totalswire.NodeTotals, error) {
	if err := a.Cache.Forget(ctx, in.Node); err != nil && !errors.Is(err, cache.ErrNotConfigured) {
		a.Log.Warn("cannot remove a retired node's keys; they expire within an hour", "host", in.Node.Host, "error", err)
	}
	return totals.Merge(in.Stored, in.FromAgent), nil
}
