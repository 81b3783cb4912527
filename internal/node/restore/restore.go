// Package restore writes a node's baseline to YARN without the node's agent: for a
// worker whose agent has died, and for an operator who has neither.
package restore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/policy/capacity"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

// nodeManagerTimeout leaves time to restore a node whose NodeManager does not answer.
const nodeManagerTimeout = 5 * time.Second

// A NodeManager hears of its size at its next heartbeat, of which there is one a second.
const (
	heartbeatPoll    = 200 * time.Millisecond
	heartbeatTimeout = 4 * time.Second
)

// Cluster is the YARN in which nodes are restored.
type Cluster struct{ *yarn.ResourceManager }

// Connect returns the cluster that the settings name, or else the one that an agent has reported. It calls nothing yet.
func Connect(settings config.YARN, reported ...string) (Cluster, error) {
	access, err := yarn.OpenRemote(settings)
	if err != nil {
		return Cluster{}, err
	}
	rm, err := access.ResourceManager(reported...)
	return Cluster{rm}, err
}

// Refused is the result of a restore that could not begin.
func Refused(r nodewire.RestoreInput, now time.Time, err error) nodewire.RestoreResult {
	return nodewire.RestoreResult{
		Event:  eventwire.Event{Time: now, Action: eventwire.ActionRestore, Result: eventwire.Refused, Reason: r.Reason, By: r.By, Error: err.Error()},
		Absent: errors.Is(err, yarn.ErrUnknownNode) || errors.Is(err, yarn.ErrNodeGone),
	}
}

// Restore restores a node. It is safe to run twice. Failure is in the result, for the record.
func (c Cluster) Restore(ctx context.Context, r nodewire.RestoreInput, now time.Time) (nodewire.RestoreResult, *capacitywire.Explanation) {
	node, err := c.Node(ctx, r.YARN.NodeID)
	if err == nil {
		err = node.Resizable()
	}
	if err == nil && r.Only.Or(node.Capacity) != node.Capacity {
		event := eventwire.Event{Time: now, Action: eventwire.ActionKeep, Result: eventwire.Done, From: node.Capacity, To: node.Capacity, Reason: r.Reason + ", and left nothing to undo"}
		return nodewire.RestoreResult{Event: event}, nil
	}
	if err == nil {
		r.Baseline, err = c.baseline(ctx, node, r)
	}
	if err != nil {
		return Refused(r, now, err), nil
	}

	why := &capacitywire.Explanation{Inputs: capacitywire.Reading{
		Conditions: capacitywire.Conditions{Baseline: r.Baseline, Capacity: node.Capacity, State: string(node.State)},
		Containers: node.Containers, Allocated: node.Allocated,
	}}
	resize := c.Resize
	switch {
	case r.Only != wire.Size{}:
		// Only another size disarms, and it must not make room in the victims' places.
		why.Inputs.Baseline, resize = r.Baseline.Min(r.Only.Minus(wire.Size{Memory: 1})), c.Disarm
	case node.Allocated.Exceeds(r.Baseline.Min(node.Capacity)):
		if c.allowForAllocation(ctx, node, r.YARN, &why.Inputs.Conditions) {
			resize = c.Disarm
		}
	}
	why.Decision = capacity.Restore(why.Inputs.Conditions, r.Only == wire.Size{} && (r.Reopen || !r.KeptSmall), r.Reason)
	if r.Reopen {
		why.Decision.Rule = "operator"
	}
	event := eventwire.Event{
		Time: now, Action: eventwire.ActionRestore, Result: eventwire.Done, From: node.Capacity, To: why.Decision.Capacity,
		Allocated: node.Allocated.Memory, Reason: capacity.Summary(why.Decision), By: r.By,
	}
	following := event.To.Exceeds(r.Baseline)
	if following && event.To == event.From {
		event.Action = eventwire.ActionKeep
		return nodewire.RestoreResult{Event: event, Following: true}, why
	}
	// The write is made even if it seems needless, to land after any that is still queued in YARN.
	if _, err = resize(ctx, node.ID, event.To); err == nil && !r.YARN.NodeManagerStarted.IsZero() && !following {
		err = c.awaitHeartbeat(ctx, node, event.To)
	}
	if err != nil {
		event.Result, event.Error = eventwire.Failed, err.Error()
	}
	return nodewire.RestoreResult{Event: event, Following: following && err == nil, Shrunk: r.Baseline.Exceeds(event.To)}, why
}

