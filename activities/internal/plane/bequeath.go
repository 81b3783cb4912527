package plane

import (
	"context"
	"errors"

	"github.com/headroom-scheduler/headroom/internal/cache"
	"github.com/headroom-scheduler/headroom/internal/policy/totals"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
)

// Bequeath removes a retiring node's keys, and returns its final account.
func (p *Plane) Bequeath(ctx context.Context, estate nodewire.HandOverTotalsInput) (*totalswire.NodeTotals, error) {
	if err := p.Cache.Forget(ctx, estate.Node); err != nil && !errors.Is(err, cache.ErrNotConfigured) {
		p.Log.Warn("cannot remove a retired node's keys; they expire within an hour", "host", estate.Node.Host, "error", err)
	}
	return totals.MergeTotals(estate.Stored, estate.FromAgent), nil
}
