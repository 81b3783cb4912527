package node

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/restore"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/starter/internal/session"
)

const lowerConcurrency = 16

// lowerAll takes every node that YARN lists down to its NodeManager's configured size, with no control plane.
func (r *stopped) lowerAll(ctx context.Context, s *session.Session, request wire.Request) error {
	cluster, err := restore.Connect(s.Config.YARN)
	if err != nil {
		return err
	}
	listing, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	nodes, err := cluster.Nodes(listing)
	if err != nil {
		return err
	}
	// YARN schedules nothing on those that are leaving, and Headroom never grows one with custom resources.
	nodes = slices.DeleteFunc(nodes, func(n yarn.Node) bool { return n.Resizable() != nil })

	events, whys := make([]wire.Event, len(nodes)), make([]*wire.Rationale, len(nodes))
	var group errgroup.Group
	group.SetLimit(lowerConcurrency)
	for i, node := range nodes {
		group.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, s.Timeout)
			defer cancel()
			events[i], whys[i] = cluster.Lower(ctx, node, request, time.Now())
			return nil
		})
	}
	_ = group.Wait() // failures are in the events

	r.Nodes = len(nodes)
	for i, event := range events {
		if event.Result == wire.Done {
			continue
		}
		if r.Remaining = append(r.Remaining, nodes[i].Host); len(r.Remaining) == 1 {
			s.Command.PrintErrf("warning: %s\n", event.Error)
		}
	}
	audited(ctx, s, func(log *audit.Log) {
		for i, event := range events {
			if event.Action == wire.ActionRestore {
				log.Record(ctx, wire.Node{Cluster: r.Cluster, Host: nodes[i].Host}, event, whys[i])
			}
		}
	})
	return nil
}
