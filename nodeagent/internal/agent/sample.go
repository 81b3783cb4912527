package agent

import (
	"context"
	"errors"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/cache"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/policy/eviction"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/observe"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/profiles"
)

func (a *Agent) sampleNode(context.Context) {
	a.Observer.SampleNode()
	defer a.rouse()
	view := a.Observer.View()
	a.troubles.note("read the node's usage", view.HostErr)
	a.brief(view)

	s := view.Snapshot
	if s.NodeUsage.Memory == nil || s.NodeUsage.VCores == nil {
		return
	}
	var allocated wire.MiB
	for _, c := range s.Containers {
		allocated += c.Request.Memory
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.unpublished) < cache.MaxSamples {
		a.unpublished = append(a.unpublished, cache.Sample{
			Time: view.Time, Used: *s.NodeUsage.Memory, VCores: *s.NodeUsage.VCores, Allocated: allocated, Capacity: s.Capacity.Memory,
		})
	}
}

func (a *Agent) sampleContainers(ctx context.Context) {
	a.Observer.SampleContainers(ctx)
	if ctx.Err() != nil {
		return
	}
	a.rouse()
	poke(a.listed.applications)
	poke(a.listed.departures)
	now := a.assess()
	a.troubles.note("read the NodeManager", now.NodeManagerErr)
	a.troubles.note("measure every container", now.ContainersErr)
	a.preferVictims(now)
	if now.NodeManagerErr == nil {
		a.learner.Follow(now.Snapshot.Containers)
		a.offer(now.View)
		if now.complete() {
			a.book.Sample(now.Time, now.Explanation, now.Snapshot.Containers)
		}
	} else {
		a.learner.ForgetRunning()
	}
	a.publish(ctx, now)
}

// learnApplications has its own loop, so that a slow ResourceManager delays no sample.
func (a *Agent) learnApplications(ctx context.Context) {
	defer poke(a.listed.jobs) // an application's name is its job's
	if err := a.Observer.LearnApplications(ctx, observe.Forever); !errors.Is(err, observe.ErrNotDue) && ctx.Err() == nil {
		a.troubles.note("read every application, so some count as protected", err)
	}
	a.learnQueues(ctx, false)
}

// learnQueues asks for the scheduler's queues only if the policy protects some.
func (a *Agent) learnQueues(ctx context.Context, evicting bool) {
	_, _, rules := a.settings(a.Observer.View())
	patterns := rules.Eviction.Protect.Queues
	if len(patterns) == 0 {
		return
	}
	queues, err := a.Observer.LearnQueues(ctx, evicting)
	if ctx.Err() != nil {
		return
	}
	if a.troubles.note("read the queues, so some applications may count as protected", err); err != nil {
		return
	}
	unmatched := eviction.UnmatchedPatterns(patterns, queues)
	for _, pattern := range patterns {
		var err error
		if slices.Contains(unmatched, pattern) {
			err = errors.New("no queue of the scheduler matches it; correct protect.queues")
		}
		a.troubles.note("protect queue "+pattern, err)
	}
}

// learnJobs shares lives under any policy, so that the forecast has profiles when it is switched on.
func (a *Agent) learnJobs(ctx context.Context) {
	view := a.Observer.View()
	var wanted []policy.Container
	if _, _, rules := a.settings(view); rules.Sizing == policywire.ByForecast {
		wanted = view.Snapshot.Containers
	}
	err := a.learner.Exchange(ctx, wanted, view.Time)
	if errors.Is(err, profiles.ErrNotDue) || errors.Is(err, cache.ErrNotConfigured) && wanted == nil || ctx.Err() != nil {
		return
	}
	a.troubles.note("share jobs' profiles, without which the forecast is as cautious as the thresholds", err)
}

func (a *Agent) sampleDisks(context.Context) {
	a.Observer.SampleDisks(observe.DiskInterval)
}

func (a *Agent) measureHolders(ctx context.Context) {
	view := a.Observer.View()
	_, _, rules := a.settings(view)
	a.Observer.MeasureDiskUsers(ctx, rules, observe.DiskInterval)
	a.troubles.note("measure the local disks", a.Observer.View().DisksErr)
}

// publish sends the new samples to Redis. Those that it does not take are dropped.
// The liveness key is renewed only by an agent that would pass a probe and has its
// lease: any other must be suspected, so that a worker restores its node.
func (a *Agent) publish(ctx context.Context, now assessment) {
	a.mu.Lock()
	samples := a.unpublished
	a.unpublished = nil
	a.mu.Unlock()

	var view *cache.View
	if a.unfit() == nil && a.lapsed() == nil {
		view = &cache.View{Time: now.Time.UTC(), Mode: now.Mode, Class: now.Class, Reading: now.Inputs}
	}
	fleetLimits, err := a.Cache.Publish(ctx, a.Node, samples, view)
	if a.hear(fleetLimits, now); !errors.Is(err, cache.ErrNotConfigured) && ctx.Err() == nil {
		a.troubles.note("write to Redis", err)
	}
}
