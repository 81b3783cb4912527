// Package spark tests the plugin on real Spark, with jobs that really run out of memory.
// HEADROOM_SPARK_VERSION chooses the Spark.
package spark

import (
	"context"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/rig/spark"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

var everyJob = flag.Bool("every-job", false, "also run the jobs for which `make test-all` has no time")

// jobTimeout is how long a job may take on a busy machine.
const jobTimeout = 6 * time.Minute

type conf = map[string]string

func TestMain(m *testing.M) {
	stack.Isolate()
	os.Exit(m.Run())
}

func distribution(t *testing.T) *spark.Distribution {
	t.Helper()
	prereq.Spark(t)
	return stack.Must(spark.Fetch(t.Context(), spark.Version(), t.Output()))(t)
}

func standalone(t *testing.T, dist *spark.Distribution) *spark.Standalone {
	t.Helper()
	cluster := stack.Must(dist.StartStandalone(t.Context(), spark.StandaloneOptions{Dir: t.TempDir(), Memory: 32 << 10}))(t)
	t.Cleanup(cluster.Close)
	return cluster
}

// plainDir is t.TempDir without the test's name, since Spark splits a path at its commas.
func plainDir(t *testing.T) string {
	t.Helper()
	dir := stack.Must(os.MkdirTemp("", "spark-job"))(t)
	t.Cleanup(func() {
		if !t.Failed() {
			stack.Check(t, os.RemoveAll(dir))
		}
	})
	return dir
}

// job is a submission with the plugin.
type job struct {
	*spark.Run
	t        *testing.T
	ctx      context.Context
	workload spark.Workload
}

func submit(t *testing.T, dist *spark.Distribution, s spark.Submission) job {
	t.Helper()
	if s.Dir = plainDir(t); s.Conf["spark.plugins"] == "" {
		s.Plugin = stack.Must(spark.Plugin(t.Context()))(t)
	}
	run := stack.Must(stack.Must(dist.Command(t.Context(), s))(t).Start())(t)
	ctx, cancel := context.WithTimeout(t.Context(), jobTimeout)
	t.Cleanup(func() {
		cancel()
		run.Kill()
		if t.Failed() {
			t.Logf("%s ends with:\n%s", run.LogFile(), process.Tail(run.LogFile()))
		}
	})
	return job{Run: run, t: t, ctx: ctx, workload: s.Workload}
}

// ending is what a job left behind.
type ending struct {
	spark.Result
	spark.Events
	t        *testing.T
	workload spark.Workload
}

func (j job) wait() ending {
	j.t.Helper()
	e := ending{t: j.t, workload: j.workload, Result: stack.Must(j.Wait(j.ctx))(j.t), Events: stack.Must(j.Events())(j.t)}
	for _, move := range slices.Concat(e.Escalations, e.Standstills) {
		j.t.Logf("%+v", move)
	}
	return e
}

func (e ending) expectAnswer() {
	e.t.Helper()
	if e.Status != 0 || e.Answer != e.workload.Answer() {
		e.t.Errorf("the job exited %d with the answer %d, want 0 and %d", e.Status, e.Answer, e.workload.Answer())
	}
}

func (e ending) expectFailure(text string) {
	e.t.Helper()
	if e.Status == 0 || !strings.Contains(e.Output, text) {
		e.t.Errorf("the job exited %d, want it to fail with %q", e.Status, text)
	}
}

func (e ending) expectStates(want ...string) {
	e.t.Helper()
	var states []string
	for _, status := range e.Statuses {
		states = append(states, status.State)
	}
	if !slices.Equal(states, want) {
		e.t.Errorf("the plugin said %+v, want %q", e.Statuses, want)
	}
}

// rungs returns where a partition climbed, in order.
func (e ending) rungs(partition int) (rungs []string) {
	for _, climb := range e.Escalations {
		if climb.Partition == partition {
			rungs = append(rungs, climb.Rung)
		}
	}
	return rungs
}

func isLarge(rung string) bool { return strings.HasSuffix(rung, "x") }

// expectSizes checks that the chosen partition climbed to these executors, each once,
// and that no other task climbed to or ran on any.
func (e ending) expectSizes(want ...string) {
	e.t.Helper()
	sizes := slices.DeleteFunc(e.rungs(e.workload.Partition), func(rung string) bool { return !isLarge(rung) })
	if !slices.Equal(sizes, want) {
		e.t.Errorf("the chosen partition climbed to the sizes %q, want %q", sizes, want)
	}
	largeProfiles := map[int]bool{}
	for _, climb := range e.Escalations {
		if largeProfiles[climb.ProfileID] = isLarge(climb.Rung); isLarge(climb.Rung) && climb.Partition != e.workload.Partition {
			e.t.Errorf("partition %d needs no memory, but climbed to %s", climb.Partition, climb.Rung)
		}
	}
	for _, task := range e.Tasks {
		if largeProfiles[e.executor(task.Executor).Profile] && task.Partition != e.workload.Partition {
			e.t.Errorf("an ordinary task ran on a larger executor: %+v", task)
		}
	}
}

func (e ending) expectSignature(want string) {
	e.t.Helper()
	if !slices.ContainsFunc(e.Escalations, func(climb spark.Escalation) bool { return climb.Signature == want }) {
		e.t.Errorf("no task climbed after %q", want)
	}
}

func (e ending) executor(id string) spark.Executor {
	return e.Executors[slices.IndexFunc(e.Executors, func(executor spark.Executor) bool { return executor.ID == id })]
}

// failures counts the chosen partition's failed attempts.
func (e ending) failures() (count int) {
	for _, task := range e.Tasks {
		if task.Partition == e.workload.Partition && task.Reason != "Success" {
			count++
		}
	}
	return count
}
