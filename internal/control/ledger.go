package control

import (
	"context"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
)

// Post brings a month's ledger up to date. One that was terminated carries on where it ended.
func (c *Client) Post(ctx context.Context, month string, posting totalswire.LedgerUpdate) error {
	ledger, err := c.Ledger(ctx, month)
	if err != nil {
		return err
	}
	id := wire.LedgerID(c.cluster, month)
	_, err = c.temporal.SignalWithStartWorkflow(ctx, id, wire.SignalUpdateLedger, posting, c.startOptions(id), wire.LedgerWorkflow, ledger)
	return c.explain("post totals to", id, err)
}

// Ledger returns a month's, even if its workflow has been terminated. It is empty if nothing was posted.
func (c *Client) Ledger(ctx context.Context, month string) (totalswire.Ledger, error) {
	return lastWord(ctx, c, wire.LedgerID(c.cluster, month), wire.QueryLedger, totalswire.Ledger{Cluster: c.cluster, Month: month})
}

// Gains returns the ledgers of the months from one moment to another, with what the nodes have reported since the last posting.
func (c *Client) Gains(ctx context.Context, from, to time.Time) (rows totalswire.Rows, demands []totalswire.Demand, _ error) {
	for _, month := range wire.Months(from, to) {
		ledger, err := c.Ledger(ctx, month)
		if err != nil {
			return nil, nil, err
		}
		rows, demands = append(rows, ledger.Rows...), append(demands, ledger.Demand...)
	}
	members, err := c.Members(ctx)
	if err != nil {
		return nil, nil, err
	}
	recent, err := c.Totals(ctx, members, time.Now())
	return rows.With(recent), demands, err
}
