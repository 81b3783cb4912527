package contract

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
	"github.com/headroom-scheduler/headroom/tests/rig/spark"
)

// sparkSurvivesPreemption runs a job that one executor failure would end.
func sparkSurvivesPreemption(t *testing.T, c *cluster) {
	job, first := startSpark(t, c)
	c.preempt(t, size(spark.ExecutorRequest.Memory, 8))
	awaitSparkExit(t, job, hadoop.Exit{Container: first, Status: hadoop.ExitPreempted})
	c.resize(t, baseline)

	ctx, cancel := context.WithTimeout(t.Context(), waitTimeout)
	defer cancel()
	answer, err := job.Finish(ctx)
	check(t, err)
	equal(t, "answer", answer, spark.Answer)
}

func sparkCountsSignals(t *testing.T, c *cluster) {
	job, executor := startSpark(t, c)
	check(t, c.rm.Signal(t.Context(), executor, yarn.Terminate))
	c.awaitFailure(t, job.App(), "Max number of executor failures (1) reached")
	awaitSparkExit(t, job, hadoop.Exit{Container: executor, Status: 143})
}

// sparkFailsUnderTheFloor shows what the floor is for: a running job that asks for
// more than the largest node has does not wait, but fails.
func sparkFailsUnderTheFloor(t *testing.T, c *cluster) {
	job, _ := startSpark(t, c)
	c.preempt(t, size(spark.ExecutorRequest.Memory-hadoop.MinAllocation.Memory, 8))
	c.awaitFailure(t, job.App(), "from Reporter thread")

	// Spark's diagnostics do not say why. The ResourceManager's log does.
	log, err := os.ReadFile(c.ResourceManager.LogFile())
	check(t, err)
	if !strings.Contains(string(log), "Invalid resource ask by application "+strings.Replace(job.App(), "application", "appattempt", 1)) {
		t.Error("the ResourceManager refused none of the job's requests")
	}
}

// startSpark starts a job that allows no executor failure, and waits until its one executor is busy.
func startSpark(t *testing.T, c *cluster) (job *spark.Job, executor string) {
	t.Helper()
	job, err := spark.Start(t.Context(), c.Cluster, spark.Options{
		Dir: t.TempDir(), Conf: map[string]string{"spark.executor.maxNumFailures": "1"}, Progress: t.Output(),
	})
	check(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the driver's log ends with:\n%s", process.Tail(job.LogFile()))
		}
		job.Kill()
	})
	eventually(t, func() error {
		select {
		case <-job.Done():
			t.Fatal("the driver has ended")
		default:
		}
		if busy := job.Busy(); len(busy) != 1 {
			return fmt.Errorf("the busy executors are %v", busy)
		}
		return nil
	})
	equal(t, "allocation", c.node(t).Allocated, spark.MasterRequest.Plus(spark.ExecutorRequest))
	return job, job.Busy()[0]
}

func awaitSparkExit(t *testing.T, job *spark.Job, want hadoop.Exit) {
	t.Helper()
	eventually(t, func() error {
		if exits := job.Exits(); !slices.Equal(exits, []hadoop.Exit{want}) {
			return fmt.Errorf("the exits are %v, want %v", exits, want)
		}
		return nil
	})
}

func (c *cluster) awaitFailure(t *testing.T, app, reason string) {
	t.Helper()
	var report appReport
	eventually(t, func() error {
		if report = c.report(t, app); report.Outcome == "UNDEFINED" {
			return fmt.Errorf("%s still runs", app)
		}
		return nil
	})
	if report.Outcome != "FAILED" || !strings.Contains(report.Diagnostics, reason) {
		t.Errorf("%s ended as %+v, want it to fail with %q", app, report, reason)
	}
}
