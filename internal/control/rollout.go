package control

import (
	"context"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
)

// Rollout returns a subject's last rollout, which has no status if there has never been one.
func (c *Client) Rollout(ctx context.Context, subject rolloutwire.Subject) (rolloutwire.Rollout, error) {
	rollout := rolloutwire.Rollout{Cluster: c.cluster, Subject: subject}
	return lastWord(ctx, c, rollout.WorkflowID(), wire.QueryStatus, rollout)
}

// KeepRollout returns a subject's last rollout, and carries it on if its workflow has been terminated.
func (c *Client) KeepRollout(ctx context.Context, subject rolloutwire.Subject) (rolloutwire.Rollout, error) {
	rollout, err := c.Rollout(ctx, subject)
	if err == nil && rollout.Status != "" {
		err = start(ctx, c, rollout.WorkflowID(), wire.RolloutWorkflow, rollout)
	}
	return rollout, err
}

// Steering is what a rollout's updates take.
type Steering interface {
	rolloutwire.StartRequest | wire.Note | rolloutwire.ApproveRequest | rolloutwire.ForceRequest
}

// SteerRollout sends an update to a subject's rollout workflow.
func SteerRollout[Payload Steering](ctx context.Context, c *Client, subject rolloutwire.Subject, name string, payload Payload) (rolloutwire.Rollout, error) {
	asking, cancel := context.WithTimeout(ctx, acceptTimeout)
	defer cancel()
	rollout, err := c.Rollout(asking, subject)
	if err == nil {
		err = start(ctx, c, rollout.WorkflowID(), wire.RolloutWorkflow, rollout)
	}
	if err != nil {
		return rollout, err
	}
	return promptly[rolloutwire.Rollout](ctx, c, rollout.WorkflowID(), name, payload)
}

// LeaveRollback stores a rollback with Temporal, for the workflow to find once a worker runs.
func (c *Client) LeaveRollback(ctx context.Context, subject rolloutwire.Subject, request wire.Note) error {
	id := rolloutwire.Rollout{Cluster: c.cluster, Subject: subject}.WorkflowID()
	return c.explain("signal rollback to", id, c.temporal.SignalWorkflow(ctx, id, "", wire.SignalRollback, request))
}

// Try has the fleet follow a rollout. It fails with ErrOutdated if the fleet has dropped the trial.
func (c *Client) Try(ctx context.Context, trial rolloutwire.Trial) error {
	if err := c.StartFleet(ctx); err != nil {
		return err
	}
	_, err := update[struct{}](ctx, c, wire.FleetWorkflowID(c.cluster), wire.UpdateTrial, trial)
	return err
}

// Trial returns the fleet's, or nil.
func (c *Client) Trial(ctx context.Context) (*rolloutwire.Trial, error) {
	return query[*rolloutwire.Trial](ctx, c, wire.FleetWorkflowID(c.cluster), wire.QueryTrial)
}
