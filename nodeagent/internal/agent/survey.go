package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy/capacity"
	"github.com/headroom-scheduler/headroom/internal/policy/eviction"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

const (
	// An eviction waits no longer than this for each kind of answer from the ResourceManager.
	patience = 5 * time.Second
	// An application's priority and queue can change, so a victim's are never older than this.
	factsMaxAge = 10 * time.Second
	// spentMemory is how long a shortage goes unreported if only spent budgets could relieve it.
	spentMemory = 5 * time.Minute
)

// shortage returns what an eviction would have something to do about, if anything.
func (a *Agent) shortage(now assessment) evictionwire.Shortage {
	if now.Mode != policywire.Active || !now.identified() {
		return ""
	}
	var spent []string
	a.mu.Lock()
	if now.Time.Sub(a.spentAt) < spentMemory {
		spent = a.spent
	}
	a.mu.Unlock()
	for _, shortage := range []evictionwire.Shortage{evictionwire.ShortOfMemory, evictionwire.ShortOfDisk} {
		if shortage == evictionwire.ShortOfMemory && a.awaitsTrends(now) {
			continue
		}
		plan := eviction.NextStage(now.Snapshot, now.Rules, evictionwire.Progress{Shortage: shortage, BudgetUsedUp: spent})
		if plan.Stage == eventwire.StageClose || len(plan.Victims) > 0 && a.Dir.MayKill() {
			return shortage
		}
	}
	return ""
}

// awaitsTrends keeps a restart from evicting. The last agent's forecast may have allowed more than the
// plain threshold does, and this one has yet to fetch the profiles. The guard does not wait.
func (a *Agent) awaitsTrends(now assessment) bool {
	const patience = 30 * time.Second
	return now.Rules.Sizing == policywire.ByForecast && now.Inputs.Forecast == nil && now.Time.Sub(a.startedAt) < patience
}

// Survey takes a fresh reading, and returns the next stage of an eviction.
func (a *Agent) Survey(ctx context.Context, progress evictionwire.Progress) (evictionwire.SurveyResult, error) {
	a.evicting.Lock()
	defer a.evicting.Unlock()
	// Taken before the reading, so that any kill after this point voids the order.
	a.mu.Lock()
	a.survey, a.open = a.survey+1, true
	if len(progress.BudgetUsedUp) > 0 {
		a.spent, a.spentAt = progress.BudgetUsedUp, a.Now()
	}
	survey := evictionwire.SurveyResult{Term: a.currentTerm(), Seq: a.survey}
	a.mu.Unlock()

	now := a.read(ctx, progress)
	if !now.identified() && now.NodeManagerErr != nil || now.HostErr != nil {
		// A restarted agent needs a moment, and the workflow asks again.
		return evictionwire.SurveyResult{}, fmt.Errorf("read the node: %w", errors.Join(now.HostErr, now.NodeManagerErr))
	}
	survey.TakenAt, survey.Plan = now.Time.UTC(), now.plan
	survey.Plan.Spared = nil
	survey.ClosedSize = capacity.ClosedSize(now.Inputs.Conditions, now.Rules)
	survey.SignalBudget, survey.KillsPerHour = now.Rules.Eviction.SignalBudget, now.Rules.Disk.KillsPerHour
	return survey, nil
}

// reading is an assessment of fresh samples, with the plan that follows from it.
type reading struct {
	assessment
	plan evictionwire.Plan
	// generation is that of the list of the dying on which the plan rests.
	generation uint64
}

// read samples the node last, so that whoever had left the list of the dying has left its usage too.
func (a *Agent) read(ctx context.Context, progress evictionwire.Progress) reading {
	dying := a.Guard.Dying()
	a.Observer.SampleContainers(ctx)
	a.consultResourceManager(ctx, progress)
	if progress.Shortage == evictionwire.ShortOfDisk {
		a.Observer.SampleDisks(patience)
	}
	a.Observer.SampleContainers(ctx)
	a.Observer.SampleNode()

	now := reading{assessment: a.assessWith(dying), generation: dying.Generation}
	progress.NoPreemption = progress.NoPreemption || now.ResourceManagerErr != nil || now.state.Armed != nil
	now.plan = eviction.NextStage(now.Snapshot, now.Rules, progress)
	switch {
	case now.Mode != policywire.Active:
		now.plan = evictionwire.Plan{Reason: "the node is in shadow mode"}
	case !now.identified():
		now.plan = evictionwire.Plan{Reason: "the node's sizes are not known"}
	case len(now.plan.Victims) > 0 && !a.Dir.MayKill():
		now.plan = evictionwire.Plan{Reason: "kills are switched off by " + a.Dir.NoKillFile()}
	}
	now.plan.Victims = now.plan.Victims[:min(len(now.plan.Victims), evictionwire.MaxVictims)]
	return now
}

// consultResourceManager brings up to date what only it knows. Without it, the last word stands.
func (a *Agent) consultResourceManager(ctx context.Context, progress evictionwire.Progress) {
	briefly := func(ask func(context.Context)) {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		ask(ctx)
	}
	var err error
	a.writing.Lock()
	briefly(func(ctx context.Context) { _, err = a.Observer.AskResourceManager(ctx) })
	a.writing.Unlock()
	if err != nil {
		return
	}
	briefly(func(ctx context.Context) { _ = a.Observer.LearnApplications(ctx, factsMaxAge) }) // the agent's loop logs failures
	briefly(func(ctx context.Context) { a.learnQueues(ctx, true) })
	if progress.Shortage == evictionwire.ShortOfMemory && !progress.NoPreemption {
		briefly(a.Observer.LearnGrants)
	}
}
