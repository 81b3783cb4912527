//go:build matrix

package kube

import (
	"testing"

	"github.com/headroom-scheduler/headroom/tests/rig/spark"
)

// In cluster mode Kubernetes gives a Python job an overhead of 40%, and its workers' memory on top.
func TestAPythonPodGrowsInEveryPart(t *testing.T) {
	j := startCluster(t).newJob(t, roomyNode)
	j.submit(spark.Submission{ClusterMode: true, Workload: spark.Workload{Kind: spark.Python, Memory: 300, Tasks: 1}, Conf: conf{
		"spark.executor.cores": "1", "spark.executor.memory": "1000m", "spark.executor.memoryOverhead": "",
		"spark.executor.pyspark.memory": "250m",
	}})
	events := j.succeeds("climbs to 2x after python")
	j.expectResources("0", conf{"memory": "1650Mi", "cpu": "1"}, conf{"memory": "1650Mi"})
	j.expectResources("1", conf{"memory": "3300Mi", "cpu": "1"}, conf{"memory": "3300Mi"})
	expect(t, "the size that the plugin logged", events.Escalations[0].MemoryMB, 3300)
	j.expectPluginIn(j.pod(profileLabel, "1")) // from a jar that spark-submit uploaded
}
