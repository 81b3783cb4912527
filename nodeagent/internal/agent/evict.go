package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
)

// Evict checks one stage of an eviction and carries it out. The order only gives leave:
// a victim is taken if it is named there and the agent's own fresh reading names it too.
func (a *Agent) Evict(ctx context.Context, order evictionwire.EvictInput) ([]eventwire.Event, error) {
	a.evicting.Lock()
	defer a.evicting.Unlock()
	now, err := a.checkStage(ctx, order)
	var events []eventwire.Event
	if err == nil {
		// A stage that has begun is seen through, even if Temporal goes.
		events, err = a.carryOut(context.WithoutCancel(ctx), order, now)
	}
	if err != nil {
		refusal := eventwire.Event{
			Time: a.Now(), Action: eventwire.ActionEvict, Result: eventwire.Refused, Error: err.Error(),
			Stage: order.Plan.Stage, Method: order.Plan.Method, Reason: order.Plan.Reason,
		}
		return []eventwire.Event{a.Audit.Record(ctx, a.Node, refusal, nil)}, nil
	}
	return events, nil
}

// checkStage returns a fresh reading whose plan is the part of the order that is still needed.
func (a *Agent) checkStage(ctx context.Context, order evictionwire.EvictInput) (reading, error) {
	if err := a.takeOrder(order); err != nil {
		return reading{}, err
	}
	if a.justPaused(ctx) {
		return reading{}, errors.New("the node has just been paused")
	}
	a.askRestraint(ctx)
	now := a.read(ctx, order.Progress)
	if now.plan.Stage == "" || now.plan.Stage != order.Plan.Stage || now.plan.Method != order.Plan.Method {
		return reading{}, fmt.Errorf("a fresh reading calls for something else: %s", now.plan.Reason)
	}
	needed := len(now.plan.Victims)
	now.plan.Victims = slices.DeleteFunc(now.plan.Victims, func(v eventwire.Victim) bool {
		return !slices.ContainsFunc(order.Plan.Victims, func(named eventwire.Victim) bool { return named.ID() == v.ID() })
	})
	// YARN preempts all or none.
	if left := len(now.plan.Victims); left < needed && (left == 0 || now.plan.Method == eventwire.ByPreemption) {
		return reading{}, errors.New("a fresh reading names other victims")
	}
	return now, nil
}

// justPaused asks the workflow itself, since word of a pause may still be on its way.
func (a *Agent) justPaused(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	standing, err := a.Control.Renew(ctx, a.Node, nodewire.RenewRequest{PolicyAt: a.checkpointed().Workflow.PolicyAt})
	return err == nil && standing.Pause != nil
}

// takeOrder uses up the last survey, so that no order is carried out twice.
func (a *Agent) takeOrder(order evictionwire.EvictInput) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.checkAuthority(order.Node, order.Epoch, order.Term, order.Expires); err != nil {
		return err
	}
	if order.Seq != a.survey || !a.open {
		return fmt.Errorf("order %d has come before, or is not for the last reading", order.Seq)
	}
	a.open = false
	return nil
}

// carryOut fails only if it has done nothing.
func (a *Agent) carryOut(ctx context.Context, order evictionwire.EvictInput, now reading) ([]eventwire.Event, error) {
	// Reading the node took time.
	a.mu.Lock()
	err := a.checkAuthority(order.Node, order.Epoch, order.Term, order.Expires)
	a.mu.Unlock()
	if err != nil {
		return nil, err
	}
	switch now.plan.Stage {
	case eventwire.StageClose:
		return []eventwire.Event{a.close(ctx, now.plan.Reason)}, nil
	case eventwire.StageApplication:
		return a.killApplication(ctx, now), nil
	}

	if !a.Guard.Claim(now.generation, now.plan.Victims) {
		return nil, errors.New("the guard has taken a victim since the reading")
	}
	events := a.begin(ctx, now.plan)
	defer a.end()
	if now.plan.Method == eventwire.ByPreemption {
		return a.preempt(ctx, now, events), nil
	}
	if now.Snapshot.Preemption != nil {
		// The node is only just under what it runs, so YARN would refill the victims' places.
		a.troubles.note("close the node", a.closeUnasked(ctx, a.assess(), now.plan.Reason))
	}
	return a.signal(ctx, now, events), nil
}

// begin saves the victims before anything is done to them: that is what a crash leaves
// behind. A full disk does not stop an eviction, which may be what empties it.
func (a *Agent) begin(ctx context.Context, plan evictionwire.Plan) []eventwire.Event {
	events := a.eventsOf(ctx, plan, a.Now(), eventwire.Failed)
	for i := range events {
		events[i].Error = interrupted
	}
	a.remember(func(s *checkpoint.State) { s.Evicting = slices.Clone(events) })
	return events
}

func (a *Agent) end() { a.remember(func(s *checkpoint.State) { s.Evicting = nil }) }

// outcome sets an event's result.
func outcome(event *eventwire.Event, err error) {
	if event.Result, event.Error = eventwire.Done, ""; err != nil {
		event.Result, event.Error = eventwire.Failed, err.Error()
	}
}

// killApplication ends an application on every node, and tells its owner why.
func (a *Agent) killApplication(ctx context.Context, now reading) []eventwire.Event {
	events := a.begin(ctx, now.plan)
	defer a.end()
	app := events[0].Victim.App
	diagnostics := fmt.Sprintf("Killed by Headroom, because a local disk of node %s was nearly full: %s. "+
		"Have the job spill or shuffle less on each node. See also: headroom node history --app %s", a.Node.Host, now.plan.Reason, app)
	killing, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	err := a.YARN.KillApplication(killing, app, diagnostics)
	if outcome(&events[0], err); err == nil {
		a.Observer.Killed(app)
	}
	a.journalKills(ctx, events, now.rationale(now.plan))
	return events
}
