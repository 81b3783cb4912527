// Package profiles is an agent's side of the forecast. It keeps each container's usage history,
// shares the histories of ended containers with the fleet, and fetches the profiles of the jobs that run here.
package profiles

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/headroom-scheduler/headroom/internal/loop"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/policy/forecast"
)

const (
	// maxGap is how many seconds of a container may go unseen, at its start or later, before its history is of no use.
	maxGap = 30
	// A profile is fetched again after about refresh. One that cannot be is dropped after maxAge.
	refresh = 5 * time.Minute
	maxAge  = time.Hour
	// retry keeps thousands of agents from pressing a Redis that fails.
	retry = 30 * time.Second
)

// ErrNotDue means that there was nothing to share or to fetch.
var ErrNotDue = errors.New("no profile is due")

// Store keeps the latest usage histories of each profile, for a whole cluster.
type Store interface {
	AddHistories(ctx context.Context, cluster string, histories map[string][]forecast.UsageHistory) error
	Histories(ctx context.Context, cluster string, profiles []string) (map[string][]forecast.UsageHistory, error)
}

// Learner is safe for concurrent use, with one Exchange at a time. Only Exchange waits for the store.
type Learner struct {
	store   Store
	cluster string
	retryAt time.Time

	mu       sync.Mutex
	running  map[string]history
	finished map[string][]forecast.UsageHistory
	profiles map[string]*profile
}

// history is a container's usage so far.
type history struct {
	forecast.UsageHistory
	profile string
	// incomplete is true of a container that was not seen from start to end, or that an eviction cut short.
	incomplete bool
}

type profile struct {
	histories          []forecast.UsageHistory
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
	running := make(map[string]history, len(containers))
	for _, c := range containers {
		h := l.running[c.ID]
		h.profile, h.incomplete = forecast.ProfileOf(c), h.incomplete || c.Dying || c.Stuck || c.Usage.Memory == nil
		if c.Measured() {
			h.incomplete = h.incomplete || *c.AgeSeconds-h.Seconds > maxGap
			h.UsageHistory = h.With(*c.AgeSeconds, float64(*c.Usage.Memory)/float64(c.Request.Memory))
		}
		running[c.ID] = h
	}
	for id, h := range l.running {
		if _, runs := running[id]; !runs && !h.incomplete && h.profile != "" && len(h.Shares) > 0 {
			l.finished[h.profile] = append(l.finished[h.profile], h.UsageHistory)
		}
	}
	l.running = running
}

// Evicted tells the learner of a victim, which may be gone before any sample shows it dying.
func (l *Learner) Evicted(container string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, followed := l.running[container]; followed {
		l.running[container] = history{incomplete: true}
	}
}

// ForgetRunning tells the learner that the containers could not be listed, so that their ends may go unseen.
func (l *Learner) ForgetRunning() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running = nil
}

// WithTrends returns the containers, with a trend for each that has one.
func (l *Learner) WithTrends(containers []policy.Container) []policy.Container {
	l.mu.Lock()
	defer l.mu.Unlock()
	containers = slices.Clone(containers)
	for i, c := range containers {
		if p := l.profiles[forecast.ProfileOf(c)]; p != nil && c.AgeSeconds != nil {
			step := forecast.Step(*c.AgeSeconds)
			if _, fitted := p.trends[step]; !fitted {
				p.trends[step] = forecast.Fit(p.histories, step)
			}
			containers[i].Trend = p.trends[step]
		}
	}
	return containers
}

// Exchange shares the histories of ended containers, and fetches the profiles of some containers.
// Histories that the store does not take are dropped.
func (l *Learner) Exchange(ctx context.Context, containers []policy.Container, now time.Time) (err error) {
	if now.Before(l.retryAt) {
		return ErrNotDue
	}
	finished, due := l.due(containers, now)
	if len(finished)+len(due) == 0 {
		return ErrNotDue
	}
	if len(finished) > 0 {
		err = l.store.AddHistories(ctx, l.cluster, finished)
	}
	if len(due) > 0 {
		err = errors.Join(err, l.fetch(ctx, due, now))
	}
	if err != nil {
		l.retryAt = now.Add(retry)
	}
	return err
}

// due takes the finished histories, and names the profiles to fetch. It forgets those that are no longer of use.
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
	histories, err := l.store.Histories(ctx, l.cluster, names)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, name := range names {
		// A profile that has shrunk was lost with Redis, and is being learned anew. Until then the old one serves.
		if old := l.profiles[name]; old == nil || len(histories[name]) >= len(old.histories) {
			l.profiles[name] = &profile{histories: histories[name], fetchedAt: now, trends: map[int]*policy.Trend{}}
		}
		l.profiles[name].staleAt = now.Add(loop.Jittered(refresh))
	}
	return nil
}
