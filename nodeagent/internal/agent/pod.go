package agent

import (
	"context"
	"time"

	"github.com/headroom-scheduler/headroom/internal/loop"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

// hungAfter is when a drain stops waiting for a NodeManager that does not answer.
const hungAfter = 30 * time.Second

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
	now := a.Assessor.Now()
	in := now.Inputs
	return Status{now.Mode, in.Physical, in.Baseline, in.Capacity, in.Allocated, in.Containers, now.State.Draining(now.YARN)}
}

// Resample reads the node's size at once, and acts on it.
func (a *Agent) Resample(ctx context.Context) {
	a.sampler.SampleNode(ctx)
	a.wakeResizer.Fire()
}

// Drain closes the node until its NodeManager restarts, with or without the control plane.
// It reports whether the last container ended before the context did. It does not wait for a node that stays open.
func (a *Agent) Drain(ctx context.Context) bool {
	a.Inspector.NoteDrain()
	a.Wake.Fire()
	a.Log.Result("close the node", a.resizer.CloseIfDraining(context.WithoutCancel(ctx)))
	for heard := time.Now(); ; {
		a.Observer.SampleContainers(context.WithoutCancel(ctx))
		now := a.Assessor.Now()
		if now.NodeManagerErr == nil {
			if heard = now.Time; now.Inputs.Empty() {
				return true
			}
		}
		if !now.Active() || now.Inputs.Paused || now.Time.Sub(heard) > hungAfter || !loop.Sleep(ctx, time.Second) {
			return false
		}
	}
}
