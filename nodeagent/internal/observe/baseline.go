package observe

import (
	"context"
	"errors"
	"fmt"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

// Recall gives the observer the baseline that a checkpoint has for a run of the NodeManager.
// One that came from an earlier config serves only until the NodeManager answers.
func (o *Observer) Recall(run wire.YARNNode, baseline wire.Size, stated bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.local.run = wire.YARNNode{NodeID: run.NodeID, NodeManagerStarted: run.NodeManagerStarted}
	o.local.baseline, o.local.provisional = baseline, stated
	o.cluster.run = o.local.run
}

// identify returns what is known of the NodeManager, with its run and that run's baseline up to date.
func (o *Observer) identify(ctx context.Context) (nodeManagerSide, error) {
	o.mu.Lock()
	side := o.local
	o.mu.Unlock()

	info, err := o.NodeManager.Info(ctx)
	if err != nil {
		return side, err
	}
	run := wire.YARNNode{NodeID: info.ID, NodeManagerStarted: info.StartedAt.UTC()}
	if !run.SameNodeManager(side.run) || side.provisional {
		baseline, err := o.configuredSize(ctx)
		if err != nil {
			return side, fmt.Errorf("find the node's baseline: %w; if this lasts, set node.baseline, with memory and vcores", err)
		}
		side = nodeManagerSide{run: run, baseline: baseline}
	}
	side.capacity = info.Capacity
	return side, nil
}

// configuredSize is the size with which the NodeManager started. It is never taken
// from the node's present size, which may be an earlier agent's work. The answer is
// kept for the whole run, so it is better late than guessed: the files, which may be
// a client's or edited for the next start, serve only if the daemon will never tell.
func (o *Observer) configuredSize(ctx context.Context) (wire.Size, error) {
	if o.Baseline.Memory > 0 && o.Baseline.VCores > 0 {
		return o.Baseline, nil
	}
	baseline, closed := o.NodeManager.Baseline(ctx)
	if !errors.Is(closed, yarn.ErrNotAllowed) {
		return baseline, closed
	}
	site, err := o.Site()
	if err == nil && !site.SizesNodes() {
		err = errors.New("yarn-site.xml does not set the node's memory")
	}
	if err != nil {
		return wire.Size{}, fmt.Errorf("%w; %w", closed, err)
	}
	return site.Baseline()
}
