// Package ledgerclient is the typed client of the workflows that keep totals: a ledger for each month,
// and one for each shard of a day's Spark jobs.
package ledgerclient

import (
	"context"
	"time"

	"github.com/headroom-scheduler/headroom/internal/control/nodeclient"
	"github.com/headroom-scheduler/headroom/internal/control/rpc"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
)

// Ledgers talks to a cluster's ledger workflows.
type Ledgers struct{ conn *rpc.Conn }

// New returns the client.
func New(conn *rpc.Conn) Ledgers { return Ledgers{conn} }

// UpdateLedger brings a month's ledger up to date. One that was terminated carries on where it ended.
func (c Ledgers) UpdateLedger(ctx context.Context, month string, update totalswire.LedgerUpdate) error {
	ledger, err := c.Ledger(ctx, month)
	if err != nil {
		return err
	}
	id := totalswire.LedgerWorkflowID(c.conn.Cluster, month)
	_, err = c.conn.Temporal.SignalWithStartWorkflow(ctx, id, totalswire.SignalUpdateLedger, update, c.conn.StartOptions(id), totalswire.LedgerWorkflow, ledger)
	return c.conn.Explain("add totals to", id, err)
}

// Ledger returns a month's ledger, even if its workflow has been terminated. It is empty if nothing was added.
func (c Ledgers) Ledger(ctx context.Context, month string) (totalswire.Ledger, error) {
	return rpc.QueryLastRun(ctx, c.conn, totalswire.LedgerWorkflowID(c.conn.Cluster, month), totalswire.QueryLedger, totalswire.Ledger{Cluster: c.conn.Cluster, Month: month})
}

// Gains returns the ledgers of the months from one moment to another, with what the given nodes have reported since the last update.
func (c Ledgers) Gains(ctx context.Context, nodes []nodeclient.ListedNode, from, to time.Time) (rows totalswire.Rows, demands []totalswire.Demand, _ error) {
	for _, month := range wire.Months(from, to) {
		ledger, err := c.Ledger(ctx, month)
		if err != nil {
			return nil, nil, err
		}
		rows, demands = append(rows, ledger.Rows...), append(demands, ledger.Demand...)
	}
	recent, err := nodeclient.New(c.conn).Totals(ctx, nodes, time.Now())
	return rows.With(recent), demands, err
}
