package agent

import (
	"context"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

// Once a node's overcommit deadline has passed, YARN kills whatever the node runs beyond its size. A deadline
// can be moved, but neither read nor cleared. So the agent sets none on a node that has none, which would
// outlive Headroom, and on any other node it keeps the deadline far off.

const (
	// unwatchedLimit is how long a node can go without its agent before someone may have set a deadline unseen.
	unwatchedLimit = 10 * time.Minute
	// deadlineRenewal is well within the 24.8 days by which a deadline can be moved.
	deadlineRenewal = 7 * 24 * time.Hour
)

// deadline brings what the checkpoint says up to date.
func (now assessment) deadline() checkpoint.Deadline {
	d, in := now.state.Deadline, now.Inputs
	if !now.Settled {
		return d
	}
	if d.NodeID != now.YARN.NodeID || !d.ResourceManagerStarted.Equal(now.YARN.ResourceManagerStarted) {
		age := min(now.Time.Sub(now.YARN.NodeManagerStarted), now.Time.Sub(now.YARN.ResourceManagerStarted))
		// Under FairScheduler a deadline does harm even while it is far off, so a doubt is not enough.
		unseen := age > unwatchedLimit && !now.Scheduler.Fair
		// A checkpoint that says nothing of deadlines is from an agent that set one with each resize.
		inherited := d.NodeID == "" && now.Time.Sub(now.state.ResizedAt) < age
		d = checkpoint.Deadline{NodeID: now.YARN.NodeID, ResourceManagerStarted: now.YARN.ResourceManagerStarted, None: !unseen && !inherited}
	}
	// YARN sets one to decommission a node, and so does anyone who resizes it without naming a timeout.
	// A restore without the control plane sets one too, except under FairScheduler.
	pause, fair := now.state.Workflow.Pause, now.Scheduler.Fair
	foreign := pause != nil && pause.By == "" && !pause.Restored && (!pause.Lowered || !fair) ||
		now.Mode != policywire.Active && !now.state.Leased && in.Capacity != in.Baseline && !in.Drained()
	if foreign || in.State == string(yarn.Decommissioning) || d.None && now.LoweredByOther && !fair {
		d.None, d.MovedAt = false, time.Time{}
	}
	return d
}

// recallDeadline has a node that went unwatched for long judged afresh.
func recallDeadline(state *checkpoint.State, now time.Time) {
	if now.Sub(state.RenewedAt) > unwatchedLimit {
		if state.Deadline.MovedAt = (time.Time{}); state.Deadline.None {
			state.Deadline.ResourceManagerStarted = time.Time{}
		}
	}
}

// deadlineIsNear reports whether a deadline may pass while the node runs more than its size, or than
// the baseline to which a restart of its NodeManager would take it.
func (now assessment) deadlineIsNear() bool {
	d, in := now.deadline(), now.Inputs
	exposed := now.state.Leased || in.Allocated.Memory > in.Capacity.Memory
	if now.Scheduler.Fair && in.Allocated.Exceeds(in.Capacity) {
		return false // each write would mark containers, and the policy is about to raise the node
	}
	return !d.None && exposed && now.Time.Sub(d.MovedAt) > deadlineRenewal &&
		now.Mode == policywire.Active && now.complete() && in.InService() && !in.Paused && now.ResourceManagerErr == nil
}

// moveDeadline moves a deadline that is near. YARN ignores a write of the size that a node has, so it takes two.
func (a *Agent) moveDeadline(ctx context.Context) error {
	if a.checkpointed().Deadline.None || !a.assess().deadlineIsNear() {
		return nil
	}
	ctx, span := a.Tracer.Start(ctx, "disarm")
	defer span.End()
	return a.exclusively(ctx, func(node yarn.Node) error {
		other := node.Capacity.Plus(wire.Size{Memory: 1})
		if node.Capacity.Memory > max(node.Allocated.Memory, a.assess().Inputs.Baseline.Memory) {
			other.Memory -= 2 // it may be at its cap
		}
		event := eventwire.Event{Action: eventwire.ActionDisarm, From: node.Capacity, To: other, Reason: "the node may have an overcommit deadline that is near, or past"}
		if err := failure(a.write(ctx, node.ID, event, nil, 0)); err != nil {
			return err
		}
		event.From, event.To = event.To, event.From
		return failure(a.write(ctx, node.ID, event, nil, 0))
	})
}
