package node

import (
	"cmp"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/workflows/internal/steps"
)

// pause stops the node from growing. It returns once no resize is under way.
func (n *node) pause(ctx workflow.Context, request wire.Note) (nodewire.NodeStatus, error) {
	if err := n.turn.Lock(ctx); err != nil {
		return nodewire.NodeStatus{}, err
	}
	defer n.turn.Unlock()
	n.setPause(ctx, request)
	return n.NodeStatus, nil
}

func (n *node) setPause(ctx workflow.Context, request wire.Note) {
	n.hold(ctx, request)
	n.remember(steps.RecordNote(ctx, n.Node, eventwire.ActionPause, request))
	n.nudge(ctx)
}

func (n *node) hold(ctx workflow.Context, request wire.Note) {
	n.Pause = &wire.Pause{Note: request, Since: workflow.Now(ctx).UTC()}
	n.Seq++
}

// resume lifts a pause or a restore, and any earlier hold that the agent has yet to report.
func (n *node) resume(ctx workflow.Context, request wire.Note) (nodewire.NodeStatus, error) {
	meant := n.Pause
	if err := n.turn.Lock(ctx); err != nil {
		return nodewire.NodeStatus{}, err
	}
	defer n.turn.Unlock()
	if n.Pause != nil && n.Pause != meant {
		return nodewire.NodeStatus{}, temporal.NewApplicationError("the node has just been paused anew: "+n.Pause.Reason, "")
	}

	n.ResumedAt = workflow.Now(ctx).UTC()
	if n.Pause != nil && n.Pause.Since.After(n.ResumedAt) {
		n.ResumedAt = n.Pause.Since // the node's clock is ahead
	}
	n.Pause = nil
	n.Seq++
	n.remember(steps.RecordNote(ctx, n.Node, eventwire.ActionResume, request))
	n.nudge(ctx)
	return n.NodeStatus, nil
}

// restoreAndHold puts the node at its baseline and keeps it there until resume.
func (n *node) restoreAndHold(ctx workflow.Context, request wire.Note) (nodewire.NodeStatus, error) {
	if err := n.turn.Lock(ctx); err != nil {
		return nodewire.NodeStatus{}, err
	}
	defer n.turn.Unlock()

	request.Reason = cmp.Or(request.Reason, "restored by an operator")
	if n.Last == nil {
		n.setPause(ctx, request)
		return nodewire.NodeStatus{}, temporal.NewApplicationError("the node is paused, but its agent has never reported a baseline", "")
	}
	n.hold(ctx, request)
	n.Pause.Restored = true
	defer n.nudge(ctx)
	if event := n.restore(ctx, nodewire.RestoreInput{Note: request, Reopen: true}).Event; event.Result != eventwire.Done {
		return nodewire.NodeStatus{}, temporal.NewApplicationError("the node is paused, but not restored: "+event.Error, "")
	}
	return n.NodeStatus, nil
}
