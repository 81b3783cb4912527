package node

import (
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/workflows/internal/flow"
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
	n.inBackground(ctx, func(ctx workflow.Context) {
		var result evictionwire.EvictionResult
		if err := child.Get(ctx, &result); err != nil {
			workflow.GetLogger(ctx).Error("the eviction failed", "error", err)
		}
		for _, event := range result.Events {
			n.addEvent(event)
		}
		n.Evicting = ""
	})
}

// recordVictims records the agent's kills with their applications.
func (n *node) recordVictims(ctx workflow.Context, kills []eventwire.Event) {
	if wait := flow.RecordVictims(ctx, n.Node, kills); wait != nil {
		n.inBackground(ctx, wait)
	}
}

// inBackground runs a task, and keeps the run from ending before the task does.
func (n *node) inBackground(ctx workflow.Context, task func(workflow.Context)) {
	n.background++
	workflow.Go(ctx, func(ctx workflow.Context) {
		task(ctx)
		n.background--
	})
}
