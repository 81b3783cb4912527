package baseline

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/loop"
	"github.com/headroom-scheduler/headroom/internal/node/restore"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/starter/internal/session"
)

const (
	restoreConcurrency = 16
	// followPause is the time between the steps of a node that follows its allocation down.
	followPause = 5 * time.Second
)

// restoreAll takes every node that YARN lists to its NodeManager's configured size, with no control plane.
// Nobody else may be there to follow the nodes down, so it does that itself until the time is up.
func (r *stopped) restoreAll(ctx context.Context, s *session.Session, wait time.Duration) error {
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
	r.Nodes = len(nodes)

	deadline := time.Now().Add(wait)
	if nodes = r.restoreEach(ctx, s, cluster, nodes); len(nodes) > 0 {
		s.Command.PrintErrf("%d nodes run more than their baseline; following them down as their containers end\n", len(nodes))
	}
	for len(nodes) > 0 && pauseToFollow(ctx, deadline) {
		nodes = r.restoreEach(ctx, s, cluster, nodes)
	}
	for _, node := range nodes {
		r.Remaining = append(r.Remaining, node.Host)
	}
	return nil
}

// restoreEach takes one step for each node, and returns those that need another.
func (r *stopped) restoreEach(ctx context.Context, s *session.Session, cluster restore.Cluster, nodes []yarn.Node) (following []yarn.Node) {
	results, explanations := make([]nodewire.RestoreResult, len(nodes)), make([]*capacitywire.Explanation, len(nodes))
	var group errgroup.Group
	group.SetLimit(restoreConcurrency)
	for i, node := range nodes {
		group.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, s.Timeout)
			defer cancel()
			results[i], explanations[i] = cluster.IfResized(ctx, node, s.Note, time.Now())
			return nil
		})
	}
	_ = group.Wait() // failures are in the events

	audited(ctx, s, func(log *audit.Log) {
		for i, result := range results {
			if result.Event.Action == eventwire.ActionRestore {
				log.Record(ctx, wire.Node{Cluster: r.Cluster, Host: nodes[i].Host}, result.Event, explanations[i])
			}
		}
	})
	for i, result := range results {
		switch {
		case result.Following:
			nodes[i].Capacity = result.Event.To
			following = append(following, nodes[i])
		case result.Event.Result != eventwire.Done:
			if r.Remaining = append(r.Remaining, nodes[i].Host); len(r.Remaining) == 1 {
				s.Command.PrintErrf("warning: %s\n", result.Event.Error)
			}
		}
	}
	return following
}

// pauseToFollow waits for the next step, and reports whether there is time for one.
func pauseToFollow(ctx context.Context, deadline time.Time) bool {
	return time.Until(deadline) >= followPause && loop.Sleep(ctx, followPause)
}
