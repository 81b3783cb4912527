package control

import (
	"context"

	"go.temporal.io/api/serviceerror"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Post brings a month's ledger up to date. One that was terminated carries on where it ended.
func (c *Client) Post(ctx context.Context, month string, posting wire.Posting) error {
	ledger, err := c.Ledger(ctx, month)
	if err != nil {
		return err
	}
	id := wire.LedgerID(c.cluster, month)
	_, err = c.temporal.SignalWithStartWorkflow(ctx, id, wire.SignalPost, posting, c.startOptions(id), wire.LedgerWorkflow, ledger)
	return c.explain("post totals to", id, err)
}

// Ledger returns a month's, even if its workflow has been terminated. It is empty if nothing was posted.
func (c *Client) Ledger(ctx context.Context, month string) (wire.Ledger, error) {
	id, ledger := wire.LedgerID(c.cluster, month), wire.Ledger{Cluster: c.cluster, Month: month}
	answer, err := c.temporal.QueryWorkflow(ctx, id, "", wire.QueryLedger)
	switch {
	case is[*serviceerror.NotFound](err), is[*serviceerror.WorkflowNotReady](err) && c.ended(ctx, id):
		return ledger, nil
	case err == nil:
		err = answer.Get(&ledger)
	}
	return ledger, c.explain("query", id, err)
}

// ended reports whether a workflow is known not to run.
func (c *Client) ended(ctx context.Context, id string) bool {
	described, err := c.temporal.DescribeWorkflowExecution(ctx, id, "")
	return err == nil && described.GetWorkflowExecutionInfo().GetCloseTime() != nil
}
