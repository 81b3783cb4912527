package sparkrun

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
	"github.com/headroom-scheduler/headroom/workflows/internal/flow"
)

// treat decides the run's treatment, once.
func (r *run) treat(ctx workflow.Context, _ wire.None) (_ sparkwire.Treatment, err error) {
	if r.Treatment == (sparkwire.Treatment{}) {
		r.Treatment, err = flow.ExecuteLocal(ctx, sparkwire.Treat, r.Submission)
	}
	return r.Treatment, err
}

// checkAttempt accepts an attempt that is on record, and the one that is due.
func (r *run) checkAttempt(_ workflow.Context, a sparkwire.Attempt) error {
	known := len(r.Attempts)
	due := sparkwire.Scale{Driver: 1, Executor: 1}
	if known > 0 {
		due = r.Attempts[known-1].Decision.Rerun
	}
	switch {
	case 1 <= a.Number && a.Number <= known:
		return nil
	case r.Ending != "":
		return flow.Outdated("the run is over")
	case a.Number != known+1 || a.Scale != due:
		return flow.Invalid("attempt %d at %v is not due; attempt %d at %v is", a.Number, a.Scale, known+1, due)
	}
	return nil
}

// attempt tells a waiting submitter whether to rerun.
func (r *run) attempt(ctx workflow.Context, a sparkwire.Attempt) (sparkwire.RerunDecision, error) {
	r.renew(ctx)
	decision, err := r.record(ctx, sparkwire.DecideRerunInput{Submission: r.Submission, Attempt: a})
	if err == nil && decision.Done() {
		r.end(sparkwire.EndedNormally)
	}
	return decision, err
}

// endUnattended ends the run of a submitter that does not wait for a decision.
func (r *run) endUnattended(ctx workflow.Context, last sparkwire.Attempt) {
	if r.checkAttempt(ctx, last) == nil {
		// It fails only if the workflow is cancelled, and the run ends either way.
		_, _ = r.record(ctx, sparkwire.DecideRerunInput{Submission: r.Submission, Attempt: last, Unattended: true})
	}
	r.end(sparkwire.SubmitterLeft)
}

// record has an attempt decided, once, and adds it to the run.
func (r *run) record(ctx workflow.Context, in sparkwire.DecideRerunInput) (sparkwire.RerunDecision, error) {
	if err := r.deciding.Lock(ctx); err != nil {
		return sparkwire.RerunDecision{}, err
	}
	defer r.deciding.Unlock()
	if in.Attempt.Number > len(r.Attempts) {
		r.Attempts = append(r.Attempts, sparkwire.DecidedAttempt{Attempt: in.Attempt, Decision: decideRerun(ctx, in)})
		r.MBSeconds += in.Attempt.Cost.Total()
	}
	return r.Attempts[in.Attempt.Number-1].Decision, nil
}

// decideRerun never fails: without a decision, the job is not rerun.
func decideRerun(ctx workflow.Context, in sparkwire.DecideRerunInput) sparkwire.RerunDecision {
	decision, err := flow.Execute(ctx, sparkwire.DecideRerun, in, flow.Attempts(5, time.Minute))
	if err != nil {
		return sparkwire.RerunDecision{Rule: "undecided", Reason: "no worker decided: " + flow.Cause(err)}
	}
	return decision
}
