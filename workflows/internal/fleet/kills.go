package fleet

import (
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/workflows/internal/flow"
)

// recentKills returns the kills that count against the hourly limit.
func (f *fleet) recentKills(ctx workflow.Context) []fleetwire.KillPermit {
	return slices.DeleteFunc(slices.Clone(f.KillPermits), func(k fleetwire.KillPermit) bool { return workflow.Now(ctx).Sub(k.Time) >= time.Hour })
}

func includes(kills []fleetwire.KillPermit, app string) bool {
	return slices.ContainsFunc(kills, func(k fleetwire.KillPermit) bool { return k.App == app })
}

// checkKill rejects kills over the hourly limit. That writes no history, however many nodes ask.
func (f *fleet) checkKill(ctx workflow.Context, r evictionwire.EvictionRequest) error {
	if err := wire.CheckName(r.App); err != nil {
		return flow.Invalid("app: %v", err)
	}
	if kills := f.recentKills(ctx); len(kills) >= r.Limit && !includes(kills, r.App) {
		return flow.OverLimit("enough applications have been killed in the last hour")
	}
	return nil
}

// permitKill lets an application be killed. One that fills the disks of many nodes counts once.
func (f *fleet) permitKill(ctx workflow.Context, r evictionwire.EvictionRequest) ([]string, error) {
	if err := f.checkKill(ctx, r); err != nil {
		return nil, err // another update of the same task took the last place
	}
	if f.KillPermits = f.recentKills(ctx); !includes(f.KillPermits, r.App) {
		f.KillPermits = append(f.KillPermits, fleetwire.KillPermit{App: r.App, Time: flow.Now(ctx)})
	}
	return []string{r.App}, nil
}
