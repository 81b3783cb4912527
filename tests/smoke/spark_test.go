package smoke

import (
	"slices"
	"testing"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/rig/spark"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// TestSparkRetry has one task keep 320 MiB on a heap of 256, which no retry of stock Spark survives.
func TestSparkRetry(t *testing.T) {
	t.Parallel()
	prereq.Spark(t)
	ctx := t.Context()
	dist := stack.Must(spark.Fetch(ctx, spark.Version(), t.Output()))(t)
	cluster := stack.Must(dist.StartStandalone(ctx, spark.StandaloneOptions{Dir: t.TempDir()}))(t)
	t.Cleanup(cluster.Close)

	workload := spark.Workload{Kind: spark.Skew, Memory: 320, Partition: 1, Tasks: 2}
	submission := spark.Submission{Dir: t.TempDir(), Cluster: cluster, Workload: workload, Plugin: stack.Must(spark.Plugin(ctx))(t)}
	run := stack.Must(stack.Must(dist.Command(ctx, submission))(t).Start())(t)
	t.Cleanup(run.Kill)

	result := stack.Must(run.Wait(ctx))(t)
	if result.Status != 0 || result.Answer != workload.Answer() {
		t.Fatalf("the job exited %d with the answer %d, want 0 and %d; its log ends with:\n%s",
			result.Status, result.Answer, workload.Answer(), process.Tail(run.LogFile()))
	}
	escalations := stack.Must(run.Events())(t).Escalations
	if !slices.ContainsFunc(escalations, func(e spark.Escalation) bool { return e.Partition == workload.Partition && e.Rung == "2x" }) {
		t.Errorf("the large task was not retried on an executor of twice the size: %+v", escalations)
	}
}
