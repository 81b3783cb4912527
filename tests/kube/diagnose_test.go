//go:build matrix

package kube

import (
	"fmt"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/spark/sparklog"
	"github.com/headroom-scheduler/headroom/tests/rig/spark"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// expectDiagnosis checks what `headroom spark diagnose` makes of each log alone, once the job has ended.
// It returns the last advice.
func (j *job) expectDiagnosis(want string, logs ...string) (advice string) {
	j.t.Helper()
	for _, log := range logs {
		var examiner sparklog.Examiner
		stack.Check(j.t, examiner.ReadPath(log))
		d := examiner.Diagnosis()
		expect(j.t, "the diagnosis of "+log, fmt.Sprint(d.Outcome, " ", d.Cause, " ", d.Signature, " ", d.Setting), want)
		expect(j.t, "the application of "+log, d.App, j.App())
		advice = d.Advice
	}
	return advice
}

func (j *job) ends() { stack.Must(j.Wait(j.ctx))(j.t) }

func TestDiagnosis(t *testing.T) {
	c := startCluster(t)

	t.Run("executors that are OOMKilled", func(t *testing.T) {
		j := c.newJob(t, roomyNode)
		j.submit(spark.Submission{ClusterMode: true, Workload: overflow, Conf: c.unbounded(conf{
			"spark.headroom.maxScale": "1", "spark.task.maxFailures": "1",
		})})
		j.ends()
		driver := j.Kubelet.LogFile(j.pod("spark-role", "driver"))
		j.expectDiagnosis("failed executor_memory container spark.executor.memoryOverhead", driver, j.EventLogs()[0])
		expectText(t, "the advice on spark-submit's output", j.expectDiagnosis("failed other none ", j.LogFile()), "Add the driver's output")
	})

	t.Run("too many executors that are OOMKilled, without the plugin", func(t *testing.T) {
		j := c.newJob(t, roomyNode)
		j.submit(spark.Submission{Workload: overflow, Conf: c.unbounded(conf{
			"spark.headroom.enabled": "false", "spark.executor.maxNumFailures": "1",
			"spark.kubernetes.executor.deleteOnTermination": "false", // Spark 3.5 does not count a pod that it deletes at once.
		})})
		j.ends()
		expectText(t, "the driver's log", j.Output(), "Max number of executor failures (1) reached")
		j.expectDiagnosis("failed executor_memory container spark.executor.memoryOverhead", j.LogFile(), j.EventLogs()[0])
	})

	for _, e := range []struct{ resource, want, advice string }{
		{"memory", "failed ambiguous ambiguous ", "A kubelet evicted a pod"},
		{"pids", "failed other eviction ", "More memory will not help"},
	} {
		t.Run("an executor that is evicted for "+e.resource, func(t *testing.T) {
			j := c.newJob(t, roomyNode)
			j.submit(spark.Submission{Workload: spark.Workload{Kind: spark.AwaitKill, Attempts: 1, Tasks: 1}, Conf: conf{"spark.task.maxFailures": "1"}})
			j.Kubelet.Evict(j.waitingPod(0), e.resource)
			j.ends()
			expectText(t, "the advice", j.expectDiagnosis(e.want, j.LogFile(), j.EventLogs()[0]), e.advice)
		})
	}

	t.Run("a driver that is OOMKilled", func(t *testing.T) {
		j := c.newJob(t, roomyNode)
		j.submit(spark.Submission{ClusterMode: true, Workload: spark.Workload{Kind: spark.DriverTable, Memory: 560, Tasks: 1}, Conf: conf{
			"spark.driver.memory": "640m", "spark.driver.memoryOverhead": "1m",
		}})
		j.ends()
		j.expectDiagnosis("failed driver_memory driver spark.driver.memoryOverhead", j.LogFile())
	})

	t.Run("a job that recovers", func(t *testing.T) {
		j := c.newJob(t, roomyNode)
		j.submit(spark.Submission{ClusterMode: true, Workload: fluke})
		j.succeeds(climb)
		j.expectDiagnosis("succeeded none none ", j.LogFile(), j.Kubelet.LogFile(j.pod("spark-role", "driver")), j.EventLogs()[0])
	})
}
