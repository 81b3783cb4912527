package fleet

import (
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/workflows/internal/steps"
)

// recentKills returns the kills that count against the hourly limit.
func (f *fleet) recentKills(ctx workflow.Context) []fleetwire.KillPermit {
	return slices.DeleteFunc(slices.Clone(f.KillPermits), func(k fleetwire.KillPermit) bool { return workflow.Now(ctx).Sub(k.Time) >= time.Hour })
}

func includes(kills []fleetwire.KillPermit, app string) bool {
	return slices.ContainsFunc(kills, func(k fleetwire.KillPermit) bool { return k.App == app })
}

// checkPermit turns nodes away without writing history, however many of them a bad threshold sends.
func (f *fleet) checkPermit(ctx workflow.Context, r evictionwire.EvictionRequest) error {
	if err := wire.CheckName(r.App); err != nil {
		return steps.Invalid("app: %v", err)
	}
	if kills := f.recentKills(ctx); len(kills) >= r.Limit && !includes(kills, r.App) {
		return temporal.NewApplicationError("enough applications have been killed in the last hour", wire.ErrOverLimit)
	}
	return nil
}

// permit lets an application be killed. One that fills the disks of many nodes counts once.
func (f *fleet) permit(ctx workflow.Context, r evictionwire.EvictionRequest) ([]string, error) {
	if err := f.checkPermit(ctx, r); err != nil {
		return nil, err // another update of the same task took the last place
	}
	if f.KillPermits = f.recentKills(ctx); !includes(f.KillPermits, r.App) {
		f.KillPermits = append(f.KillPermits, fleetwire.KillPermit{App: r.App, Time: workflow.Now(ctx).UTC()})
	}
	return []string{r.App}, nil
}
