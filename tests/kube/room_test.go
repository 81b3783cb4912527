//go:build matrix

package kube

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/tests/rig/kube"
	"github.com/headroom-scheduler/headroom/tests/rig/spark"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

const (
	climb   = "climbs to 2x after heap"
	giveUp  = "stays at whole_executor: no room for 2x came within spark.headroom.executorWait"
	refusal = "exceeded quota: team, requested: limits.memory="

	template = `apiVersion: v1
kind: Pod
spec:
  containers:
  - {name: main, resources: {requests: {ephemeral-storage: 1Gi}, limits: {ephemeral-storage: 2Gi}}}
`
)

// fluke succeeds on stock Spark, so it must with the plugin.
var fluke = spark.Workload{Kind: spark.Fluke, Tasks: 1}

// setQuota limits the namespace's memory. Since it names cpus too, each pod must have a cpu limit.
func (j *job) setQuota(memory string) {
	j.t.Helper()
	j.kubectl(fmt.Sprintf(`{"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "team"},
		"spec": {"hard": {"limits.memory": %q, "limits.cpu": "64"}}}`, memory), "apply", "--validate=false", "-f", "-")
	j.kubectl("", "wait", "quota/team", "--timeout=5m", `--for=jsonpath={.status.hard.limits\.memory}=`+memory)
}

func TestNoRoom(t *testing.T) {
	c := startCluster(t)

	t.Run("a quota that refuses the larger pod does not fail the job", func(t *testing.T) {
		j := c.newJob(t, roomyNode)
		j.setQuota("900Mi")
		j.submit(spark.Submission{Workload: fluke, Conf: conf{
			"spark.kubernetes.executor.limit.cores": "2", "spark.headroom.executorWait": "40s",
			"spark.executor.maxNumFailures": "2", // From Spark 4.2 on, each refusal is such a failure.
		}})
		j.succeeds(climb, giveUp)
		expectText(t, "the driver's log", j.Output(), refusal+"1Gi")
	})

	t.Run("the larger pod comes once the quota is raised, with the template's resources", func(t *testing.T) {
		j := c.newJob(t, roomyNode)
		j.setQuota("900Mi")
		file := filepath.Join(plainDir(t), "template.yaml")
		stack.Check(t, os.WriteFile(file, []byte(template), 0o644))
		j.submit(spark.Submission{Workload: spark.Workload{Kind: spark.Skew, Memory: 320, Tasks: 1}, Conf: conf{
			"spark.kubernetes.executor.limit.cores": "2", "spark.kubernetes.executor.podTemplateFile": file,
			"spark.executor.memoryOverhead": "", // which leaves Spark's 384 MiB
		}})
		j.await("the quota refuses the larger pod", func() bool {
			return strings.Contains(j.Output(), refusal+"1280Mi")
		})
		j.setQuota("4Gi")
		j.succeeds(climb)
		j.expectResources("1",
			conf{"memory": "1280Mi", "cpu": "2", "ephemeral-storage": "1Gi"},
			conf{"memory": "1280Mi", "cpu": "2", "ephemeral-storage": "2Gi"})
	})

	t.Run("a pod that is still Pending at the deadline is withdrawn", func(t *testing.T) {
		j := c.newJob(t, 900)
		j.submit(spark.Submission{Workload: fluke, Conf: conf{
			"spark.headroom.executorWait": "40s", "spark.dynamicAllocation.executorIdleTimeout": "5s",
			// So the task gets no other pod while that one is there.
			"spark.kubernetes.allocation.maxPendingPods": "1",
		}})
		j.await("the scheduler finds no node for the larger pod", func() bool {
			return slices.ContainsFunc(stack.Must(j.Pods(j.ctx, "metadata.namespace="+j.Namespace))(t), isLargeAndStuck)
		})
		j.succeeds(climb, giveUp)
		expectText(t, "the driver's log", j.Output(), "Deleting 1 excess pod requests")
	})
}

func isLargeAndStuck(pod kube.Pod) bool {
	return pod.Metadata.Labels[profileLabel] == "1" && pod.Status.Phase == "Pending" &&
		slices.ContainsFunc(pod.Status.Conditions, func(c kube.Condition) bool { return strings.Contains(c.Message, "Insufficient memory") })
}
