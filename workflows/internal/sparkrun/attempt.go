package sparkrun

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/workflows/internal/steps"
)

// treat decides the run's treatment, once.
func (r *run) treat(ctx workflow.Context) (_ wire.Treatment, err error) {
	if err := r.deciding.Lock(ctx); err != nil {
		return wire.Treatment{}, err
	}
	defer r.deciding.Unlock()
	if r.Treatment == (wire.Treatment{}) {
		r.Treatment, err = steps.Local[wire.Treatment](ctx, wire.ActivityTreat, r.Submission)
	}
	return r.Treatment, err
}

// checkAttempt accepts an attempt that is on record, and the one that is due.
func (r *run) checkAttempt(a wire.Attempt) error {
	known := len(r.Attempts)
	due := wire.Scale{Driver: 1, Executor: 1}
	if known > 0 {
		due = r.Attempts[known-1].Decision.Rerun
	}
	switch {
	case 1 <= a.Number && a.Number <= known:
		return nil
	case r.Ending != "":
		return temporal.NewApplicationError("the run is over", wire.ErrOutdated)
	case a.Number != known+1 || a.Scale != due:
		return steps.Invalid("attempt %d at %v is not due; attempt %d at %v is", a.Number, a.Scale, known+1, due)
	}
	return nil
}

// answer gives a waiting submitter its verdict.
func (r *run) answer(ctx workflow.Context, a wire.Attempt) (wire.RerunDecision, error) {
	r.heard(ctx)
	verdict, err := r.record(ctx, wire.DecideRerunInput{Submission: r.Submission, Attempt: a})
	if err == nil && verdict.Done() {
		r.end(wire.EndedNormally)
	}
	return verdict, err
}

// leave closes the run of a submitter that has gone on alone.
func (r *run) leave(ctx workflow.Context, last wire.Attempt) {
	if r.checkAttempt(last) == nil {
		// It fails only if the workflow is cancelled, and the run ends either way.
		_, _ = r.record(ctx, wire.DecideRerunInput{Submission: r.Submission, Attempt: last, Unattended: true})
	}
	r.end(wire.SubmitterLeft)
}

// record has an attempt judged, once, and enters it.
func (r *run) record(ctx workflow.Context, c wire.DecideRerunInput) (wire.RerunDecision, error) {
	if err := r.deciding.Lock(ctx); err != nil {
		return wire.RerunDecision{}, err
	}
	defer r.deciding.Unlock()
	if c.Attempt.Number > len(r.Attempts) {
		r.Attempts = append(r.Attempts, wire.DecidedAttempt{Attempt: c.Attempt, Decision: judge(ctx, c)})
		r.MBSeconds += c.Attempt.Cost.Total()
	}
	return r.Attempts[c.Attempt.Number-1].Decision, nil
}

// judge never fails: without a decision, the job is not rerun.
func judge(ctx workflow.Context, c wire.DecideRerunInput) (verdict wire.RerunDecision) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 15 * time.Second,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: 5},
	})
	if err := workflow.ExecuteActivity(ctx, wire.ActivityJudge, c).Get(ctx, &verdict); err != nil {
		return wire.RerunDecision{Rule: "undecided", Reason: "no worker gave a verdict: " + steps.Cause(err)}
	}
	return verdict
}
