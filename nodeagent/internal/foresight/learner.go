// Package foresight is an agent's side of the forecast. It follows each container's life,
// shares the finished ones with the fleet, and fetches the profiles of the jobs that run here.
package foresight

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/policy/forecast"
)

const (
	// maxGap is how many seconds of a life may go unseen, at its start or later, before it is of no use.
	maxGap = 30
	// A profile is fetched again after about refresh. One that cannot be is dropped after maxAge.
	refresh = 5 * time.Minute
	maxAge  = time.Hour
	// retry keeps thousands of agents from pressing a Redis that fails.
	retry = 30 * time.Second
)

// ErrNotDue means that there was nothing to share or to fetch.
var ErrNotDue = errors.New("no profile is due")

// Store keeps the latest lives of each profile, for a whole cluster.
type Store interface {
	AddLives(ctx context.Context, cluster string, lives map[string][]forecast.UsageHistory) error
	Lives(ctx context.Context, cluster string, profiles []string) (map[string][]forecast.UsageHistory, error)
}

// Learner is safe for concurrent use, with one Exchange at a time. Only Exchange waits for the store.
type Learner struct {
	store   Store
	cluster string
	retryAt time.Time

	mu       sync.Mutex
	living   map[string]following
	finished map[string][]forecast.UsageHistory
	profiles map[string]*profile
}

// following is a container's life so far.
type following struct {
	forecast.UsageHistory
	profile string
	// spoiled is true of a life that was not seen whole, or that an eviction cut short.
	spoiled bool
}

type profile struct {
	lives              []forecast.UsageHistory
	fetchedAt, staleAt time.Time
	trends             map[int]*policy.Trend // by step, as they are needed
}

// NewLearner returns a learner that knows no job yet.
func NewLearner(store Store, cluster string) *Learner {
	return &Learner{store: store, cluster: cluster, finished: map[string][]forecast.UsageHistory{}, profiles: map[string]*profile{}}
}

// Follow takes a sample of all of the node's containers. One that is no longer among them has ended.
func (l *Learner) Follow(containers []policy.Container) {
	l.mu.Lock()
	defer l.mu.Unlock()
	living := make(map[string]following, len(containers))
	for _, c := range containers {
		f := l.living[c.ID]
		f.profile, f.spoiled = forecast.ProfileOf(c), f.spoiled || c.Dying || c.Stuck || c.Usage.Memory == nil
		if c.Measured() {
			f.spoiled = f.spoiled || *c.AgeSeconds-f.Seconds > maxGap
			f.UsageHistory = f.With(*c.AgeSeconds, float64(*c.Usage.Memory)/float64(c.Request.Memory))
		}
		living[c.ID] = f
	}
	for id, f := range l.living {
		if _, lives := living[id]; !lives && !f.spoiled && f.profile != "" && len(f.Shares) > 0 {
			l.finished[f.profile] = append(l.finished[f.profile], f.UsageHistory)
		}
	}
	l.living = living
}

// Evicted tells the learner of a victim, which may be gone before any sample shows it dying.
func (l *Learner) Evicted(container string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, followed := l.living[container]; followed {
		l.living[container] = following{spoiled: true}
	}
}

// Lose tells the learner that the containers could not be listed, so that their ends may go unseen.
func (l *Learner) Lose() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.living = nil
}

// Foresee returns the containers, with a trend for each that has one.
func (l *Learner) Foresee(containers []policy.Container) []policy.Container {
	l.mu.Lock()
	defer l.mu.Unlock()
	containers = slices.Clone(containers)
	for i, c := range containers {
		if p := l.profiles[forecast.ProfileOf(c)]; p != nil && c.AgeSeconds != nil {
			step := forecast.Step(*c.AgeSeconds)
			if _, fitted := p.trends[step]; !fitted {
				p.trends[step] = forecast.Fit(p.lives, step)
			}
			containers[i].Trend = p.trends[step]
		}
	}
	return containers
}

// Exchange shares the lives that have ended, and fetches the profiles of some containers.
// Lives that the store does not take are dropped.
func (l *Learner) Exchange(ctx context.Context, containers []policy.Container, now time.Time) (err error) {
	if now.Before(l.retryAt) {
		return ErrNotDue
	}
	finished, due := l.due(containers, now)
	if len(finished)+len(due) == 0 {
		return ErrNotDue
	}
	if len(finished) > 0 {
		err = l.store.AddLives(ctx, l.cluster, finished)
	}
	if len(due) > 0 {
		err = errors.Join(err, l.fetch(ctx, due, now))
	}
	if err != nil {
		l.retryAt = now.Add(retry)
	}
	return err
}

// due takes the finished lives, and names the profiles to fetch. It forgets those that are no longer of use.
func (l *Learner) due(containers []policy.Container, now time.Time) (finished map[string][]forecast.UsageHistory, due []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	wanted := map[string]bool{}
	for _, c := range containers {
		wanted[forecast.ProfileOf(c)] = true
	}
	delete(wanted, "")
	maps.DeleteFunc(l.profiles, func(name string, p *profile) bool {
		return !wanted[name] && now.After(p.staleAt) || now.Sub(p.fetchedAt) > maxAge
	})
	for name := range wanted {
		if p := l.profiles[name]; p == nil || now.After(p.staleAt) {
			due = append(due, name)
		}
	}
	finished, l.finished = l.finished, map[string][]forecast.UsageHistory{}
	return finished, due
}

func (l *Learner) fetch(ctx context.Context, names []string, now time.Time) error {
	lives, err := l.store.Lives(ctx, l.cluster, names)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, name := range names {
		// A profile that has shrunk was lost with Redis, and is being learned anew. Until then the old one serves.
		if old := l.profiles[name]; old == nil || len(lives[name]) >= len(old.lives) {
			l.profiles[name] = &profile{lives: lives[name], fetchedAt: now, trends: map[int]*policy.Trend{}}
		}
		l.profiles[name].staleAt = now.Add(refresh - rand.N(refresh/5))
	}
	return nil
}
