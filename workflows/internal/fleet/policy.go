package fleet

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
	"github.com/headroom-scheduler/headroom/workflows/internal/steps"
)

// issue makes a policy the fleet's. The next sweep, which starts at once, hands it out.
func (f *fleet) issue(ctx workflow.Context, p policywire.Policy, local bool) policywire.FleetPolicy {
	policy := policywire.FleetPolicy{Revision: 1, AppliedAt: workflow.Now(ctx).UTC(), Policy: p, Local: local}
	if previous := f.Policy; previous != nil {
		policy.Revision = previous.Revision + 1
		if !policy.AppliedAt.After(previous.AppliedAt) {
			policy.AppliedAt = previous.AppliedAt.Add(time.Millisecond)
		}
	}
	f.Policy = &policy
	return policy
}

func checkApplication(a fleetwire.ApplyRequest) error {
	if flaw := a.Policy.Validate(); flaw != nil {
		return steps.Invalid("%v", flaw)
	}
	return steps.CheckNote(a.Note)
}

// apply gives every node a policy, and so ends any trial.
func (f *fleet) apply(ctx workflow.Context, a fleetwire.ApplyRequest) (policywire.FleetPolicy, error) {
	f.Trial = nil
	policy := f.issue(ctx, a.Policy, false)
	note := wire.Note{By: a.By, Reason: fmt.Sprintf("policy revision %d, mode %s", policy.Revision, a.Policy.Mode)}
	if a.Reason != "" {
		note.Reason += ": " + a.Reason
	}
	f.note(ctx, eventwire.ActionApply, note)
	return policy, nil
}

func checkTrial(t rolloutwire.Trial) error {
	return checkApplication(fleetwire.ApplyRequest{Policy: t.Policy})
}

// try follows a rollout: it gives its policy to the canaries or to all, or takes it back.
func (f *fleet) try(ctx workflow.Context, t rolloutwire.Trial) error {
	known, base := f.Trial != nil && f.Trial.Rollout.Equal(t.Rollout), f.Policy
	switch {
	case known && (f.Trial.Status == rolloutwire.RolledBack || f.Trial.Status == t.Status && !t.Since.After(f.Trial.Since)):
		return nil
	case known && f.Trial.Status == rolloutwire.RolledOut:
		base = f.Trial.Replaced
	case known:
	case t.Status == rolloutwire.RolledBack && f.Policy != nil:
		return nil // every node has had another policy since
	case t.Status == rolloutwire.RolledOut, t.Status.Underway() && len(t.Steps) > 1:
		return temporal.NewApplicationError("the fleet has dropped the trial", wire.ErrOutdated)
	}

	switch f.Trial = &t; {
	case t.Status == rolloutwire.RolledOut:
		t.Replaced = base
		f.issue(ctx, t.Policy, false)
	case base.ReplacesLocal():
		f.issue(ctx, base.Policy, false)
	default:
		// A node that does not know of Local is then only held in shadow mode.
		f.issue(ctx, policywire.Policy{Mode: policywire.Shadow, Rules: t.Policy.Rules}, true)
	}
	return nil
}
