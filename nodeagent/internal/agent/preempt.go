package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

// preempt has YARN end the victims that were claimed, by a size that they do not fit in.
// It tries once. The victims count as evicted only once they are seen to have gone.
func (a *Agent) preempt(ctx context.Context, now reading, events []eventwire.Event) []eventwire.Event {
	plan, why := now.plan, now.rationale(now.plan)
	sent := false
	err := a.exclusively(ctx, func(node yarn.Node) error {
		if node.Capacity != now.Inputs.Capacity || node.Allocated != now.Snapshot.Granted || a.Dir.Hold() != nil {
			return errors.New("the node has changed since YARN's victims were predicted")
		}
		event := eventwire.Event{Action: eventwire.ActionPreempt, From: node.Capacity, To: plan.Size, Stage: plan.Stage, Reason: plan.Reason}
		event = a.write(ctx, node.ID, event, why, 0)
		if sent = event.Result != eventwire.Refused; sent {
			a.write(ctx, node.ID, disarming(plan.Size, a.checkpointed().Armed.Closed), why, 0) // if it fails, tend tries again
		}
		return failure(event)
	})
	if !sent {
		a.Guard.Release(plan.Victims)
		refusal := eventwire.Event{Time: a.Now(), Action: eventwire.ActionPreempt, Stage: plan.Stage, Reason: plan.Reason}
		outcome(&refusal, err)
		return []eventwire.Event{a.Audit.Record(ctx, a.Node, refusal, why)}
	}

	survivors := a.awaitExits(plan.Victims, exitTimeout)
	a.Guard.Release(survivors)
	for i := range events {
		if outcome(&events[i], nil); slices.Contains(survivors, events[i].Victim) {
			outcome(&events[i], errors.Join(fmt.Errorf("YARN has not ended it within %v", exitTimeout), err))
		}
	}
	a.journalKills(ctx, events, why)
	return events
}

func disarming(from, to wire.Size) eventwire.Event {
	return eventwire.Event{Action: eventwire.ActionDisarm, From: from, To: to, Reason: "a preemption's deadline stays in force until another size replaces it"}
}

// disarm takes back the deadline of a preemption that a failure or a crash has left in force.
func (a *Agent) disarm(ctx context.Context) error {
	if a.checkpointed().Armed == nil {
		return nil
	}
	ctx, span := a.Tracer.Start(ctx, "disarm")
	defer span.End()
	return a.exclusively(ctx, func(node yarn.Node) error {
		switch armed := a.checkpointed().Armed; {
		case armed == nil:
			return nil
		case armed.NodeID != node.ID: // the deadline went with the old id
			a.remember(func(s *checkpoint.State) { s.Armed = nil })
			return nil
		case node.Capacity == armed.Size:
			return failure(a.write(ctx, node.ID, disarming(node.Capacity, armed.Closed), nil, 0))
		}
		// Either another size has replaced it, or it has yet to land, and this write will follow it.
		return failure(a.write(ctx, node.ID, disarming(node.Capacity, node.Capacity), nil, 0))
	})
}
