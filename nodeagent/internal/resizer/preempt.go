package resizer

import (
	"context"
	"errors"

	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/assess"
)

// Preempt has YARN end a plan's victims, by a size that they do not fit in, and then closes the node again. It tries once.
// If sent is true, the victims may end whatever the error.
func (r *Resizer) Preempt(ctx context.Context, planned assess.Assessment, plan evictionwire.Plan) (sent bool, err error) {
	err = r.exclusively(ctx, func(node yarn.Node) error {
		if node.Capacity != planned.Inputs.Capacity || node.Allocated != planned.Snapshot.Granted || r.Assessor.Now().LocalPause != nil {
			return errors.New("the node has changed since YARN's victims were predicted")
		}
		event := eventwire.Event{Action: eventwire.ActionPreempt, From: node.Capacity, To: plan.Size, Stage: plan.Stage, Reason: plan.Reason}
		event = r.write(ctx, node.ID, event, planned.Explain(plan), 0)
		if sent = event.Result != eventwire.Refused; sent {
			r.write(ctx, node.ID, disarming(plan.Size, r.saved.Get().Armed.Closed), planned.Explain(plan), 0) // if it fails, Run tries again
		}
		return failure(event)
	})
	return sent, err
}

func disarming(from, to wire.Size) eventwire.Event {
	return eventwire.Event{Action: eventwire.ActionDisarm, From: from, To: to, Reason: "a preemption's deadline stays in force until another size replaces it"}
}

// disarm takes back the deadline of a preemption that a failure or a crash has left in force.
func (r *Resizer) disarm(ctx context.Context) error {
	if r.saved.Get().Armed == nil {
		return nil
	}
	ctx, span := r.Tracer.Start(ctx, "disarm")
	defer span.End()
	return r.exclusively(ctx, func(node yarn.Node) error {
		switch armed := r.saved.Get().Armed; {
		case armed == nil:
			return nil
		case armed.NodeID != node.ID: // the deadline went with the old id
			r.saved.Update(func(s *checkpoint.Capacity) { s.Armed = nil })
			return nil
		case node.Capacity == armed.Size:
			return failure(r.write(ctx, node.ID, disarming(node.Capacity, armed.Closed), nil, 0))
		}
		// Either another size has replaced the preemption's, or that size has yet to land, and this write will follow it.
		return failure(r.write(ctx, node.ID, disarming(node.Capacity, node.Capacity), nil, 0))
	})
}

// moveDeadline moves a deadline that is near. YARN ignores a write of the size that a node has, so it takes two writes.
func (r *Resizer) moveDeadline(ctx context.Context) error {
	if r.saved.Get().Deadline.None || !r.Assessor.Now().DeadlineIsNear() {
		return nil
	}
	ctx, span := r.Tracer.Start(ctx, "disarm")
	defer span.End()
	return r.exclusively(ctx, func(node yarn.Node) error {
		other := node.Capacity.Plus(wire.Size{Memory: 1})
		if node.Capacity.Memory > max(node.Allocated.Memory, r.Assessor.Now().Inputs.Baseline.Memory) {
			other.Memory -= 2 // the node may be at its cap
		}
		event := eventwire.Event{Action: eventwire.ActionDisarm, From: node.Capacity, To: other, Reason: "the node may have an overcommit deadline that is near, or past"}
		if err := failure(r.write(ctx, node.ID, event, nil, 0)); err != nil {
			return err
		}
		event.From, event.To = event.To, event.From
		return failure(r.write(ctx, node.ID, event, nil, 0))
	})
}
