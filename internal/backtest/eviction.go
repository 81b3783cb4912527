package backtest

import (
	"slices"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/policy/eviction"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
)

const (
	// reportDelay is from a shortage to the first reading of its eviction.
	reportDelay second = 1
	// settle is the eviction workflow's pause between a stage and its next reading.
	settle second = 2
	// A victim frees its memory this long after a SIGTERM or a preemption, and after the guard's SIGKILL.
	termDelay second = 3
	killDelay second = 1
)

// runningEviction is the workflow of that name: it reads the node, and carries out a stage, in turns.
type runningEviction struct {
	closed bool
	// When the time is due, the eviction carries out its plan, or takes a reading if it has no plan.
	plan *evictionwire.Plan
	due  second
}

func (a *agent) guard() {
	if a.Used() >= policy.CriticalLevel(a.Rules, a.Physical.Memory) {
		a.kill(eviction.Guard(a.snapshot(), a.Rules), killDelay, &a.totals.Evictions.Guard)
	}
}

func (a *agent) evict() {
	switch e := a.eviction; {
	case e == nil && a.Used() >= policy.EvictionLevel(a.Rules, a.Physical.Memory):
		if plan := a.next(false); plan.Stage == eventwire.StageClose || len(plan.Victims) > 0 {
			a.eviction = &runningEviction{due: a.now + reportDelay}
		}
	case e == nil || a.now < e.due:
	case e.plan != nil:
		a.carryOut(*e.plan)
		e.closed, e.plan, e.due = e.closed || e.plan.Stage == eventwire.StageClose, nil, a.now+settle
	default:
		if e.plan, e.due = new(a.next(e.closed)), a.now+orderDelay; e.plan.Stage == "" {
			a.eviction = nil
		}
	}
}

func (a *agent) next(closed bool) evictionwire.Plan {
	progress := evictionwire.Progress{Shortage: evictionwire.ShortOfMemory, CloseTried: closed}
	for _, c := range a.Running {
		if a.budgetUsedUp(c.Known.App) {
			progress.BudgetUsedUp = append(progress.BudgetUsedUp, c.Known.App)
		}
	}
	return eviction.NextStage(a.snapshot(), a.Rules, progress)
}

func (a *agent) budgetUsedUp(app string) bool {
	return a.signalled[app] >= a.Rules.Eviction.SignalBudget
}

func (a *agent) carryOut(plan evictionwire.Plan) {
	switch {
	case plan.Stage == eventwire.StageClose:
		a.ordered = wire.Size{}
		a.resize(plan.Size)
	case plan.Method == eventwire.ByPreemption:
		a.totals.resizes += 2 // one to preempt, and one to disarm
		a.kill(plan, termDelay, &a.totals.Evictions.Preempted)
	case plan.Stage == eventwire.StageContainers:
		plan.Victims = slices.DeleteFunc(plan.Victims, func(v eventwire.Victim) bool {
			usedUp := a.budgetUsedUp(v.App)
			a.signalled[v.App]++
			return usedUp
		})
		a.kill(plan, termDelay, &a.totals.Evictions.Signalled)
	default:
		a.kill(plan, termDelay, &a.totals.Evictions.Signalled)
	}
}

// kill kills those of a plan's victims that are not dying yet, and counts them.
func (a *agent) kill(plan evictionwire.Plan, delay second, count *int) {
	for _, c := range a.Running {
		if !c.Known.Dying && slices.ContainsFunc(plan.Victims, func(v eventwire.Victim) bool { return v.Container == c.Known.ID }) {
			c.Kill(float64(delay))
			if *count++; plan.Stage == eventwire.StageExtremeKill {
				a.noteOOM()
			}
		}
	}
}
