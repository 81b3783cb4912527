package control

import (
	"context"
	"errors"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Post brings a month's ledger up to date.
func (c *Client) Post(ctx context.Context, month string, posting wire.Posting) error {
	id := wire.LedgerID(c.cluster, month)
	_, err := c.temporal.SignalWithStartWorkflow(ctx, id, wire.SignalPost, posting,
		c.startOptions(id), wire.LedgerWorkflow, wire.Ledger{Cluster: c.cluster, Month: month})
	return c.explain("post totals to", id, err)
}

// Ledger returns a month's, which is empty if nothing was posted.
func (c *Client) Ledger(ctx context.Context, month string) (wire.Ledger, error) {
	ledger, err := query[wire.Ledger](ctx, c, wire.LedgerID(c.cluster, month), wire.QueryLedger)
	if errors.Is(err, ErrNotRunning) {
		return wire.Ledger{Cluster: c.cluster, Month: month}, nil
	}
	return ledger, err
}
