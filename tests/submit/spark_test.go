package submit

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/devstack/hadoop"
	"github.com/headroom-scheduler/headroom/internal/devstack/spark"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

var clusterMode = flag.Bool("cluster-mode", false, "also run real Spark in cluster mode, on YARN and standalone, which takes minutes")

// hungryDriver fits in twice the harness's driver, and not in one.
var hungryDriver = spark.Workload{Kind: spark.DriverTable, Memory: 420, Tasks: 2}

// onSpark is a plane beside a real Spark.
type onSpark struct {
	*plane
	dist *spark.Distribution
	jar  string
}

func startOnSpark(t *testing.T) onSpark {
	t.Helper()
	prereq.Spark(t)
	return onSpark{startPlane(t), stack.Must(spark.Fetch(t.Context(), spark.Version(), t.Output()))(t), stack.Must(spark.Plugin(t.Context()))(t)}
}

func (p onSpark) standalone() *spark.Standalone {
	cluster := stack.Must(p.dist.StartStandalone(p.t.Context(), spark.StandaloneOptions{Dir: p.t.TempDir()}))(p.t)
	p.t.Cleanup(cluster.Close)
	return cluster
}

// submit runs a job to its end, with further options for Spark.
func (p onSpark) submit(job string, s spark.Submission, options ...string) (*spark.Command, spark.Result, wire.SparkRun) {
	t := p.t
	t.Helper()
	s.Dir = t.TempDir()
	command := stack.Must(p.dist.Command(t.Context(), s))(t)
	command.Env, command.Args = append(command.Env, "TEMPORAL_ADDRESS="+p.address()), append(options, command.Args...)
	running := stack.Must(command.Start(stack.Binary(t, "headroom"), "spark", "submit",
		"--rerun-safe", "--job", job, "--plugin-jar", p.jar, "--spark-submit", command.Path, "--"))(t)
	defer running.Kill()
	result := stack.Must(running.Wait(t.Context()))(t)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("%s ended with\n%s", job, result.Output[max(0, len(result.Output)-6000):])
		}
	})
	return command, result, p.closedRun(t, job)
}

func expectDriverRerun(t *testing.T, result spark.Result, run wire.SparkRun) {
	t.Helper()
	if result.Status != 0 || result.Answer != hungryDriver.Answer() || run.Outcome != wire.AppSucceeded || len(run.Attempts) != 2 {
		t.Fatalf("status %d, answer %d, %+v", result.Status, result.Answer, run)
	}
	first, second := run.Attempts[0], run.Attempts[1]
	if first.Outcome != wire.AppFailed || first.Cause != wire.DriverMemory || second.Scale != (wire.Scale{Driver: 2, Executor: 1}) || first.App == second.App {
		t.Errorf("%+v", run)
	}
	for _, a := range run.Attempts {
		if a.Plugin.State != "installed" || a.Cost.Driver <= 0 {
			t.Errorf("%+v", a)
		}
	}
}

const ownPlugin = `import org.apache.spark.api.plugin.*;
public class Own implements SparkPlugin {
  public DriverPlugin driverPlugin() { System.out.println("the job's own plugin is loaded"); return null; }
  public ExecutorPlugin executorPlugin() { return null; }
}`

func ownJar(t *testing.T, dist *spark.Distribution) string {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "Own.java"), ownPlugin)
	build := exec.CommandContext(t.Context(), "bash", "-c", `javac -proc:none -cp "$SPARK_HOME/jars/*" Own.java && jar cf own.jar Own.class`)
	build.Dir, build.Env = dir, append(os.Environ(), "SPARK_HOME="+dist.Home)
	if printed, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
	return filepath.Join(dir, "own.jar")
}

func TestRealSparkKeepsItsOwnPluginAndGetsALargerDriver(t *testing.T) {
	p := startOnSpark(t)
	file := filepath.Join(t.TempDir(), "job.properties")
	properties := "spark.jars = " + ownJar(t, p.dist) + "\r\nspark.plugins \\\r\n  Own\r\nspark.driver.memory 384m\r\n"
	write(t, file, properties)

	command, result, run := p.submit("table", spark.Submission{
		Cluster: p.standalone(), Workload: hungryDriver, Conf: map[string]string{"spark.driver.memory": ""},
	}, "--properties-file="+file)
	expectDriverRerun(t, result, run)
	if strings.Count(result.Output, "the job's own plugin is loaded") != 2 || string(stack.Must(os.ReadFile(file))(t)) != properties {
		t.Error("the job's own plugin was lost, or its file changed")
	}
	events := string(stack.Must(os.ReadFile(command.EventLogs()[1]))(t))
	for _, want := range []string{`"spark.headroom.job":"table"`, `"spark.driver.memory":"768m"`} {
		if !strings.Contains(events, want) {
			t.Errorf("the rerun did not have %s", want)
		}
	}
	p.keep(t, "spark", run)
}

func startInClusterMode(t *testing.T) onSpark {
	t.Helper()
	if !*clusterMode {
		t.Skip("takes minutes; pass -cluster-mode")
	}
	return startOnSpark(t)
}

func TestClusterModeOnYARN(t *testing.T) {
	p := startInClusterMode(t)
	prereq.YARN(t)
	yarn := stack.Must(hadoop.Start(t.Context(), hadoop.Options{
		Dir: t.TempDir(), NodeSize: wire.Size{Memory: 4 * wire.GiB, VCores: 8}, MaxAllocation: wire.Size{Memory: 2 * wire.GiB, VCores: 2},
	}))(t)
	t.Cleanup(func() { stack.Check(t, yarn.Close()) })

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
	if result.Answer != skew.Answer() || len(run.Attempts) != 2 || run.Attempts[1].Scale != (wire.Scale{Driver: 1, Executor: 2}) {
		t.Errorf("answer %d, %+v", result.Answer, run)
	}

	_, result, run = p.submit("detached", spark.Submission{
		Cluster: spark.YARN(yarn), ClusterMode: true, Workload: hungryDriver, Conf: map[string]string{"spark.yarn.submit.waitAppCompletion": "false"},
	})
	if result.Status != 0 || run.Outcome != wire.AppUnknown || run.Attempts[0].App == "" {
		t.Errorf("status %d, %+v", result.Status, run)
	}
}

func TestClusterModeOnStandalone(t *testing.T) {
	p := startInClusterMode(t)
	command, result, run := p.submit("table", spark.Submission{Cluster: p.standalone(), ClusterMode: true, Workload: hungryDriver})
	if result.Status != 0 || run.Outcome != wire.AppFailed || len(run.Attempts) != 1 {
		t.Errorf("status %d, %+v", result.Status, run)
	}
	if statuses := stack.Must(command.Events())(t).Statuses; len(statuses) == 0 || statuses[0].State != "installed" {
		t.Errorf("the plugin did not reach the driver: %+v", statuses)
	}
}
