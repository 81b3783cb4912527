package rollout

import (
	"cmp"
	"errors"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
	"github.com/headroom-scheduler/headroom/workflows/internal/steps"
)

func (r *rollout) register(ctx workflow.Context) error {
	return errors.Join(
		workflow.SetQueryHandler(ctx, string(rolloutwire.QueryStatus), func() (rolloutwire.Rollout, error) { return r.Rollout, nil }),
		handle(ctx, r, string(rolloutwire.UpdateStart), r.checkLaunch, r.start),
		handle(ctx, r, string(rolloutwire.UpdatePause), r.checkUnderway, r.pause),
		handle(ctx, r, string(rolloutwire.UpdateResume), r.checkUnderway, r.resume),
		handle(ctx, r, string(rolloutwire.UpdateApprove), r.checkApproval, r.approve),
		handle(ctx, r, string(rolloutwire.UpdateForce), r.checkForcing, r.force),
		handle(ctx, r, string(rolloutwire.UpdateRollback), r.checkStarted, r.withdraw),
	)
}

// handle registers an update. It checks twice, since another of the same task may have come in between.
func handle[Payload any](ctx workflow.Context, r *rollout, name string, check func(Payload) error, do func(workflow.Context, Payload)) error {
	return workflow.SetUpdateHandlerWithOptions(ctx, name, func(ctx workflow.Context, payload Payload) (rolloutwire.Rollout, error) {
		if err := check(payload); err != nil {
			return rolloutwire.Rollout{}, err
		}
		do(ctx, payload)
		return r.Rollout, nil
	}, workflow.UpdateHandlerOptions{Validator: check})
}

func (r *rollout) checkLaunch(l rolloutwire.StartRequest) error {
	switch flaw := l.Plan.Validate(); {
	case flaw != nil:
		return steps.Invalid("%v", flaw)
	case l.Plan.Subject() != r.Subject:
		return steps.Invalid("the plan is for the rollout of %s, and this is that of %s", l.Plan.Subject(), r.Subject)
	case r.Status.Underway() || r.Pending:
		return steps.Invalid("a rollout of %s is under way; let it end, or roll it back", r.Subject)
	case r.Status == rolloutwire.RolledOut && r.Subject == rolloutwire.SparkRetries:
		return steps.Invalid("memory retries have been rolled out, and a new rollout would take them from every job; roll back first if you mean that")
	}
	return steps.CheckNote(l.Note)
}

func (r *rollout) start(ctx workflow.Context, l rolloutwire.StartRequest) {
	// A job that was forced out by name stays out.
	for _, job := range r.Plan.ForceOut {
		if wire.CheckName(job) == nil && !slices.Contains(slices.Concat(l.Plan.ForceOut, l.Plan.ForceIn), job) {
			l.Plan.ForceOut = append(l.Plan.ForceOut, job)
		}
	}
	r.Rollout = rolloutwire.Rollout{Version: r.Version, Cluster: r.Cluster, Subject: r.Subject, Plan: l.Plan, StartedAt: workflow.Now(ctx).UTC()}
	r.become(ctx, rolloutwire.Running, eventwire.ActionStart, l.Note)
	r.proceed(ctx)
}

func (r *rollout) checkStarted(request wire.Note) error {
	if r.Status == "" {
		return steps.Invalid("no rollout of %s has been started", r.Subject)
	}
	return steps.CheckNote(request)
}

func (r *rollout) checkUnderway(request wire.Note) error {
	if !r.Status.Underway() {
		return steps.Invalid("no rollout of %s is under way", r.Subject)
	}
	return steps.CheckNote(request)
}

// pause keeps the rollout at its step.
func (r *rollout) pause(ctx workflow.Context, request wire.Note) {
	r.become(ctx, rolloutwire.Paused, eventwire.ActionPause, request)
}

// resume leaves it to the next verdict whether to go on.
func (r *rollout) resume(ctx workflow.Context, request wire.Note) {
	if r.Status != rolloutwire.Paused {
		return
	}
	if r.become(ctx, rolloutwire.Running, eventwire.ActionResume, request); len(r.Gates) == 0 {
		r.proceed(ctx)
	}
}

func (r *rollout) checkApproval(a rolloutwire.ApproveRequest) error {
	switch {
	case r.Status == rolloutwire.Paused:
		return steps.Invalid("the rollout is paused; resume it first")
	case r.Status == rolloutwire.Running && !a.Force:
		return steps.Invalid("nothing waits for approval; to pass the step before its gate does, force it")
	case r.Status == rolloutwire.AwaitingApproval && !r.passed() && !a.Force:
		return steps.Invalid("the gate no longer passes: it is %s; to go on even so, force it", r.Gates[len(r.Gates)-1].Verdict.Reason)
	}
	return r.checkUnderway(a.Note)
}

// approve lets the next step begin. To force a gate is not to approve of the step after it.
func (r *rollout) approve(ctx workflow.Context, a rolloutwire.ApproveRequest) {
	r.GateForced, r.NextApproved = true, r.Status == rolloutwire.AwaitingApproval
	r.become(ctx, rolloutwire.Running, eventwire.ActionApprove, a.Note)
	r.proceed(ctx)
}

func (r *rollout) checkForcing(f rolloutwire.ForceRequest) error {
	switch err := wire.CheckName(f.Job); {
	case err != nil:
		return steps.Invalid("job: %v", err)
	case r.Subject != rolloutwire.SparkRetries:
		return steps.Invalid("only Spark jobs can be forced")
	case f.Arm != "" && f.Arm != sparkwire.ForcedIn && f.Arm != sparkwire.ForcedOut:
		return steps.Invalid("arm: give %s, %s or none", sparkwire.ForcedIn, sparkwire.ForcedOut)
	case r.Status != "" && r.forced(f).Validate() != nil:
		return steps.Invalid("%v", r.forced(f).Validate())
	}
	return r.checkStarted(f.Note)
}

func (r *rollout) forced(f rolloutwire.ForceRequest) rolloutwire.RolloutPlan {
	list := func(jobs []string, arm sparkwire.Arm) []string {
		if jobs = slices.DeleteFunc(slices.Clone(jobs), func(job string) bool { return job == f.Job }); f.Arm == arm {
			jobs = append(jobs, f.Job)
		}
		return jobs
	}
	plan := r.Plan
	plan.ForceIn, plan.ForceOut = list(plan.ForceIn, sparkwire.ForcedIn), list(plan.ForceOut, sparkwire.ForcedOut)
	return plan
}

func (r *rollout) force(ctx workflow.Context, f rolloutwire.ForceRequest) {
	r.Plan = r.forced(f)
	request := wire.Note{Reason: f.Job + " is " + cmp.Or(string(f.Arm), "left to the rollout"), By: f.By}
	if f.Reason != "" {
		request.Reason += ": " + f.Reason
	}
	r.note(ctx, eventwire.ActionForce, request)
}
