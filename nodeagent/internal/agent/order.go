package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy/capacity"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

// maxOrderLife keeps an order from carrying an expiry that is none.
const maxOrderLife = 2 * time.Minute

// Resize checks an order and carries it out. An order that comes again gets its first answer.
func (a *Agent) Resize(ctx context.Context, order nodewire.ResizeInput) (eventwire.Event, error) {
	a.orders.Add(1)
	a.writing.Lock()
	defer a.writing.Unlock()
	if s := a.checkpointed(); order.Node == a.Node && order.Epoch == s.Workflow.Epoch && order.Seq == s.LastOrder && order.To == s.LastResult.To {
		return s.LastResult, nil
	}

	event := eventwire.Event{Action: eventwire.ActionResize, From: order.From, To: order.To, Drift: order.Drift, Reason: order.Reason}
	unlock, err := a.Dir.LockResizes(ctx)
	if err == nil {
		defer unlock()
		err = a.check(ctx, order)
	}
	if err != nil {
		event.Time, event.Result, event.Error = a.Now(), eventwire.Refused, err.Error()
		return a.Audit.Record(ctx, a.Node, event, &order.Explanation), nil
	}
	return a.write(ctx, order.NodeID, event, &order.Explanation, order.Seq), nil
}

// check says why an order must not be carried out, if it must not.
func (a *Agent) check(ctx context.Context, order nodewire.ResizeInput) error {
	if err := a.checkCurrent(order); err != nil {
		return err
	}
	node, err := a.Observer.AskResourceManager(ctx)
	if err != nil {
		return err
	}
	now := a.assess()
	grows := capacity.Opens(now.Inputs.Conditions, order.To)
	switch {
	case now.Mode != policywire.Active:
		return errors.New("the node is in shadow mode")
	case !now.complete() || node.ID != order.NodeID:
		return fmt.Errorf("the order is for %s, and the NodeManager is now %s", order.NodeID, now.YARN.NodeID)
	case now.state.Armed != nil:
		return errors.New("a preemption has yet to be disarmed")
	case !now.Inputs.InService():
		return fmt.Errorf("YARN has the node as %s", node.State)
	case node.Capacity != order.From:
		return fmt.Errorf("the order starts from %v, and the node now has %v", order.From, node.Capacity)
	case grows && !usageKnown(now.Inputs):
		return errors.New("usage is unknown, so the node may not grow")
	case grows && a.Guard.Check() != nil:
		return errors.New("the guard is not watching, so the node may not grow")
	case order.To.Memory > max(order.From.Memory, now.Inputs.PreemptionFloor.Memory) && now.Decision.Memory == capacitywire.Dropoff:
		return errors.New("memory has become short since the reading")
	}
	if err := capacity.CheckResize(now.Inputs.Conditions, now.Rules, order.To); err != nil {
		return err
	}
	// Reading YARN took time.
	return a.checkCurrent(order)
}

// checkCurrent fails unless the order is this node's, and nothing has overtaken it.
func (a *Agent) checkCurrent(order nodewire.ResizeInput) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.checkAuthority(order.Node, order.Epoch, order.Term, order.Expires); err != nil {
		return err
	}
	if latest := max(a.state.LastOrder, a.state.Workflow.Seq); order.Seq <= latest {
		return fmt.Errorf("order %d is not after %d", order.Seq, latest)
	}
	return nil
}

// checkAuthority is what orders of every kind must pass. The caller holds a.mu.
func (a *Agent) checkAuthority(node wire.Node, epoch, term string, expires time.Time) error {
	switch left := expires.Sub(a.Now()); {
	case node != a.Node:
		return fmt.Errorf("the order is for node %v", node)
	case epoch == "" || epoch != a.state.Workflow.Epoch:
		return errors.New("the order is from another epoch of the node's workflow")
	case term != a.currentTerm() || a.stopping:
		return errors.New("a kill by the guard, a restore, a lapsed lease or a restart has voided the order")
	case left <= 0:
		return fmt.Errorf("the order expired %v ago", -left.Round(time.Millisecond))
	case left > maxOrderLife:
		return fmt.Errorf("the order would last %v, and the limit is %v", left.Round(time.Second), maxOrderLife)
	}
	return nil
}

func usageKnown(r capacitywire.Reading) bool {
	return r.NodeUsage.Memory != nil && r.NodeUsage.VCores != nil && r.YARNUsage.Memory != nil && r.YARNUsage.VCores != nil
}
