package sparkrun

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
	"github.com/headroom-scheduler/headroom/workflows/internal/steps"
)

// treat decides the run's treatment, once.
func (r *run) treat(ctx workflow.Context) (_ sparkwire.Treatment, err error) {
	if err := r.deciding.Lock(ctx); err != nil {
		return sparkwire.Treatment{}, err
	}
	defer r.deciding.Unlock()
	if r.Treatment == (sparkwire.Treatment{}) {
		r.Treatment, err = steps.Local[sparkwire.Treatment](ctx, string(sparkwire.Treat), r.Submission)
	}
	return r.Treatment, err
}

// checkAttempt accepts an attempt that is on record, and the one that is due.
func (r *run) checkAttempt(a sparkwire.Attempt) error {
	known := len(r.Attempts)
	due := sparkwire.Scale{Driver: 1, Executor: 1}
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
func (r *run) answer(ctx workflow.Context, a sparkwire.Attempt) (sparkwire.RerunDecision, error) {
	r.heard(ctx)
	verdict, err := r.record(ctx, sparkwire.DecideRerunInput{Submission: r.Submission, Attempt: a})
	if err == nil && verdict.Done() {
		r.end(sparkwire.EndedNormally)
	}
	return verdict, err
}

// leave closes the run of a submitter that has gone on alone.
func (r *run) leave(ctx workflow.Context, last sparkwire.Attempt) {
	if r.checkAttempt(last) == nil {
		// It fails only if the workflow is cancelled, and the run ends either way.
		_, _ = r.record(ctx, sparkwire.DecideRerunInput{Submission: r.Submission, Attempt: last, Unattended: true})
	}
	r.end(sparkwire.SubmitterLeft)
}

// record has an attempt judged, once, and enters it.
func (r *run) record(ctx workflow.Context, c sparkwire.DecideRerunInput) (sparkwire.RerunDecision, error) {
	if err := r.deciding.Lock(ctx); err != nil {
		return sparkwire.RerunDecision{}, err
	}
	defer r.deciding.Unlock()
	if c.Attempt.Number > len(r.Attempts) {
		r.Attempts = append(r.Attempts, sparkwire.DecidedAttempt{Attempt: c.Attempt, Decision: judge(ctx, c)})
		r.MBSeconds += c.Attempt.Cost.Total()
	}
	return r.Attempts[c.Attempt.Number-1].Decision, nil
}

// judge never fails: without a decision, the job is not rerun.
func judge(ctx workflow.Context, c sparkwire.DecideRerunInput) (verdict sparkwire.RerunDecision) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 15 * time.Second,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: 5},
	})
	if err := workflow.ExecuteActivity(ctx, string(sparkwire.DecideRerun), c).Get(ctx, &verdict); err != nil {
		return sparkwire.RerunDecision{Rule: "undecided", Reason: "no worker gave a verdict: " + steps.Cause(err)}
	}
	return verdict
}
