package stack

import (
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/rig/spark"
)

// Submit starts a job whose containers run the hog.
func (s *Stack) Submit(containers int, request wire.Size, hogArgs ...string) *hadoop.Application {
	s.TB.Helper()
	return s.SubmitJob(hadoop.Job{Containers: containers, Request: request}, hogArgs...)
}

// SubmitJob is Submit for a job with a priority, a queue or tags. It sets the job's Command.
func (s *Stack) SubmitJob(job hadoop.Job, hogArgs ...string) *hadoop.Application {
	s.TB.Helper()
	job.Command = append([]string{s.Hog}, hogArgs...)
	return Must(s.YARN.Submit(s.TB.Context(), job))(s.TB)
}

// Spark starts a Spark job, and waits until its executors are busy. The job ends
// with the test, or with the Step that started it.
func (s *Stack) Spark(executors int, conf map[string]string) *spark.Job {
	tb := s.TB
	tb.Helper()
	prereq.Spark(tb)
	job := Must(spark.Start(tb.Context(), s.YARN, spark.Options{Dir: tb.TempDir(), Executors: executors, Conf: conf, Progress: tb.Output()}))(tb)
	tb.Cleanup(func() {
		job.Kill()
		if tb.Failed() {
			tb.Logf("the end of the Spark driver's log:\n%s", process.Tail(job.LogFile()))
		}
	})
	s.Eventually("Spark's executors are busy", func() bool {
		select {
		case <-job.Done():
			tb.Fatal("the Spark driver has ended")
		default:
		}
		return len(job.Busy()) >= executors
	})
	return job
}
