package resizer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy/capacity"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
)

// Resize checks an order and carries it out. An order that comes again gets its first answer.
func (r *Resizer) Resize(ctx context.Context, order nodewire.ResizeInput) eventwire.Event {
	r.orders.Add(1)
	unlock, err := r.lock(ctx, false)
	if err == nil {
		defer unlock()
	}
	if s := r.saved.Get(); order.Node == r.Node && order.Epoch == s.Workflow.Epoch && order.Seq == s.LastOrder && order.To == s.LastResult.To {
		return s.LastResult
	}

	event := eventwire.Event{Action: eventwire.ActionResize, From: order.From, To: order.To, Drift: order.Drift, Reason: order.Reason}
	if err == nil {
		err = r.check(ctx, order)
	}
	if err != nil {
		event.Time, event.Result, event.Error = time.Now(), eventwire.Refused, err.Error()
		return r.Journal.Audit(ctx, event, &order.Explanation)
	}
	return r.write(ctx, order.NodeID, event, &order.Explanation, order.Seq)
}

// Orders counts the orders that have arrived. Resize writes the audit record of each.
func (r *Resizer) Orders() int64 { return r.orders.Load() }

// check says why an order must not be carried out, if it must not.
func (r *Resizer) check(ctx context.Context, order nodewire.ResizeInput) error {
	if err := r.checkCurrent(order); err != nil {
		return err
	}
	node, err := r.Observer.AskResourceManager(ctx)
	if err != nil {
		return err
	}
	now := r.Assessor.Now()
	in := now.Inputs
	grows := capacity.Opens(in.Conditions, order.To)
	switch {
	case !now.Active():
		return errors.New("the node is in shadow mode")
	case !now.Complete() || node.ID != order.NodeID:
		return fmt.Errorf("the order is for %s, and the NodeManager is now %s", order.NodeID, now.YARN.NodeID)
	case now.State.Armed != nil:
		return errors.New("a preemption has yet to be disarmed")
	case !in.InService():
		return fmt.Errorf("YARN has the node as %s", node.State)
	case node.Capacity != order.From:
		return fmt.Errorf("the order starts from %v, and the node now has %v", order.From, node.Capacity)
	case grows && (in.NodeUsage.Memory == nil || in.NodeUsage.VCores == nil || in.YARNUsage.Memory == nil || in.YARNUsage.VCores == nil):
		return errors.New("usage is unknown, so the node may not grow")
	case grows && r.Guard.Check() != nil:
		return errors.New("the guard is not watching, so the node may not grow")
	case order.To.Memory > max(order.From.Memory, in.PreemptionFloor.Memory) && now.Decision.Memory == capacitywire.Dropoff:
		return errors.New("memory has become short since the reading")
	}
	if err := capacity.CheckResize(in.Conditions, now.Rules, order.To); err != nil {
		return err
	}
	// Reading YARN took time.
	return r.checkCurrent(order)
}

// checkCurrent fails unless the order is this node's, and nothing has overtaken it.
func (r *Resizer) checkCurrent(order nodewire.ResizeInput) error {
	if err := r.Lease.CheckOrder(order.Node, order.Epoch, order.Term, order.Expires); err != nil {
		return err
	}
	s := r.saved.Get()
	if latest := max(s.LastOrder, s.Workflow.Seq); order.Seq <= latest {
		return fmt.Errorf("order %d is not after %d", order.Seq, latest)
	}
	return nil
}
