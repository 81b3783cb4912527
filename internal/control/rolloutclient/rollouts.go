// Package rolloutclient is the typed client of the rollout workflows.
package rolloutclient

import (
	"context"

	"github.com/headroom-scheduler/headroom/internal/control/rpc"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
)

// Rollouts talks to a cluster's rollout workflows, of which each subject has one.
type Rollouts struct{ conn *rpc.Conn }

// New returns the client.
func New(conn *rpc.Conn) Rollouts { return Rollouts{conn} }

// Rollout returns a subject's last rollout, which has no status if there has never been one.
func (c Rollouts) Rollout(ctx context.Context, subject rolloutwire.Subject) (rolloutwire.Rollout, error) {
	rollout := rolloutwire.Rollout{Cluster: c.conn.Cluster, Subject: subject}
	return rpc.QueryLastRun(ctx, c.conn, rollout.WorkflowID(), rolloutwire.QueryStatus, rollout)
}

// LastRollouts returns the last rollout of each subject that has had one.
func (c Rollouts) LastRollouts(ctx context.Context, subjects ...rolloutwire.Subject) ([]rolloutwire.Rollout, error) {
	rollouts := []rolloutwire.Rollout{}
	for _, subject := range subjects {
		rollout, err := c.Rollout(ctx, subject)
		if err != nil {
			return nil, err
		}
		if rollout.Status != "" {
			rollouts = append(rollouts, rollout)
		}
	}
	return rollouts, nil
}

// KeepRolloutRunning returns a subject's last rollout, and starts its workflow again if that has been terminated.
func (c Rollouts) KeepRolloutRunning(ctx context.Context, subject rolloutwire.Subject) (rolloutwire.Rollout, error) {
	rollout, err := c.Rollout(ctx, subject)
	if err == nil && rollout.Status != "" {
		err = rpc.Start(ctx, c.conn, rollout.WorkflowID(), rolloutwire.Workflow, rollout)
	}
	return rollout, err
}

// Update sends an update to a subject's rollout workflow.
func Update[Input any](ctx context.Context, c Rollouts, subject rolloutwire.Subject, update wire.Update[Input, rolloutwire.Rollout], input Input) (rolloutwire.Rollout, error) {
	asking, cancel := context.WithTimeout(ctx, rpc.AcceptTimeout)
	defer cancel()
	rollout, err := c.Rollout(asking, subject)
	if err == nil {
		err = rpc.Start(ctx, c.conn, rollout.WorkflowID(), rolloutwire.Workflow, rollout)
	}
	if err != nil {
		return rollout, err
	}
	return rpc.UpdateFailFast(ctx, c.conn, rollout.WorkflowID(), update, input)
}

// SignalRollback stores a rollback with Temporal, for the workflow to find once a worker runs.
func (c Rollouts) SignalRollback(ctx context.Context, subject rolloutwire.Subject, note wire.Note) error {
	id := rolloutwire.Rollout{Cluster: c.conn.Cluster, Subject: subject}.WorkflowID()
	return rpc.Signal(ctx, c.conn, id, rolloutwire.SignalRollback, note)
}
