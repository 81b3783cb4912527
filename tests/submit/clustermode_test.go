//go:build matrix

package submit

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/rig/spark"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

func startYARN(t *testing.T) *hadoop.Cluster {
	t.Helper()
	prereq.YARN(t)
	yarn := stack.Must(hadoop.Start(t.Context(), hadoop.Options{
		Dir: t.TempDir(), NodeSize: wire.Size{Memory: 4 * wire.GiB, VCores: 8}, MaxAllocation: wire.Size{Memory: 2 * wire.GiB, VCores: 2},
	}))(t)
	t.Cleanup(func() { stack.Check(t, yarn.Close()) })
	return yarn
}

func TestClusterModeOnYARN(t *testing.T) {
	p, yarn := startOnSpark(t), startYARN(t)

	_, result, run := p.submit("table", spark.Submission{
		Cluster: spark.YARN(yarn), ClusterMode: true, Workload: hungryDriver, Conf: map[string]string{"spark.yarn.maxAppAttempts": "1"},
	})
	expectDriverRerun(t, result, run)
	for _, a := range run.Attempts {
		tagged := stack.Must(yarn.ResourceManager.Client().Tagged(t.Context(), fmt.Sprintf("headroom-%s-%d", run.Run, a.Number)))(t)
		if len(tagged) != 1 || tagged[0].ID != a.App || tagged[0].Outcome != a.Outcome || a.Cost.YARN <= 0 {
			t.Errorf("YARN has %+v of %+v", tagged, a)
		}
	}

	// Without dynamic allocation the plugin has only its cpu rungs, and on YARN a heap OOM exits 143.
	skew := spark.Workload{Kind: spark.Skew, Memory: 300, Tasks: 2}
	_, result, run = p.submit("skew", spark.Submission{Cluster: spark.YARN(yarn), ClusterMode: true, Workload: skew, Conf: map[string]string{
		"spark.yarn.maxAppAttempts": "1", "spark.dynamicAllocation.enabled": "false", "spark.executor.instances": "1", "spark.task.maxFailures": "1",
	}})
	if result.Answer != skew.Answer() || len(run.Attempts) != 2 || run.Attempts[1].Scale != (sparkwire.Scale{Driver: 1, Executor: 2}) {
		t.Errorf("answer %d, %+v", result.Answer, run)
	}

	_, result, run = p.submit("detached", spark.Submission{
		Cluster: spark.YARN(yarn), ClusterMode: true, Workload: hungryDriver, Conf: map[string]string{"spark.yarn.submit.waitAppCompletion": "false"},
	})
	if result.Status != 0 || run.Outcome != sparkwire.AppUnknown || run.Attempts[0].App == "" {
		t.Errorf("status %d, %+v", result.Status, run)
	}
}

func TestClusterModeOnStandalone(t *testing.T) {
	p := startOnSpark(t)
	command, result, run := p.submit("table", spark.Submission{Cluster: p.standalone(), ClusterMode: true, Workload: hungryDriver})
	if result.Status != 0 || run.Outcome != sparkwire.AppFailed || len(run.Attempts) != 1 {
		t.Errorf("status %d, %+v", result.Status, run)
	}
	if statuses := stack.Must(command.Events())(t).Statuses; len(statuses) == 0 || statuses[0].State != "installed" {
		t.Errorf("the plugin did not reach the driver: %+v", statuses)
	}
}

const hungryPython = `from pyspark import SparkContext
SparkContext()._jvm.java.nio.ByteBuffer.allocate(1 << 30)
`

// YARN's diagnostics say only "User application exited with status 1".
func TestClusterModeFindsPySparksCauseInTheMastersLog(t *testing.T) {
	p, yarn := startOnSpark(t), startYARN(t)
	script := filepath.Join(t.TempDir(), "hungry.py")
	write(t, script, hungryPython)
	p.application = script
	_, _, run := p.submit("python", spark.Submission{
		Cluster: spark.YARN(yarn), ClusterMode: true, Workload: spark.Workload{Kind: spark.Python},
		Conf: map[string]string{"spark.yarn.maxAppAttempts": "1", "spark.eventLog.enabled": "false", "spark.headroom.maxScale": "1"},
	})
	if a := run.Attempts[0]; a.Cause != sparkwire.DriverMemory || a.Decision.Rule != "max_scale" {
		t.Errorf("%+v", run)
	}
}
