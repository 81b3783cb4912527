package backtest

import (
	"slices"

	"github.com/headroom-scheduler/headroom/internal/backtest/tracefile"
	"github.com/headroom-scheduler/headroom/internal/policy/forecast"
)

// profiles stands in for Redis: the latest lives of each job, newest first. It starts empty.
type profiles map[string][]lesson

// lesson is a life, and the container of the trace that lived it.
type lesson struct {
	forecast.UsageHistory
	of *tracefile.Container
}

// pupil is what an agent keeps of a running container, for the forecast.
type pupil struct {
	life    forecast.UsageHistory
	profile string
}

// follow takes a sample, and fits the container's trend anew at each step of its age.
// The backlog repeats, so a profile may hold the container's own life, or its application's. Those are left out.
func (p profiles) follow(c *container) {
	steps := len(c.life.Shares)
	c.life = c.life.With(c.age, float64(c.used)/float64(c.Request.Memory))
	if len(c.life.Shares) == steps {
		return
	}
	c.profile = forecast.ProfileOf(c.known)
	lives := make([]forecast.UsageHistory, 0, forecast.MaxHistories)
	for _, l := range p[c.profile] {
		if l.of != c.Container && (c.App == "" || l.of.App != c.App) {
			lives = append(lives, l.UsageHistory)
		}
	}
	c.known.Trend = forecast.Fit(lives, forecast.Step(c.age))
}

// learn keeps a finished life in place of the same container's earlier one, so that repeats add no evidence.
func (p profiles) learn(c *container) {
	if c.profile == "" {
		return
	}
	others := slices.DeleteFunc(p[c.profile], func(l lesson) bool { return l.of == c.Container })
	p[c.profile] = slices.Insert(others[:min(len(others), forecast.MaxHistories-1)], 0, lesson{c.life, c.Container})
}
