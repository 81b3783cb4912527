package backtest

import (
	"slices"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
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

// eviction is the workflow of that name: it reads the node, and carries out a stage, in turns.
type eviction struct {
	closed bool
	// At due it carries out the plan, or else takes a reading.
	plan *wire.Plan
	due  second
}

func (a *agent) guard() {
	if a.used >= policy.CriticalLevel(a.Rules, a.Physical.Memory) {
		a.kill(policy.Guard(a.snapshot(), a.Rules), killDelay, &a.tally.evictions.Guard)
	}
}

func (a *agent) evict() {
	switch e := a.eviction; {
	case e == nil && a.used >= policy.EvictionLevel(a.Rules, a.Physical.Memory):
		if plan := a.next(false); plan.Stage == wire.StageClose || len(plan.Victims) > 0 {
			a.eviction = &eviction{due: a.now + reportDelay}
		}
	case e == nil || a.now < e.due:
	case e.plan != nil:
		a.carryOut(*e.plan)
		e.closed, e.plan, e.due = e.closed || e.plan.Stage == wire.StageClose, nil, a.now+settle
	default:
		if e.plan, e.due = new(a.next(e.closed)), a.now+orderDelay; e.plan.Stage == "" {
			a.eviction = nil
		}
	}
}

func (a *agent) next(closed bool) wire.Plan {
	progress := wire.Progress{Shortage: wire.ShortOfMemory, CloseTried: closed}
	for _, c := range a.running {
		if a.spent(c.known.App) {
			progress.BudgetUsedUp = append(progress.BudgetUsedUp, c.known.App)
		}
	}
	return policy.NextStage(a.snapshot(), a.Rules, progress)
}

func (a *agent) spent(app string) bool { return a.signalled[app] >= a.Rules.Eviction.SignalBudget }

func (a *agent) carryOut(plan wire.Plan) {
	switch {
	case plan.Stage == wire.StageClose:
		a.ordered = wire.Size{}
		a.resize(plan.Size)
	case plan.Method == wire.ByPreemption:
		a.tally.resizes += 2 // one to preempt, and one to disarm
		a.kill(plan, termDelay, &a.tally.evictions.Preempted)
	case plan.Stage == wire.StageContainers:
		plan.Victims = slices.DeleteFunc(plan.Victims, func(v wire.Victim) bool {
			spent := a.spent(v.App)
			a.signalled[v.App]++
			return spent
		})
		a.kill(plan, termDelay, &a.tally.evictions.Signalled)
	default:
		a.kill(plan, termDelay, &a.tally.evictions.Signalled)
	}
}

// kill marks those of a plan's victims that still live, and counts them.
func (a *agent) kill(plan wire.Plan, delay second, count *int) {
	for _, c := range a.running {
		if !c.known.Dying && slices.ContainsFunc(plan.Victims, func(v wire.Victim) bool { return v.Container == c.known.ID }) {
			c.known.Dying, c.diesAt = true, a.now+delay
			if *count++; plan.Stage == wire.StageExtremeKill {
				a.noteOOM()
			}
		}
	}
}
