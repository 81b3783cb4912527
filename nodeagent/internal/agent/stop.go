package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

// A stopping agent has this long to give back, and then this long to say so.
const (
	giveBackTimeout = 30 * time.Second
	farewellTimeout = 5 * time.Second
)

// stop returns the node to its baseline. It is no drain: containers run on. Where the node
// can only follow them down, the agent takes the first step, and workers take the rest.
func (a *Agent) stop(ctx context.Context) error {
	a.mu.Lock()
	a.stopping = true
	a.mu.Unlock()

	a.troubles.note("disarm the preemption", a.disarm(ctx))
	err := a.giveBackPatiently(ctx)
	a.remember(func(*checkpoint.State) {}) // for the account
	ctx, cancel := context.WithTimeout(ctx, farewellTimeout)
	defer cancel()
	// Neither of these need work: without its key the agent is probed, and found dead.
	_ = a.Cache.Withdraw(ctx, a.Node)
	if s := a.checkpointed(); len(s.Journal)+len(s.Kills) > 0 && a.renew(ctx) == nil {
		_ = a.report(ctx)
	}
	if err != nil {
		return fmt.Errorf("return the node to its baseline: %w; a worker will try, or run `headroom node restore %s`", err, a.Node.Host)
	}
	return nil
}

func (a *Agent) giveBackPatiently(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, giveBackTimeout)
	defer cancel()
	var last error
	for leased := a.checkpointed().Leased; ctx.Err() == nil; {
		err := a.giveBack(ctx, leaseEnd{"the agent is stopping", true})
		if err == nil && leased {
			err = a.keepLeaseUntilHeard(ctx)
		}
		if err == nil || errors.Is(err, yarn.ErrNodeGone) || errors.Is(err, yarn.ErrDecommissioning) {
			return nil // YARN schedules nothing there, and the workflow keeps the lease in case it returns
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
	return last
}

// keepLeaseUntilHeard fails while the NodeManager has the earlier size. Until its next
// heartbeat, a failover would bring that back, with no agent left to notice.
func (a *Agent) keepLeaseUntilHeard(ctx context.Context) error {
	asking, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	if info, err := a.Observer.NodeManager.Info(asking); err == nil && info.Capacity != a.Observer.View().Snapshot.Capacity {
		a.remember(func(s *checkpoint.State) { s.Leased = true })
		return fmt.Errorf("the NodeManager still has %v", info.Capacity)
	}
	return nil
}
