package fleet

import (
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/workflows/internal/steps"
)

// announce puts a changed restraint in the memo, from which the workers take it.
func (f *fleet) announce(ctx workflow.Context) {
	r := &f.Limits
	// Agents order restraints by this, so it must rise even within one task.
	r.ChangedAt = slices.MaxFunc([]time.Time{workflow.Now(ctx).UTC(), r.ChangedAt.Add(time.Millisecond)}, time.Time.Compare)
	r.Nodes = f.Health.Present
	if err := workflow.UpsertMemo(ctx, map[string]any{wire.MemoKey: *r}); err != nil {
		panic(err) // it fails only the task, and a stop that nobody can see must not seem to hold
	}
}

func (f *fleet) note(ctx workflow.Context, action eventwire.Action, request wire.Note) {
	steps.RecordNote(ctx, wire.Node{Cluster: f.Cluster}, action, request)
}

func (f *fleet) stop(ctx workflow.Context, request wire.Note) (fleetwire.Limits, error) {
	f.setStop(ctx, request)
	return f.Limits, nil
}

// setStop keeps a stop that is on already, with its time and reason.
func (f *fleet) setStop(ctx workflow.Context, request wire.Note) {
	if f.Limits.Stop == nil {
		f.Limits.Stop = &wire.Pause{Note: request, Since: workflow.Now(ctx).UTC()}
		f.announce(ctx)
	}
	f.note(ctx, eventwire.ActionStop, request)
}

// resume lifts the stop, even one that went straight to YARN and was never stored. It lifts no operator's pause.
func (f *fleet) resume(ctx workflow.Context, request wire.Note) (fleetwire.Limits, error) {
	f.Limits.Stop, f.Limits.ResumedAt = nil, workflow.Now(ctx).UTC()
	f.announce(ctx)
	f.note(ctx, eventwire.ActionResume, request)
	return f.Limits, nil
}

// freeze freezes growth while there is a reason, and thaws it once there is none.
func (f *fleet) freeze(ctx workflow.Context, reason string) {
	switch frozen := f.Limits.Freeze != nil; {
	case reason != "" && !frozen:
		f.Limits.Freeze = &wire.Pause{Note: wire.Note{Reason: reason}, Since: workflow.Now(ctx).UTC()}
		f.announce(ctx)
		f.note(ctx, eventwire.ActionFreeze, f.Limits.Freeze.Note)
	case reason == "" && frozen:
		f.Limits.Freeze = nil
		f.announce(ctx)
		f.note(ctx, eventwire.ActionThaw, wire.Note{Reason: "kills have died down"})
	}
}

func (f *fleet) full() bool { return len(f.ClosePermits) >= max(1, f.Health.MaxClosed) }

func (f *fleet) closure(host string) int {
	return slices.IndexFunc(f.ClosePermits, func(c fleetwire.ClosePermit) bool { return c.Host == host })
}

// checkClose turns nodes away without writing history, however many a bad night sends.
func (f *fleet) checkClose(c fleetwire.ClosePermit) error {
	if err := wire.CheckName(c.Host); err != nil {
		return steps.Invalid("host: %v", err)
	}
	if f.full() && f.closure(c.Host) < 0 {
		return temporal.NewApplicationError("enough nodes are closed", wire.ErrOverLimit)
	}
	return nil
}

// close lets automatic taints close a node.
func (f *fleet) close(ctx workflow.Context, c fleetwire.ClosePermit) error {
	if err := f.checkClose(c); err != nil {
		return err // another update of the same task took the last place
	}
	c.Time = workflow.Now(ctx).UTC()
	if i := f.closure(c.Host); i >= 0 {
		f.ClosePermits[i] = c
	} else {
		f.ClosePermits = append(f.ClosePermits, c)
	}
	f.announceFull(ctx)
	return nil
}

// recount squares the closures with what the sweep found. One that was renewed meanwhile stays.
func (f *fleet) recount(ctx workflow.Context, swept fleetwire.SweepResult) {
	for _, c := range swept.UnusedPermits {
		if i := f.closure(c.Host); i >= 0 && f.ClosePermits[i].Time.Equal(c.Time) {
			f.ClosePermits = slices.Delete(f.ClosePermits, i, i+1)
		}
	}
	for _, c := range swept.MissingPermits {
		if f.closure(c.Host) < 0 {
			f.ClosePermits = append(f.ClosePermits, c)
		}
	}
	f.announceFull(ctx)
}

func (f *fleet) announceFull(ctx workflow.Context) {
	if full := f.full(); full != f.Limits.MaxClosedReached {
		f.Limits.MaxClosedReached = full
		f.announce(ctx)
	}
}
