package node

import (
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/workflows/internal/steps"
)

// evict starts an eviction, unless one is running. The node goes on taking reports meanwhile.
func (n *node) evict(ctx workflow.Context, shortage evictionwire.Shortage) {
	if n.Evicting != "" {
		return
	}
	n.Evicting = shortage
	state := evictionwire.EvictionState{Version: wire.StateVersion, Node: n.Node, Epoch: n.Epoch, YARN: n.YARN, Progress: evictionwire.Progress{Shortage: shortage}}
	child := workflow.ExecuteChildWorkflow(
		workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{WorkflowID: n.EvictionID()}), evictionwire.Workflow, state)
	n.errand(ctx, func(ctx workflow.Context) {
		var conclusion evictionwire.EvictionResult
		if err := child.Get(ctx, &conclusion); err != nil {
			workflow.GetLogger(ctx).Error("the eviction failed", "error", err)
		}
		for _, event := range conclusion.Events {
			n.remember(event)
		}
		n.Evicting = ""
	})
}

// file passes the agent's kills on to their applications.
func (n *node) file(ctx workflow.Context, kills []eventwire.Event) {
	if filed := steps.RecordVictims(ctx, n.Node, kills); filed != nil {
		n.errand(ctx, func(ctx workflow.Context) {
			if err := filed.Get(ctx, nil); err != nil {
				workflow.GetLogger(ctx).Error("cannot file evictions with their applications", "error", err)
			}
		})
	}
}

// errand waits for something in the background, and keeps the run from ending before it.
func (n *node) errand(ctx workflow.Context, wait func(workflow.Context)) {
	n.errands++
	workflow.Go(ctx, func(ctx workflow.Context) {
		wait(ctx)
		n.errands--
	})
}
