package plane

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/headroom-scheduler/headroom/internal/control/rpc"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

const (
	callTimeout = 5 * time.Second
	concurrency = 16
)

type errand func(context.Context, wire.Node) error

// eachInTurn calls on at most limit of the nodes, which are in order of host. It starts after the
// cursor and wraps round, so that slow nodes cannot keep others waiting for ever. last is the next cursor.
func (p *Plane) eachInTurn(ctx context.Context, doing string, nodes []wire.Node, cursor string, limit int, call errand) (tried, done int, last string) {
	next := max(0, slices.IndexFunc(nodes, func(node wire.Node) bool { return node.Host > cursor }))
	turn := slices.Concat(nodes[next:], nodes[:next])[:min(len(nodes), limit)]
	if tried, done = p.each(ctx, doing, turn, call); tried > 0 {
		last = turn[tried-1].Host
	}
	return tried, done, last
}

// each calls on nodes in order until time runs out. One node's failure is not the sweep's.
func (p *Plane) each(ctx context.Context, doing string, nodes []wire.Node, call errand) (tried, done int) {
	var group errgroup.Group
	group.SetLimit(concurrency)
	var succeeded, failed atomic.Int64
	for ; tried < len(nodes) && ctx.Err() == nil; tried++ {
		node := nodes[tried]
		group.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, callTimeout)
			defer cancel()
			err := call(ctx, node)
			if err == nil {
				succeeded.Add(1)
			} else if !errors.Is(err, rpc.ErrOutdated) {
				failed.Add(1)
				return err
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		p.Log.Warn("cannot "+doing+" some nodes", "failed", failed.Load(), "first_error", err)
	}
	return tried, int(succeeded.Load())
}
