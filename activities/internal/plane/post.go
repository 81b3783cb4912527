package plane

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/control/nodeclient"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

const sweepsPerPosting = 20

// post brings the ledgers up to date if that is due, and returns when it was last done.
func (p *Plane) post(ctx context.Context, members []nodeclient.ListedNode, last, now time.Time) time.Time {
	if now.Sub(last).Abs() < sweepsPerPosting*p.settings.Load().SweepInterval {
		return last
	}
	rows, err := p.Fleet.Totals(ctx, members, now)
	if err == nil && len(rows) == 0 {
		return last
	}
	if err == nil {
		err = p.postByMonth(ctx, rows, p.demand(ctx, members, now))
	}
	if err != nil {
		p.Log.Warn("cannot post the fleet's totals; the next sweep will", "error", err)
		return last
	}
	return now
}

func (p *Plane) postByMonth(ctx context.Context, rows totalswire.Rows, demand totalswire.Demand) (failures error) {
	postings := map[string]totalswire.LedgerUpdate{}
	if demand.Samples > 0 {
		postings[wire.DayOf(demand.Time).Month()] = totalswire.LedgerUpdate{Demand: demand}
	}
	for _, row := range rows {
		posting := postings[row.Day().Month()]
		posting.Rows = append(posting.Rows, row)
		postings[row.Day().Month()] = posting
	}
	for month, posting := range postings {
		failures = errors.Join(failures, p.Fleet.UpdateLedger(ctx, month, posting))
	}
	return failures
}

// demand takes one sample of what applications wait for, or none.
func (p *Plane) demand(ctx context.Context, members []nodeclient.ListedNode, now time.Time) totalswire.Demand {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	rm, err := p.resourceManager(ctx, members)
	var load yarn.Load
	if err == nil {
		load, err = rm.Load(ctx)
	}
	if err != nil {
		p.Log.Warn("no sample of the pending demand", "error", err)
		return totalswire.Demand{}
	}
	return totalswire.Demand{Time: now, Samples: 1, Sum: load.Pending, Peak: load.Pending}
}

// resourceManager is the config's, or else that of the node which has sent its account last.
func (p *Plane) resourceManager(ctx context.Context, members []nodeclient.ListedNode) (*yarn.ResourceManager, error) {
	var reported []string
	members = slices.DeleteFunc(slices.Clone(members), func(m nodeclient.ListedNode) bool { return m.Totals == nil })
	if len(p.YARN.ResourceManagerURLs()) == 0 && len(members) > 0 {
		latest := slices.MaxFunc(members, func(a, b nodeclient.ListedNode) int { return a.Totals.Time.Compare(b.Totals.Time) })
		status, err := p.Fleet.Status(ctx, latest.Node)
		if err != nil {
			return nil, err
		}
		reported = status.YARN.ResourceManagers
	}
	return p.YARN.ResourceManager(reported...)
}
