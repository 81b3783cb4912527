package resizer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/headroom-scheduler/headroom/internal/loop"
	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/assess"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/observe"
)

const (
	// stopTimeout is how long a stopping agent keeps trying to give back.
	stopTimeout = 30 * time.Second
	// nodeManagerTimeout is how long it waits each time for the NodeManager's size.
	nodeManagerTimeout = 3 * time.Second
)

// Stop refuses all later orders, and returns the node to its baseline. It is no drain: containers run on.
// Where the node can only follow its containers down, the agent takes the first step, and workers take the rest.
func (r *Resizer) Stop(ctx context.Context) (last error) {
	r.Lease.voidOrders(true)
	defer r.saved.Update(func(*checkpoint.Capacity) {}) // each save has the latest totals
	r.Log.Result("disarm the preemption", r.disarm(ctx))

	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	end := leaseEnd{"the agent is stopping", true}
	for leased := r.saved.Get().Leased; ctx.Err() == nil; loop.Sleep(ctx, time.Second) {
		err := r.giveBack(ctx, end)
		if err == nil && r.saved.Get().Armed != nil {
			// The first disarm may have met the preemption itself. This one closes a node that still has the preemption's size.
			if err = r.disarm(ctx); err == nil {
				leased = leased || r.saved.Get().Leased
				err = r.giveBack(ctx, end)
			}
		}
		if err == nil && leased {
			err = r.keepLeaseUntilHeartbeat(ctx)
		}
		if err == nil || errors.Is(err, yarn.ErrNodeGone) || errors.Is(err, yarn.ErrDecommissioning) {
			return nil // YARN schedules nothing there, and the workflow keeps the lease in case the node returns
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
	}
	return last
}

// keepLeaseUntilHeartbeat fails while the NodeManager has the earlier size. Until its next
// heartbeat, a failover would bring that size back, with no agent left to notice.
func (r *Resizer) keepLeaseUntilHeartbeat(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, nodeManagerTimeout)
	defer cancel()
	info, err := r.Observer.NodeManager.Info(ctx)
	if now := r.Assessor.Now(); err == nil && info.Capacity != now.Snapshot.Capacity {
		r.saved.Update(func(s *checkpoint.Capacity) { changeLease(s, sizeInDoubt, now, info.Capacity) })
		return fmt.Errorf("the NodeManager still has %v", info.Capacity)
	}
	return nil
}

// MayRetire reports whether the agent was told to retire, and its node is safe without it.
func (r *Resizer) MayRetire(ctx context.Context, now assess.Assessment) bool {
	if !now.Retiring || !r.retiring.Over() {
		return false
	}
	err := r.agentNeeded(ctx, now)
	r.Log.Result("retire", err)
	r.retiring.Extend(observe.ContainerInterval)
	return err == nil
}

// agentNeeded says why a retiring agent must stay, if it must: stock YARN is safe only within the baseline.
func (r *Resizer) agentNeeded(ctx context.Context, now assess.Assessment) error {
	gone := errors.Is(now.ResourceManagerErr, yarn.ErrUnknownNode) || yarn.NodeState(now.Inputs.State).Gone()
	switch {
	// A NodeManager that only hangs may come back, with its containers and its size.
	case errors.Is(now.NodeManagerErr, syscall.ECONNREFUSED) && (gone || now.State.YARN.NodeID == ""):
		r.saved.Update(func(s *checkpoint.Capacity) { changeLease(s, nodeGone, now, wire.Size{}) })
		return nil
	case !now.Active() && !now.HasExtra():
		return nil // in shadow mode the agent guards nothing
	}
	if err := cmp.Or(withinBaseline(now), now.NodeManagerErr); err != nil {
		return err
	}
	// The ResourceManager knows of containers that have yet to start.
	if err := r.Refresh(ctx); err != nil {
		return err
	}
	return withinBaseline(r.Assessor.Now())
}

func withinBaseline(now assess.Assessment) error {
	switch in := now.Inputs; {
	case now.HasExtra():
		return errors.New("the extra capacity is not back yet")
	case in.Allocated.Memory > in.Baseline.Memory:
		return fmt.Errorf("%v is allocated, and the baseline is %v", in.Allocated.Memory, in.Baseline.Memory)
	}
	return nil
}
