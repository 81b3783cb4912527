package workflows_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/activities"
	"github.com/headroom-scheduler/headroom/internal/policy/rerun"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
)

var submission = sparkwire.Submission{
	Cluster: self.Cluster, Job: "daily", Run: "1", Scheduler: sparkwire.OnYARN,
	RerunSafe: true, MaxScale: sparkwire.Scale{Driver: 4, Executor: 4}, Lease: wire.Duration(150 * time.Second),
}

// runScript is a Spark run's workflow, decided by the real policy.
type runScript struct {
	*script
	decided   int
	counted   []sparkwire.SparkRun
	decideErr error
}

func newRunScript(t *testing.T) *runScript {
	s := &runScript{script: newScriptOf(t, submission.WorkflowID())}
	activities.Register(s.env, sparkwire.DecideRerun, func(_ context.Context, c sparkwire.DecideRerunInput) (sparkwire.RerunDecision, error) {
		s.decided++
		c.Evictions = new(0)
		return rerun.Decide(c), s.decideErr
	})
	activities.Register(s.env, sparkwire.CountRun, func(_ context.Context, run sparkwire.SparkRun) (wire.None, error) {
		s.counted = append(s.counted, run)
		return nil, nil
	})
	return s
}

func (s *runScript) result() (run sparkwire.SparkRun) {
	s.Helper()
	s.env.ExecuteWorkflow(sparkwire.Workflow, sparkwire.SparkRun{Submission: submission})
	if err := s.env.GetWorkflowResult(&run); err != nil {
		s.Fatal(err)
	}
	return run
}

func driverOOM(number int) sparkwire.Attempt {
	return sparkwire.Attempt{
		Number: number, Scale: sparkwire.Scale{Driver: number, Executor: 1}, ExitStatus: 1,
		Outcome: sparkwire.AppFailed, Ended: true, Cause: sparkwire.DriverMemory, Cost: sparkwire.Cost{YARN: 100},
	}
}

func TestARunClimbsToTheTopAndSumsItsCost(t *testing.T) {
	s := newRunScript(t)
	for number := 1; number <= 4; number++ {
		s.then(func() { send(s.env, sparkwire.UpdateAttempt, driverOOM(number)) })
	}
	run := s.result()
	if run.Ending != sparkwire.EndedNormally || run.Outcome != sparkwire.AppFailed || run.MBSeconds != 400 || run.Attempts[3].Decision.Rule != "max_scale" || len(s.counted) != 1 {
		t.Errorf("%+v", run)
	}
}

func TestAnAttemptThatIsReportedAgainIsDecidedOnce(t *testing.T) {
	s := newRunScript(t)
	var again *error
	s.then(func() {
		send(s.env, sparkwire.UpdateAttempt, driverOOM(1))
		send(s.env, sparkwire.UpdateAttempt, driverOOM(1))
	})
	s.then(func() { again = send(s.env, sparkwire.UpdateAttempt, driverOOM(1)) })
	s.then(func() { s.env.SignalWorkflow(sparkwire.SignalEnd, driverOOM(1)) })
	if run := s.result(); s.decided != 1 || *again != nil || len(run.Attempts) != 1 || run.MBSeconds != 100 || run.Ending != sparkwire.SubmitterLeft {
		t.Errorf("decided %d times, %v: %+v", s.decided, *again, run)
	}
}

func TestAnAttemptThatWasNotOrderedIsRefused(t *testing.T) {
	s := newRunScript(t)
	larger, later := driverOOM(1), driverOOM(1)
	larger.Scale.Driver, later.Number = 3, 2
	var results []*error
	s.then(func() {
		for _, a := range []sparkwire.Attempt{larger, later, {}} {
			results = append(results, send(s.env, sparkwire.UpdateAttempt, a))
		}
	})
	s.result()
	for _, err := range results {
		s.expectError(err, "is not due")
	}
}

func TestASubmitterThatLeftIsOrderedNoRerun(t *testing.T) {
	s := newRunScript(t)
	s.then(func() { s.env.SignalWorkflow(sparkwire.SignalEnd, driverOOM(1)) })
	if run := s.result(); run.Ending != sparkwire.SubmitterLeft || run.Outcome != sparkwire.AppFailed || run.Attempts[0].Decision.Rule != "unattended" {
		t.Errorf("%+v", run)
	}
}

func TestWithoutADecisionThereIsNoRerun(t *testing.T) {
	s := newRunScript(t)
	s.decideErr = errors.New("broken")
	s.then(func() { send(s.env, sparkwire.UpdateAttempt, driverOOM(1)) })
	if run := s.result(); run.Ending != sparkwire.EndedNormally || !run.Attempts[0].Decision.Done() {
		t.Errorf("%+v", run)
	}
}

func TestARunOutlivesItsLeaseOnlyWhileItsSubmitterDoes(t *testing.T) {
	s := newRunScript(t)
	began := s.env.Now()
	s.then(func() { send(s.env, sparkwire.UpdateAttempt, driverOOM(1)) })
	for range 9 {
		s.then(func() { s.env.SignalWorkflow(sparkwire.SignalRenew, nil) })
	}
	run := s.result()
	// The rerun that it ordered may have succeeded.
	if lasted := s.env.Now().Sub(began); run.Ending != sparkwire.SubmitterLost || run.Outcome != sparkwire.AppUnknown || lasted != 10*time.Minute+submission.Lease.Std() {
		t.Errorf("after %v: %+v", lasted, run)
	}
}

func TestALongRunCarriesItsAttemptsAndItsLeaseOver(t *testing.T) {
	s := newRunScript(t)
	began := s.env.Now()
	s.then(func() { send(s.env, sparkwire.UpdateAttempt, driverOOM(1)) })
	s.then(func() { s.env.SignalWorkflow(sparkwire.SignalRenew, nil) })
	s.then(func() { s.env.SetContinueAsNewSuggested(true) })
	s.env.ExecuteWorkflow(sparkwire.Workflow, sparkwire.SparkRun{Submission: submission})
	if run := carriedOver[sparkwire.SparkRun](s.script); len(run.Attempts) != 1 || run.LastSeen.Sub(began) != 2*time.Minute || run.StartedAt.IsZero() {
		t.Errorf("%+v", run)
	}
}
