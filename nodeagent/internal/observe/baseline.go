package observe

import (
	"context"
	"errors"
	"fmt"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

// Recall gives the observer the baseline that a checkpoint has for a run of the NodeManager.
func (o *Observer) Recall(run wire.YARN, baseline wire.Size) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.local.run = wire.YARN{NodeID: run.NodeID, NodeManagerStarted: run.NodeManagerStarted}
	o.local.baseline = baseline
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
	run := wire.YARN{NodeID: info.ID, NodeManagerStarted: info.StartedAt.UTC()}
	if !run.SameNodeManager(side.run) || side.baseline == (wire.Size{}) {
		baseline, err := o.configuredSize(ctx)
		if err != nil {
			return side, err
		}
		side = nodeManagerSide{run: run, baseline: baseline}
	}
	side.capacity = info.Capacity
	return side, nil
}

// configuredSize is the size with which the NodeManager started. It is never taken
// from the node's present size, which may be an earlier agent's work. The running
// daemon is asked first, since its files may have been edited for its next start.
func (o *Observer) configuredSize(ctx context.Context) (wire.Size, error) {
	if o.Baseline.Memory > 0 && o.Baseline.VCores > 0 {
		return o.Baseline, nil
	}
	baseline, err := o.NodeManager.Baseline(ctx)
	if err != nil && !errors.Is(err, yarn.ErrBaselineDetected) {
		site, siteErr := o.Site()
		if siteErr == nil {
			baseline, siteErr = site.Baseline()
		}
		if siteErr == nil {
			return baseline, nil
		}
		err = fmt.Errorf("%w; %w", err, siteErr)
	}
	if err != nil {
		return wire.Size{}, fmt.Errorf("find the node's baseline: %w; set node.baseline, with memory and vcores", err)
	}
	return baseline, nil
}
