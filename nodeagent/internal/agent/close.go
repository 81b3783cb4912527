package agent

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/policy/capacity"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

// exclusively runs a write with YARN's word on the node, which no other writer on the node can outdate.
func (a *Agent) exclusively(ctx context.Context, write func(yarn.Node) error) error {
	a.writing.Lock()
	defer a.writing.Unlock()
	asking, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	unlock, err := a.Dir.LockResizes(asking)
	if err != nil {
		return err
	}
	defer unlock()
	node, err := a.Observer.AskResourceManager(asking)
	if err == nil {
		err = node.Resizable()
	}
	if err != nil {
		return err
	}
	return write(node)
}

func failure(event eventwire.Event) error {
	if event.Result == eventwire.Done {
		return nil
	}
	return errors.New(event.Error)
}

// close shrinks the node as far as kills nothing.
func (a *Agent) close(ctx context.Context, reason string) eventwire.Event {
	event := eventwire.Event{Time: a.Now(), Action: eventwire.ActionClose, Result: eventwire.Done, Stage: eventwire.StageClose, Reason: reason}
	err := a.exclusively(ctx, func(node yarn.Node) error {
		now := a.assess()
		if event.From, event.To = node.Capacity, capacity.ClosedSize(now.Inputs.Conditions, now.Rules); event.To != event.From {
			event = a.write(ctx, node.ID, event, now.rationale(evictionwire.Plan{Size: event.To, Reason: reason}), 0)
		}
		return nil
	})
	if err != nil {
		outcome(&event, err)
		return a.Audit.Record(ctx, a.Node, event, nil)
	}
	return event
}

// tend makes the writes that must not wait for the control plane, as the reconcile loop may be doing: it disarms a preemption,
// closes a node that has run out of memory or whose pod is ending, follows a lowered limit, and moves a deadline.
func (a *Agent) tend(ctx context.Context) {
	var retry backoff
	for tick := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-a.urged:
		case <-tick:
		}
		if retry.over(a.Now()) {
			err := a.disarm(ctx)
			a.troubles.note("disarm the preemption", err)
			retry.after(a.Now(), errors.Join(err, a.closeAfterOOM(ctx), a.closeToDrain(ctx), a.refit(ctx), a.moveDeadline(ctx)), maxUrgentBackoff)
		}
	}
}

// closeAfterOOM closes the node, until the workflow has the taint and keeps it closed.
func (a *Agent) closeAfterOOM(ctx context.Context) error {
	state := a.checkpointed()
	if state.OOM.Key == "" || slices.ContainsFunc(state.Workflow.Taints, func(t capacitywire.Taint) bool { return t.Key == capacitywire.OOMTaint }) {
		return nil
	}
	now := a.assess()
	if slices.Contains(now.Inputs.BaselineTaints, capacitywire.OOMTaint) {
		return nil
	}
	if !slices.Contains(now.Inputs.Taints, capacitywire.OOMTaint) {
		a.remember(func(s *checkpoint.State) {
			if s.OOM == state.OOM {
				s.OOM = capacitywire.Finding{} // it is over
			}
		})
		return nil
	}
	return a.closeUnasked(ctx, now, state.OOM.Reason)
}

func (a *Agent) closeUnasked(ctx context.Context, now assessment, reason string) error {
	if now.Mode != policywire.Active || !now.complete() || !now.Inputs.InService() || capacity.ClosedSize(now.Inputs.Conditions, now.Rules) == now.Inputs.Capacity {
		return nil
	}
	if now.ResourceManagerErr != nil {
		return nil // the reconcile loop keeps asking it
	}
	ctx, span := a.Tracer.Start(ctx, "close")
	defer span.End()
	return failure(a.close(ctx, reason))
}
