// Package resizer owns the node's capacity in YARN, and the lease on it. Every write of the agent's to YARN is made here:
// for the workflow's orders, to close the node, to preempt, and to give capacity back when the lease ends.
package resizer

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/headroom-scheduler/headroom/internal/loop"
	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/policy/capacity"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/assess"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/journal"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/part"
)

const (
	// readInterval is the pace of reading a node about which nothing is in doubt.
	// The NodeManager is told of every resize, so it is watched instead.
	readInterval = time.Minute
	// followingInterval is the pace for a node that is under its allocation where YARN preempts. Whether
	// the cluster can spare that must be known sooner than YARN's 15 s between choosing a victim and killing it.
	followingInterval = 8 * time.Second
)

// Resizer changes the node's size.
type Resizer struct {
	*part.Deps
	Lease *Lease
	saved journal.Section[checkpoint.Capacity]
	// turn is held while the node is read from the ResourceManager, and until a write that rests on the reading is done.
	turn   *semaphore.Weighted
	orders atomic.Int64

	// These belong to the reconcile loop.
	readAt, followAt              time.Time
	reading, givingBack, retiring loop.Backoff
}

// New returns a resizer that carries on from the checkpoint, and audits a write that a crash interrupted.
func New(ctx context.Context, deps *part.Deps, saved journal.Section[checkpoint.Capacity]) *Resizer {
	r := &Resizer{Deps: deps, Lease: newLease(deps, saved), saved: saved, turn: semaphore.NewWeighted(1)}
	old, now := r.saved.Get(), time.Now()
	if old.InFlight != nil {
		r.Journal.Audit(ctx, old.InFlight.Event, old.InFlight.Explanation)
	}
	r.Observer.Recall(old.YARN, old.Baseline, old.BaselineStated)
	r.saved.Update(func(s *checkpoint.Capacity) {
		s.InFlight = nil
		// If the clock has been set back, err on the side of a lapsed lease and a recent resize.
		if s.RenewedAt.After(now) {
			s.RenewedAt = time.Time{}
		}
		// A saved time has no monotonic reading. Give it one, so that no later step of the clock stretches the lease.
		for _, t := range []*time.Time{&s.RenewedAt, &s.ResizedAt} {
			if !t.IsZero() {
				*t = now.Add(-max(0, now.Sub(*t)))
			}
		}
		// Someone may have set a deadline while no agent ran, so have the node judged afresh.
		if now.Sub(s.RenewedAt) > assess.UnwatchedLimit {
			if s.Deadline.MovedAt = (time.Time{}); s.Deadline.None {
				s.Deadline.ResourceManagerStarted = time.Time{}
			}
		}
	})
	return r
}

// ErrBusy means that the ResourceManager was not asked, so it says nothing of the ResourceManager's health.
var ErrBusy = errors.New("another call to the ResourceManager about this node has not ended")

func (r *Resizer) awaitTurn(ctx context.Context) error {
	if err := r.turn.Acquire(ctx, 1); err != nil {
		return fmt.Errorf("%w: %w", ErrBusy, err)
	}
	return nil
}

// Read has the observer read the node from the ResourceManager. The context also limits the wait for a write that is under way.
func (r *Resizer) Read(ctx context.Context) error {
	if err := r.awaitTurn(ctx); err != nil {
		return err
	}
	defer r.turn.Release(1)
	_, err := r.Observer.AskResourceManager(ctx)
	return err
}

// RefreshIfDue is Refresh at the pace that the node needs.
func (r *Resizer) RefreshIfDue(ctx context.Context) error {
	v := r.Observer.View()
	doubt := !v.Settled || v.Disputed || v.ResourceManagerErr != nil
	following := capacity.Following(v.Snapshot) && !v.Time.Before(r.followAt)
	if v.YARN.NodeID != "" && (!v.Time.Before(r.readAt) || following || doubt && r.reading.Over()) {
		return r.Refresh(ctx)
	}
	return nil
}

// Refresh is the reconcile loop's Read, which also keeps the checkpoint in step with YARN.
func (r *Resizer) Refresh(ctx context.Context) error {
	if err := r.awaitTurn(ctx); err != nil {
		return err
	}
	defer r.turn.Release(1)
	_, err := r.Observer.AskResourceManager(ctx)
	r.readAt, r.followAt = time.Now().Add(loop.Jittered(readInterval)), time.Now().Add(loop.Jittered(followingInterval))
	if err != nil {
		r.followAt = r.readAt
	}
	if r.reading.After(err, readInterval); ctx.Err() == nil {
		r.Log.Result("read the ResourceManager", err)
	}
	if now := r.Assessor.Now(); err == nil && now.Settled {
		r.saveReading(now)
	}
	return err
}

func (r *Resizer) saveReading(now assess.Assessment) {
	old, in := now.State.Capacity, now.Inputs
	restarted := !old.YARN.SameNodeManager(now.YARN)
	if restarted {
		r.Log.Info("found the node in YARN", "id", now.YARN.NodeID, "baseline", in.Baseline.String(), "capacity", in.Capacity.String(),
			"physical", in.Physical.String(), "floor", in.Bounds.Floor.String(), "counts_vcores", in.CountsVCores)
	}
	var ignored error
	if in.Baseline.Exceeds(in.Bounds.Cap.Or(in.Baseline)) {
		ignored = fmt.Errorf("it is under the baseline of %v, which stays; lower YARN's own setting", in.Baseline)
	}
	r.Log.Result("keep to bounds.cap", ignored)

	change := func(s *checkpoint.Capacity) {
		if restarted {
			s.Unconfirmed = nil
		}
		s.YARN, s.Baseline, s.BaselineStated, s.Deadline = now.YARN, in.Baseline, now.BaselineStated, now.Deadline
		changeLease(s, nodeRead, now, in.Capacity)
	}
	next := old
	if change(&next); restarted || next.Leased != old.Leased || next.Deadline != old.Deadline || next.Baseline != old.Baseline || next.BaselineStated != old.BaselineStated {
		r.saved.Update(change)
	}
}
