package faults

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/tests/faults/check"
	"github.com/headroom-scheduler/headroom/tests/faults/plan"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

const (
	pollInterval = 250 * time.Millisecond
	// waitTimeout outlasts an agent's longest backoff, and the longest outage.
	waitTimeout = 5 * time.Minute
	// reliefTimeout is how long a pressure lasts that nothing relieves.
	reliefTimeout = 45 * time.Second
)

// play plays one round.
func (r *rig) play(round plan.Round) error {
	ctx, cancel := context.WithTimeout(r.TB.Context(), waitTimeout)
	defer cancel()
	// One failure cancels nothing else: every fault is repaired before the test goes on to end.
	var all, faults errgroup.Group
	if round.Level != plan.Calm {
		size, began := r.InYARN().Capacity, time.Now()
		release, err := r.load.press(ctx, round)
		if err != nil {
			return fmt.Errorf("press the node: %w", err)
		}
		all.Go(func() error {
			await(ctx, reliefTimeout, func() bool { return r.relieved(size) })
			err := release()
			await(ctx, waitTimeout, func() bool { return r.load.under(usageAt(plan.Dropoff) * 3 / 4) })
			r.note(func(e *check.Evidence) {
				e.Pressures = append(e.Pressures, check.Pressure{Span: check.Span{From: began, To: time.Now()}, Level: round.Level})
			})
			return err
		})
	}
	for _, f := range round.Faults {
		faults.Go(func() error { return r.inject(ctx, f, func() { time.Sleep(f.For) }) })
	}
	all.Go(faults.Wait)
	if round.Outage != (plan.Kind{}) {
		all.Go(func() error {
			return r.inject(ctx, plan.Fault{Kind: round.Outage}, func() {
				_ = faults.Wait() // it is reported above
				await(ctx, allowance(round.Outage), func() bool { return r.within(settings.Baseline.Memory) })
			})
		})
	}
	return all.Wait()
}

// allowance is a little more than the checker's.
func allowance(outage plan.Kind) time.Duration {
	if outage.Target == plan.Agent {
		return check.WorkerAllowance + time.Second
	}
	return settings.Lease + check.AgentAllowance + time.Second
}

// relieved reports whether the node has shrunk, and is not short of memory.
func (r *rig) relieved(from wire.Size) bool {
	return r.within(from.Memory-1) && r.load.under(settings.Short)
}

// within reports whether the node is known to be no larger than a size.
func (r *rig) within(memory wire.MiB) bool {
	size := r.InYARN().Capacity.Memory
	return size > 0 && size <= memory
}

// regrow waits until the node runs more than its baseline. It resumes a paused node, as an operator would.
func (r *rig) regrow() error {
	r.load.keepUp()
	ctx := r.TB.Context()
	var status nodewire.NodeStatus
	grown := await(ctx, waitTimeout, func() bool {
		node := r.InYARN()
		if hogs, _ := r.load.hogs(ctx); min(node.Capacity.Memory, node.Allocated.Memory) > settings.Baseline.Memory && len(hogs) >= 6 {
			return true
		}
		asking, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		if status, _ = r.Control.Status(asking, stack.Node); status.Pause != nil {
			if _, err := r.Control.UpdateNode(asking, stack.Node, nodewire.UpdateResume, wire.Note{By: "the fault suite"}); err == nil {
				r.pauses++
			}
		}
		return false
	})
	if !grown {
		return fmt.Errorf("%v after the last fault the node has not grown; YARN has %+v, and the workflow %+v", waitTimeout, r.InYARN(), status)
	}
	return nil
}

// await reports whether a condition came to hold in time.
func await(ctx context.Context, limit time.Duration, holds func() bool) bool {
	for end := time.Now().Add(limit); !holds(); time.Sleep(pollInterval) {
		if ctx.Err() != nil || time.Now().After(end) {
			return false
		}
	}
	return true
}

// persist tries something until it works, since another fault may be in its way.
func persist(ctx context.Context, try func() error) (err error) {
	await(ctx, waitTimeout, func() bool { err = try(); return err == nil })
	return err
}
