package assess

import (
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

// Once a node's overcommit deadline has passed, YARN kills whatever the node runs beyond its size. A deadline
// can be moved, but neither read nor cleared. So the agent sets none on a node that has none, which would
// outlive Headroom, and on any other node it keeps the deadline far off.

const (
	// UnwatchedLimit is how long a node can go without its agent before someone may have set a deadline unseen.
	UnwatchedLimit = 10 * time.Minute
	// deadlineRenewal is well within the 24.8 days by which a deadline can be moved.
	deadlineRenewal = 7 * 24 * time.Hour
)

func (now Assessment) deadline() checkpoint.Deadline {
	d, in := now.State.Deadline, now.Inputs
	if !now.Settled {
		return d
	}
	if d.NodeID != now.YARN.NodeID || !d.ResourceManagerStarted.Equal(now.YARN.ResourceManagerStarted) {
		age := min(now.Time.Sub(now.YARN.NodeManagerStarted), now.Time.Sub(now.YARN.ResourceManagerStarted))
		// Under FairScheduler a deadline does harm even while it is far off, so a doubt is not enough.
		unseen := age > UnwatchedLimit && !now.Scheduler.Fair
		// A checkpoint that says nothing of deadlines is from a release that set one with each resize.
		inherited := d.NodeID == "" && now.Time.Sub(now.State.ResizedAt) < age
		d = checkpoint.Deadline{NodeID: now.YARN.NodeID, ResourceManagerStarted: now.YARN.ResourceManagerStarted, None: !unseen && !inherited}
	}
	// YARN sets a deadline to decommission a node, and so does anyone who resizes it without naming a timeout.
	// A restore without the control plane sets one too, except under FairScheduler.
	pause, fair := now.State.Workflow.Pause, now.Scheduler.Fair
	foreign := pause != nil && pause.By == "" && !pause.Restored && (!pause.Lowered || !fair) ||
		!now.Active() && !now.State.Leased && in.Capacity != in.Baseline && !in.Drained()
	if foreign || in.State == string(yarn.Decommissioning) || d.None && now.LoweredByOther && !fair {
		d.None, d.MovedAt = false, time.Time{}
	}
	return d
}

// DeadlineIsNear reports whether a deadline may pass while the node runs more than its size, or than
// the baseline to which a restart of its NodeManager would take it.
func (now Assessment) DeadlineIsNear() bool {
	d, in := now.Deadline, now.Inputs
	exposed := now.State.Leased || in.Allocated.Memory > in.Capacity.Memory
	if now.Scheduler.Fair && in.Allocated.Exceeds(in.Capacity) {
		return false // each write would mark containers, and the policy is about to raise the node
	}
	return !d.None && exposed && now.Time.Sub(d.MovedAt) > deadlineRenewal &&
		now.Active() && now.Complete() && in.InService() && !in.Paused && now.ResourceManagerErr == nil
}
