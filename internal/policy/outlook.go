package policy

import (
	"math"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Margins, in standard deviations: on what containers will use, and on what their ends will free.
const (
	growthMargin = 1
	endMargin    = 2
)

// foreseen reports whether the forecast covers a container.
func (c Container) foreseen() bool {
	return c.Trend != nil && c.Usage.Memory != nil && c.Request.Memory > 0
}

// estimate is a sum of uncertain amounts, in MiB.
type estimate struct{ mean, deviation float64 }

// together adds an amount that moves with the others, and apart one that does not.
func (e estimate) together(o estimate) estimate {
	return estimate{e.mean + o.mean, e.deviation + o.deviation}
}

func (e estimate) apart(o estimate) estimate {
	return estimate{e.mean + o.mean, math.Sqrt(e.deviation*e.deviation + o.deviation*o.deviation)}
}

// prospects are what some containers would use at each lead if none ended, and what their ends free of that.
type prospects [len(leads)]struct{ used, freed estimate }

func (p *prospects) add(c Container) {
	request := float64(c.Request.Memory)
	share := float64(c.held()) / request
	for i, t := range c.Trend {
		// YARN holds a container to its request, unless it has already let this one pass.
		used := request * min(max(0, t.Base+t.Slope*share), max(1, share))
		p[i].used = p[i].used.together(estimate{used, request * t.Spread})
		p[i].freed = p[i].freed.together(estimate{used * (1 - t.Survival), used * math.Sqrt(t.Survival*(1-t.Survival))})
	}
}

// outlook is the forecast for the containers that have a trend, or nil if none has.
// An application's containers grow and end together, so they do not even each other out.
func outlook(containers []Container, warmup time.Duration) *wire.Outlook {
	var o wire.Outlook
	apps, place := make([]prospects, 0, len(containers)), make(map[string]int, len(containers))
	for _, c := range containers {
		if !c.foreseen() {
			continue
		}
		at, seen := place[c.App]
		if !seen {
			at, place[c.App], apps = len(apps), len(apps), append(apps, prospects{})
		}
		apps[at].add(c)
		o.Requested, o.Used, o.Expected = o.Requested+c.Request.Memory, o.Used+c.held(), o.Expected+wire.MiB(c.warming(warmup))
	}
	if len(apps) == 0 {
		return nil
	}
	for i := range leads {
		var used, freed estimate
		for app := range apps {
			used, freed = used.apart(apps[app][i].used), freed.apart(apps[app][i].freed)
		}
		peak := used.mean + growthMargin*used.deviation - max(0, freed.mean-endMargin*freed.deviation)
		o.Peak = max(o.Peak, wire.MiB(peak))
	}
	return &o
}
