// Package restore writes a node's baseline to YARN without the node's agent: for a
// worker whose agent has died, and for an operator who has neither.
package restore

import (
	"context"
	"errors"
	"time"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

// ResourceManager is the part of YARN that a restore needs.
type ResourceManager interface {
	Node(ctx context.Context, id string) (yarn.Node, error)
	Resize(ctx context.Context, id string, size wire.Size) (yarn.Node, error)
}

// ResourceManagers returns the addresses in the config, or else those in Hadoop's files. There may be none.
func ResourceManagers(settings config.YARN) ([]string, error) {
	if len(settings.ResourceManagers) > 0 {
		return settings.ResourceManagers, nil
	}
	site, err := yarn.LoadSite(settings.ConfDir)
	return site.ResourceManagers(), err
}

// Node restores a node. It is safe to run twice. Failure is in the result, for the record.
func Node(ctx context.Context, rm ResourceManager, r wire.Restoration, now time.Time) wire.Restored {
	event := wire.Event{Time: now, Action: wire.ActionRestore, Result: wire.Done, Reason: r.Reason, By: r.By}
	node, err := rm.Node(ctx, r.YARN.NodeID)
	if err == nil {
		err = node.Resizable()
	}
	if err != nil {
		event.Result, event.Error = wire.Refused, err.Error()
		return wire.Restored{Event: event, Absent: errors.Is(err, yarn.ErrUnknownNode) || errors.Is(err, yarn.ErrNodeGone)}
	}

	event.From, event.To = node.Capacity, policy.Restored(node.Capacity, r.Baseline, r.Reopen)
	// The write is made even if it seems needless, to land after any that is still queued in YARN.
	if _, err := rm.Resize(ctx, node.ID, event.To); err != nil {
		event.Result, event.Error = wire.Failed, err.Error()
	}
	return wire.Restored{Event: event}
}
