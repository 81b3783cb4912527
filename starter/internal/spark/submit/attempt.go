package submit

import (
	"context"
	"fmt"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/headroom-scheduler/headroom/internal/spark/sparklog"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
	"github.com/headroom-scheduler/headroom/starter/internal/spark/launcher"
)

// attempt is one call of spark-submit, with what stays out of its record.
type attempt struct {
	sparkwire.Attempt
	exit launcher.Exit
	// starved means that it was a rerun, and was stopped because its executors never came.
	starved bool
	// executorSizes are those that the driver logged.
	executorSizes []string
}

// attempt runs spark-submit once, and finds out what became of the job. An error means that nothing was started.
func (r *run) attempt(ctx context.Context, previous attempt, scale sparkwire.Scale) (a attempt, err error) {
	ctx, span := r.tracer.Start(ctx, "attempt")
	defer span.End()
	number := previous.Number + 1
	a.Attempt = sparkwire.Attempt{Number: number, Scale: scale, StartedAt: time.Now().UTC(), Detached: r.job.Detached()}
	tag := fmt.Sprintf("headroom-%s-%d", r.submission.Run, number)
	heard := &transcript{}
	if scale.Executor > 1 && r.submission.Scheduler != sparkwire.OnYARN {
		// YARN refuses an executor that is too large. The others wait for ever.
		heard.patience, heard.giveUp = r.job.Duration(keyExecutorWait, 10*time.Minute), r.relay.Terminate
	}
	if a.exit, err = r.relay.Run(r.job.Scaled(scale).Tagged(tag).Args(), heard.listen); err != nil {
		return a, err
	}
	a.EndedAt, a.ExitStatus, a.Signalled = time.Now().UTC(), a.exit.Status(), a.exit.Signalled()
	if heard.selfDestructed && !a.exit.Asked && !r.submission.ClusterMode {
		a.Signalled = false // it was the driver's own way to die for lack of memory
	}
	a.Piped, a.executorSizes = r.input.Piped(), heard.executorSizes
	if a.starved = heard.gaveUp; a.starved {
		r.say("gave up the rerun, since the cluster gave it no executor of that size in %v", heard.patience)
	}

	diagnosed := shielded(func() {
		r.followLauncher(&a, heard)
		a.OtherMaster = ranElsewhere(r.submission.Scheduler, a.App, heard.hadExecutors)
		if r.submission.Scheduler == sparkwire.OnYARN && !a.OtherMaster {
			r.followYARN(ctx, &a, tag, &heard.Examiner)
		}
		r.readEventLog(ctx, &a, &heard.Examiner)
		a.NoGrowth = failedToGrow(previous, a)
	})
	if !diagnosed {
		r.say("a defect in Headroom kept it from diagnosing this job; please report it, with the job's output")
		a.Cause = ""
	}
	span.SetAttributes(
		attribute.Int("headroom.attempt", number), attribute.String("headroom.app", a.App),
		attribute.Int("headroom.scale.driver", scale.Driver), attribute.Int("headroom.scale.executor", scale.Executor),
		attribute.String("headroom.outcome", string(a.Outcome)), attribute.String("headroom.cause", string(a.Cause)),
		attribute.Float64("headroom.mb_seconds", a.Cost.Total()))
	return a, nil
}

// followLauncher enters what the launcher's own end and output say of the application.
func (r *run) followLauncher(a *attempt, heard *transcript) {
	a.Outcome = sparkwire.AppUnknown
	switch {
	case a.Signalled, a.Detached:
	case !r.submission.ClusterMode:
		// The launcher was the driver, without which nothing of the job can go on.
		heard.Exited(a.ExitStatus)
		a.Outcome, a.Ended = sparkwire.AppFailed, !a.exit.Survivors
		if a.ExitStatus == 0 {
			a.Outcome = sparkwire.AppSucceeded
		}
	case r.submission.Scheduler == sparkwire.OnStandalone:
		// This launcher exits 0 however the driver ended, and so does that of Kubernetes.
		a.Outcome = heard.driverOutcome()
		a.Ended = a.Outcome != sparkwire.AppUnknown
	case r.submission.Scheduler == sparkwire.OnYARN && a.ExitStatus == 0:
		// Any other status may be the launcher's own failure.
		a.Outcome, a.Ended = sparkwire.AppSucceeded, true
	}
	r.diagnose(a, heard.Diagnosis())
}

// readEventLog adds the cost and the evidence of an event log on this machine, if it can be read in time.
func (r *run) readEventLog(ctx context.Context, a *attempt, examiner *sparklog.Examiner) {
	dir, local := r.job.EventLogDir()
	if !local || a.App == "" || a.Detached {
		return
	}
	ctx, cancel := r.patience(ctx, a.Attempt)
	defer cancel()
	app, read := a.App, make(chan bool, 1)
	go func() {
		var err error
		path, found := sparklog.FindEventLog(dir, app)
		read <- found && shielded(func() { err = examiner.ReadPath(path) }) && err == nil
	}()
	select {
	case ok := <-read:
		if ok {
			r.diagnose(a, examiner.Diagnosis())
		}
	case <-ctx.Done():
	}
}
