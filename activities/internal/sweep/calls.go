package sweep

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

type nodeCall func(context.Context, wire.Node) error

// callRoundRobin calls at most limit of the nodes, which are sorted by host. It starts after the
// cursor and wraps around, so that slow nodes cannot keep others waiting for ever. last is the next cursor.
func (s *Sweeper) callRoundRobin(ctx context.Context, doing string, nodes []wire.Node, cursor string, limit int, call nodeCall) (tried, done int, last string) {
	next := max(0, slices.IndexFunc(nodes, func(node wire.Node) bool { return node.Host > cursor }))
	due := slices.Concat(nodes[next:], nodes[:next])[:min(len(nodes), limit)]
	if tried, done = s.callEach(ctx, doing, due, call); tried > 0 {
		last = due[tried-1].Host
	}
	return tried, done, last
}

// callEach calls the nodes in order until time runs out. A failure is logged, and does not fail the sweep.
func (s *Sweeper) callEach(ctx context.Context, doing string, nodes []wire.Node, call nodeCall) (tried, done int) {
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
		s.Log.Warn("cannot "+doing+" some nodes", "failed", failed.Load(), "first_error", err)
	}
	return tried, int(succeeded.Load())
}
