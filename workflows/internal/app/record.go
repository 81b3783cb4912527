package app

import (
	"slices"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
)

// These keep the state well under Temporal's limit on a payload.
const (
	maxCasualties = 400
	maxOOMKills   = 100
)

// find returns where a victim is in the record, or -1. A preemption that failed and the
// signal that followed it are two entries.
func (a *app) find(c evictionwire.VictimEvent) int {
	return slices.IndexFunc(a.Evictions, func(known evictionwire.VictimEvent) bool {
		return known.Victim.ID() == c.Victim.ID() && known.Method.Signals() == c.Method.Signals()
	})
}

// signalled counts against the budget. What may have happened counts as if it had.
func (a *app) signalled() int {
	count := a.OmittedSignals
	for _, c := range a.Evictions {
		if c.Method.Signals() {
			count++
		}
	}
	return count
}

// spent is how much of a requisition's limit is used up.
func (a *app) spent(r evictionwire.EvictionRequest) int {
	if len(r.Victims) == 0 || r.Victims[0].Method != eventwire.ByScheduler {
		return a.signalled()
	}
	// YARN's count includes the preemptions that Headroom ordered.
	count := a.Omitted - a.OmittedSignals
	for _, c := range a.Evictions {
		if c.Result == eventwire.Done && (c.Method == eventwire.ByScheduler || c.Method == eventwire.ByPreemption) {
			count++
		}
	}
	return count
}

// checkBudget rejects, without writing history, a requisition of which nothing would be granted.
func (a *app) checkBudget(r evictionwire.EvictionRequest) error {
	if a.spent(r) >= r.Limit && !slices.ContainsFunc(r.Victims, func(c evictionwire.VictimEvent) bool { return a.find(c) >= 0 }) {
		return temporal.NewApplicationError("the application's signal budget is used up", wire.ErrOverLimit)
	}
	return nil
}

// grant enters as many victims as the budget has room for, before anything is done to them.
func (a *app) grant(ctx workflow.Context, r evictionwire.EvictionRequest) (granted []string) {
	for _, c := range r.Victims {
		if a.find(c) >= 0 || a.spent(r) < r.Limit {
			a.file(ctx, c)
			granted = append(granted, c.Victim.ID())
		}
	}
	return granted
}

// file enters what became of a victim. News comes by two ways, in any order and more
// than once, so an entry only ever gives way to a surer one.
func (a *app) file(ctx workflow.Context, c evictionwire.VictimEvent) {
	a.UpdatedAt = workflow.Now(ctx).UTC()
	switch at := a.find(c); {
	case c.AtOwnLimit():
		a.addOOMKill(c)
	case c.Result == eventwire.Refused:
		// Nothing was done under this order, so the budget gets its place back.
		if at >= 0 && a.Evictions[at].Result == eventwire.Ordered && a.Evictions[at].Time.Equal(c.Time) {
			a.Evictions = slices.Delete(a.Evictions, at, at+1)
		}
	case at < 0:
		a.add(c)
	case certainty(c.Result) > certainty(a.Evictions[at].Result):
		a.Evictions[at] = c
	}
}

func certainty(r eventwire.Result) int {
	return slices.Index([]eventwire.Result{eventwire.Ordered, eventwire.Failed, eventwire.Done}, r)
}

func (a *app) add(c evictionwire.VictimEvent) {
	if a.Evictions = append(a.Evictions, c); len(a.Evictions) <= maxCasualties {
		return
	}
	if a.Omitted++; a.Evictions[0].Method.Signals() {
		a.OmittedSignals++
	}
	a.Evictions = a.Evictions[1:]
}

// addOOMKill keeps the first kill in each container.
func (a *app) addOOMKill(c evictionwire.VictimEvent) {
	if !slices.ContainsFunc(a.OOMKills, func(known evictionwire.VictimEvent) bool { return known.Victim.Container == c.Victim.Container }) {
		a.OOMKills = append(a.OOMKills[max(0, len(a.OOMKills)+1-maxOOMKills):], c)
	}
}
