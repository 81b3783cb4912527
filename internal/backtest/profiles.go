package backtest

import (
	"slices"

	"github.com/headroom-scheduler/headroom/internal/backtest/tracefile"
	"github.com/headroom-scheduler/headroom/internal/policy/forecast"
)

// profiles stands in for Redis: the latest usage histories of each job, newest first. It starts empty.
type profiles map[string][]finished

// finished is the usage history of one of the trace's containers.
type finished struct {
	forecast.UsageHistory
	trace *tracefile.Container
}

// follow takes a sample, and fits the container's trend anew at each step of its age.
// The backlog repeats, so a profile may have the container's own history, or its application's. Those are left out.
func (p profiles) follow(c *container) {
	d := &c.Data
	steps := len(d.history.Shares)
	d.history = d.history.With(c.Age, float64(c.Used)/float64(c.Known.Request.Memory))
	if len(d.history.Shares) == steps {
		return
	}
	d.profile = forecast.ProfileOf(c.Known)
	histories := make([]forecast.UsageHistory, 0, forecast.MaxHistories)
	for _, f := range p[d.profile] {
		if f.trace != c.Trace && (c.Trace.App == "" || f.trace.App != c.Trace.App) {
			histories = append(histories, f.UsageHistory)
		}
	}
	c.Known.Trend = forecast.Fit(histories, forecast.Step(c.Age))
}

// learn keeps a finished container's history in place of the same container's earlier one, so that repeats add no evidence.
func (p profiles) learn(c *container) {
	profile := c.Data.profile
	if profile == "" {
		return
	}
	others := slices.DeleteFunc(p[profile], func(f finished) bool { return f.trace == c.Trace })
	p[profile] = slices.Insert(others[:min(len(others), forecast.MaxHistories-1)], 0, finished{c.Data.history, c.Trace})
}
