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
	"github.com/headroom-scheduler/headroom/internal/wire"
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
func Refused(r wire.Restoration, now time.Time, err error) wire.Restored {
	return wire.Restored{
		Event:  wire.Event{Time: now, Action: wire.ActionRestore, Result: wire.Refused, Reason: r.Reason, By: r.By, Error: err.Error()},
		Absent: errors.Is(err, yarn.ErrUnknownNode) || errors.Is(err, yarn.ErrNodeGone),
	}
}

// Restore restores a node. It is safe to run twice. Failure is in the result, for the record.
func (c Cluster) Restore(ctx context.Context, r wire.Restoration, now time.Time) (wire.Restored, *wire.Rationale) {
	node, err := c.Node(ctx, r.YARN.NodeID)
	if err == nil {
		err = node.Resizable()
	}
	if err == nil && r.Only.Or(node.Capacity) != node.Capacity {
		event := wire.Event{Time: now, Action: wire.ActionKeep, Result: wire.Done, From: node.Capacity, To: node.Capacity, Reason: r.Reason + ", and left nothing to undo"}
		return wire.Restored{Event: event}, nil
	}
	if err == nil {
		r.Baseline, err = c.baseline(ctx, node, r)
	}
	if err != nil {
		return Refused(r, now, err), nil
	}

	why := &wire.Rationale{
		Inputs: wire.Reading{
			Conditions: wire.Conditions{Baseline: r.Baseline, Capacity: node.Capacity, State: string(node.State)},
			Containers: node.Containers, Allocated: node.Allocated,
		},
		Decision: policy.Restore(node.Capacity, r.Baseline, r.Reopen, r.Reason),
	}
	event := wire.Event{
		Time: now, Action: wire.ActionRestore, Result: wire.Done, From: node.Capacity, To: why.Decision.Capacity, Reason: r.Reason, By: r.By,
	}
	// The write is made even if it seems needless, to land after any that is still queued in YARN.
	if _, err = c.Resize(ctx, node.ID, event.To); err == nil && !r.YARN.NodeManagerStarted.IsZero() {
		err = c.awaitHeartbeat(ctx, node, r.Baseline)
	}
	if err != nil {
		event.Result, event.Error = wire.Failed, err.Error()
	}
	return wire.Restored{Event: event}, why
}

// awaitHeartbeat fails if the NodeManager says that it still has the extra capacity. A failover would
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
		return err == nil && info.ID == node.ID && info.Capacity.Exceeds(size)
	}
	for behind() {
		if time.Sleep(heartbeatPoll); time.Since(start) > heartbeatTimeout {
			return fmt.Errorf("the NodeManager of %s has not heard of its size, which a failover would therefore undo; try again", node.ID)
		}
	}
	return nil
}

// Lower restores a node only if it has more than its NodeManager was started with, and otherwise keeps it.
func (c Cluster) Lower(ctx context.Context, node yarn.Node, request wire.Request, now time.Time) (wire.Event, *wire.Rationale) {
	r := wire.Restoration{Request: request, YARN: wire.YARN{NodeID: node.ID}}
	var err error
	if r.Baseline, err = c.baseline(ctx, node, r); err != nil {
		return Refused(r, now, err).Event, nil
	}
	if !node.Capacity.Exceeds(r.Baseline) {
		return wire.Event{Time: now, Action: wire.ActionKeep, Result: wire.Done, From: node.Capacity, To: node.Capacity}, nil
	}
	restored, why := c.Restore(ctx, r, now)
	return restored.Event, why
}

// baseline returns the restoration's own, unless it has none, or the NodeManager has
// since restarted on the same port, perhaps with another size.
func (c Cluster) baseline(ctx context.Context, node yarn.Node, r wire.Restoration) (wire.Size, error) {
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
