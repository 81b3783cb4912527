package fleet

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/workflows/internal/flow"
)

func (f *fleet) maxClosedReached() bool { return len(f.ClosePermits) >= max(1, f.Health.MaxClosed) }

func (f *fleet) permitIndex(host string) int {
	return slices.IndexFunc(f.ClosePermits, func(c fleetwire.ClosePermit) bool { return c.Host == host })
}

// checkClose rejects nodes over max_closed. That writes no history, however many ask.
func (f *fleet) checkClose(_ workflow.Context, c fleetwire.ClosePermit) error {
	if err := wire.CheckName(c.Host); err != nil {
		return flow.Invalid("host: %v", err)
	}
	if f.maxClosedReached() && f.permitIndex(c.Host) < 0 {
		return flow.OverLimit("enough nodes are closed")
	}
	return nil
}

// permitClose lets automatic taints close a node.
func (f *fleet) permitClose(ctx workflow.Context, c fleetwire.ClosePermit) (wire.None, error) {
	if err := f.checkClose(ctx, c); err != nil {
		return nil, err // another update of the same task took the last place
	}
	c.Time = flow.Now(ctx)
	if i := f.permitIndex(c.Host); i >= 0 {
		f.ClosePermits[i] = c
	} else {
		f.ClosePermits = append(f.ClosePermits, c)
	}
	f.publishMaxClosed(ctx)
	return nil, nil
}

// reconcilePermits brings the permits in line with the closed nodes that a sweep found. A permit that was renewed meanwhile stays.
func (f *fleet) reconcilePermits(ctx workflow.Context, result fleetwire.SweepResult) {
	for _, c := range result.UnusedPermits {
		if i := f.permitIndex(c.Host); i >= 0 && f.ClosePermits[i].Time.Equal(c.Time) {
			f.ClosePermits = slices.Delete(f.ClosePermits, i, i+1)
		}
	}
	for _, c := range result.MissingPermits {
		if f.permitIndex(c.Host) < 0 {
			f.ClosePermits = append(f.ClosePermits, c)
		}
	}
	f.publishMaxClosed(ctx)
}

func (f *fleet) publishMaxClosed(ctx workflow.Context) {
	if full := f.maxClosedReached(); full != f.Limits.MaxClosedReached {
		f.Limits.MaxClosedReached = full
		f.publishLimits(ctx)
	}
}
