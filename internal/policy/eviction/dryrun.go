package eviction

import (
	"slices"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

// DryRun returns the stages that an eviction would go through if usage stood still,
// every victim went at once, and no application had used any of its signal budget.
// The last plan has no stage, and says why the eviction ends.
func DryRun(s policy.Snapshot, rules policywire.Rules, shortage evictionwire.Shortage) (plans []evictionwire.Plan) {
	progress := evictionwire.Progress{Shortage: shortage}
	for {
		plan := NextStage(s, rules, progress)
		if plans = append(plans, plan); plan.Stage == "" {
			return plans
		}
		if plan.Stage == eventwire.StageClose {
			s.Capacity = plan.Size
		}
		s = without(s, plan.Victims)
	}
}

// without returns the snapshot once some victims, and all earlier ones, have gone.
func without(s policy.Snapshot, victims []eventwire.Victim) policy.Snapshot {
	named := func(id string) bool {
		return slices.ContainsFunc(victims, func(v eventwire.Victim) bool { return v.ID() == id })
	}
	less := func(u *wire.MiB, by wire.MiB) *wire.MiB { return new(max(0, *u-by)) }
	s.Containers = slices.DeleteFunc(slices.Clone(s.Containers), func(c policy.Container) bool {
		gone := c.Dying || named(c.ID)
		if gone && s.NodeUsage.Memory != nil && s.YARNUsage.Memory != nil {
			s.NodeUsage.Memory, s.YARNUsage.Memory = less(s.NodeUsage.Memory, c.UsedMemory()), less(s.YARNUsage.Memory, c.UsedMemory())
			s.Granted = s.Granted.Minus(c.Request)
		}
		return gone
	})
	s.Volumes = slices.Clone(s.Volumes)
	for i, v := range s.Volumes {
		s.Volumes[i].Users = slices.Clone(v.Users)
		for j, h := range v.Users {
			s.Volumes[i].Users[j].Dying = h.Dying || named(h.App)
		}
	}
	return s
}
