package control

import (
	"context"
	"errors"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

// acceptTimeout is how long the control plane may take to show that it is there.
// The work that it then does has timeouts of its own.
const acceptTimeout = 10 * time.Second

// Renew asks a node's workflow for its standing, and starts it if it is not running.
func (c *Client) Renew(ctx context.Context, node wire.Node, renewal nodewire.RenewRequest) (nodewire.WorkflowStatus, error) {
	ctx, cancel := context.WithTimeout(ctx, acceptTimeout)
	defer cancel()
	standing, err := query[nodewire.WorkflowStatus](ctx, c, node.WorkflowID(), wire.QueryWorkflowStatus, renewal)
	if !errors.Is(err, ErrNotRunning) {
		return standing, err
	}
	state := nodewire.NodeState{NodeStatus: nodewire.NodeStatus{Node: node, Ephemeral: renewal.Ephemeral}}
	if err := start(ctx, c, node.WorkflowID(), wire.NodeWorkflow, state); err != nil {
		return nodewire.WorkflowStatus{}, err
	}
	return query[nodewire.WorkflowStatus](ctx, c, node.WorkflowID(), wire.QueryWorkflowStatus, renewal)
}

// Report has a node's workflow decide on a reading, and waits for the result.
func (c *Client) Report(ctx context.Context, node wire.Node, report nodewire.Report) (nodewire.ReportResult, error) {
	return promptly[nodewire.ReportResult](ctx, c, node.WorkflowID(), wire.UpdateReport, report)
}

// promptly sends an update that must be accepted soon, and may then take its time.
func promptly[Result, Payload any](ctx context.Context, c *Client, id, name string, payload Payload) (result Result, err error) {
	accepting, cancel := context.WithTimeout(ctx, acceptTimeout)
	defer cancel()
	handle, err := propose(accepting, c, id, name, payload)
	if err != nil {
		return result, err
	}
	return outcome[Result](ctx, c, name, handle)
}

// Status returns what a node's workflow knows.
func (c *Client) Status(ctx context.Context, node wire.Node) (nodewire.NodeStatus, error) {
	return query[nodewire.NodeStatus](ctx, c, node.WorkflowID(), wire.QueryStatus)
}

// History returns a node's recent events, oldest first.
func (c *Client) History(ctx context.Context, node wire.Node) ([]eventwire.Event, error) {
	return query[[]eventwire.Event](ctx, c, node.WorkflowID(), wire.QueryHistory)
}

// Steer sends wire.UpdatePause, wire.UpdateResume or wire.UpdateRestore.
func (c *Client) Steer(ctx context.Context, node wire.Node, name string, request wire.Note) (nodewire.NodeStatus, error) {
	return promptly[nodewire.NodeStatus](ctx, c, node.WorkflowID(), name, request)
}

// Taint sends wire.UpdateTaint or wire.UpdateUntaint.
func (c *Client) Taint(ctx context.Context, node wire.Node, name string, tainting capacitywire.TaintRequest) (nodewire.NodeStatus, error) {
	return promptly[nodewire.NodeStatus](ctx, c, node.WorkflowID(), name, tainting)
}

// Retire ends a node's workflow.
func (c *Client) Retire(ctx context.Context, node wire.Node, retirement nodewire.RetireRequest) (nodewire.NodeStatus, error) {
	return promptly[nodewire.NodeStatus](ctx, c, node.WorkflowID(), wire.UpdateRetire, retirement)
}

// LeavePause stores a pause with Temporal, for the workflow to find once a worker runs.
func (c *Client) LeavePause(ctx context.Context, node wire.Node, request wire.Note) error {
	err := c.temporal.SignalWorkflow(ctx, node.WorkflowID(), "", wire.SignalPause, request)
	return c.explain("signal pause to", node.WorkflowID(), err)
}

// Suspect has a node's workflow probe its agent. It does not wait for the probe, and
// it is no error if the workflow declines because one ran lately.
func (c *Client) Suspect(ctx context.Context, node wire.Node, suspicion nodewire.ProbeRequest) error {
	_, err := propose(ctx, c, node.WorkflowID(), wire.UpdateProbe, suspicion)
	return err
}

// Inform gives a node's workflow the fleet's policy.
func (c *Client) Inform(ctx context.Context, node wire.Node, policy policywire.FleetPolicy) error {
	_, err := update[struct{}](ctx, c, node.WorkflowID(), wire.UpdatePolicy, policy)
	return err
}