// allowForAllocation fills in the least size of a node that may run more than it is about to have.
// It reports whether the node may have a deadline, which would then kill.
func (c Cluster) allowForAllocation(ctx context.Context, node yarn.Node, known wire.YARNNode, in *capacitywire.Conditions) (deadline bool) {
	scheduler, unknown := c.RecentScheduler(ctx)
	if in.CountsVCores = scheduler.CountsVCores; unknown == nil && !in.CountsVCores && node.Allocated.Memory <= min(in.Baseline.Memory, in.Capacity.Memory) {
		return false
	}
	// Without an agent's word the deadline is in doubt, which is not enough under FairScheduler.
	deadline = !known.NoDeadline && (!scheduler.Fair || !known.NodeManagerStarted.IsZero())
	if scheduler.Preempts || unknown != nil {
		load, _ := c.Load(ctx) // what is not known is not spare
		preemption := policy.Preemption{Minimum: scheduler.Minimum}
		if !scheduler.Fair || !deadline { // under its allocation, a node with a deadline has containers marked
			preemption.Spare = scheduler.Spare(load, node)
		}
		in.PreemptionFloor = capacity.PreemptionFloor(preemption, *in, node.Allocated)
	}
	return deadline
}

// awaitHeartbeat fails if the NodeManager says that it still has the earlier size. A failover would
// bring that back, with no lease left on it. One that does not answer has probably died with its agent.
func (c Cluster) awaitHeartbeat(ctx context.Context, node yarn.Node, size wire.Size) error {
	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, nodeManagerTimeout)
	defer cancel()
	nm, err := c.NodeManager(node)
	if err != nil {
		return err
	}
	behind := func() bool {
		info, err := nm.Info(ctx)
		return err == nil && info.ID == node.ID && info.Capacity != size
	}
	for behind() {
		if time.Sleep(heartbeatPoll); time.Since(start) > heartbeatTimeout {
			return fmt.Errorf("the NodeManager of %s has not heard of its size, which a failover would therefore undo; try again", node.ID)
		}
	}
	return nil
}

// IfResized restores a node only if it has another size than its NodeManager was started with, and otherwise keeps it.
func (c Cluster) IfResized(ctx context.Context, node yarn.Node, request wire.Note, now time.Time) (nodewire.RestoreResult, *capacitywire.Explanation) {
	r := nodewire.RestoreInput{Note: request, YARN: wire.YARNNode{NodeID: node.ID}}
	var err error
	if r.Baseline, err = c.baseline(ctx, node, r); err != nil {
		return Refused(r, now, err), nil
	}
	if node.Capacity == r.Baseline {
		return nodewire.RestoreResult{Event: eventwire.Event{Time: now, Action: eventwire.ActionKeep, Result: eventwire.Done, From: node.Capacity, To: node.Capacity}}, nil
	}
	return c.Restore(ctx, r, now)
}

// baseline returns the input's own, unless it has none, or the NodeManager has
// since restarted on the same port, perhaps with another size.
func (c Cluster) baseline(ctx context.Context, node yarn.Node, r nodewire.RestoreInput) (wire.Size, error) {
	ctx, cancel := context.WithTimeout(ctx, nodeManagerTimeout)
	defer cancel()
	nm, err := c.NodeManager(node)
	if err != nil {
		return wire.Size{}, err
	}
	if r.Baseline != (wire.Size{}) && !restartedSince(ctx, nm, r.YARN.NodeManagerStarted) {
		return r.Baseline, nil
	}
	baseline, err := nm.Baseline(ctx)
	if err != nil {
		return wire.Size{}, fmt.Errorf("find the baseline of %s: %w; give it to `headroom node restore` with --memory and --vcores", node.ID, err)
	}
	return baseline, nil
}

func restartedSince(ctx context.Context, nm *yarn.NodeManager, started time.Time) bool {
	if started.IsZero() {
		return false
	}
	info, err := nm.Info(ctx)
	return err == nil && !info.StartedAt.Equal(started)
}
