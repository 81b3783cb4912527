package agent

import (
	"context"
	"fmt"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

const (
	podEnding = "the pod is ending"
	// hungAfter is when a drain stops waiting for a NodeManager that does not answer.
	hungAfter = 30 * time.Second
)

// Status is the node as the agent last saw it. Sizes that it does not know are left out.
type Status struct {
	Mode       policywire.Mode `json:"mode,omitempty"`
	Physical   wire.Size       `json:"physical,omitzero"`
	Baseline   wire.Size       `json:"baseline,omitzero"`
	Capacity   wire.Size       `json:"capacity,omitzero"`
	Allocated  wire.Size       `json:"allocated,omitzero"`
	Containers int             `json:"containers"`
	Draining   bool            `json:"draining"`
}

// Status returns the node's status.
func (a *Agent) Status() Status {
	now := a.assess()
	in := now.Inputs
	return Status{now.Mode, in.Physical, in.Baseline, in.Capacity, in.Allocated, in.Containers, now.draining()}
}

// Resample reads the node's size at once, and acts on it.
func (a *Agent) Resample(ctx context.Context) {
	a.sampleNode(ctx)
	poke(a.urged)
}

// refit takes the extra capacity back when a pod's limit falls: it was a bet on a larger node.
// That needs no control plane, and the policy then grows the node as far as the new limit allows.
func (a *Agent) refit(ctx context.Context) error {
	if !a.Observer.Pod {
		return nil
	}
	now := a.assess()
	was, is := now.state.Physical, now.Inputs.Physical.Memory
	if !now.complete() || is == was {
		return nil
	}
	if is < was && now.Mode == policywire.Active && now.Inputs.Capacity.Exceeds(now.Inputs.Baseline) {
		// The baseline may have fallen too, which makes some of the old one extra.
		a.remember(func(s *checkpoint.State) { s.Leased = true })
		if err := a.giveBack(ctx, leaseEnd{reason: fmt.Sprintf("the pod's usable memory has fallen from %v to %v", was, is)}); err != nil {
			return err
		}
	}
	a.remember(func(s *checkpoint.State) { s.Physical = is })
	return nil
}

// Drain closes the node until its NodeManager restarts, with or without the control plane.
// It reports whether the last container ended before the context did. It does not wait for a node that stays open.
func (a *Agent) Drain(ctx context.Context) bool {
	a.remember(func(s *checkpoint.State) { s.DrainedAt = a.Now().UTC() })
	a.rouse()
	a.troubles.note("close the node", a.closeToDrain(context.WithoutCancel(ctx)))
	for heard := a.Now(); ; {
		a.Observer.SampleContainers(context.WithoutCancel(ctx))
		now := a.assess()
		if now.NodeManagerErr == nil {
			if heard = now.Time; now.Inputs.Empty() {
				return true
			}
		}
		if now.Mode != policywire.Active || now.Inputs.Paused || now.Time.Sub(heard) > hungAfter {
			return false
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(time.Second):
		}
	}
}

// draining reports whether this run of the NodeManager was told to drain.
func (now assessment) draining() bool { return now.state.DrainedAt.After(now.YARN.NodeManagerStarted) }

func (a *Agent) closeToDrain(ctx context.Context) error {
	if a.checkpointed().DrainedAt.IsZero() {
		return nil
	}
	if now := a.assess(); now.draining() {
		return a.closeUnasked(ctx, now, podEnding)
	}
	return nil
}
