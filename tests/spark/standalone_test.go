package spark

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/tests/rig/spark"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// A scenario's executors have 4 cores and a heap of 256 MiB, of which a task can hold about 200.
type scenario struct {
	name        string
	always      bool // it runs without -every-job
	workload    spark.Workload
	conf        conf
	clusterMode bool
	driverOnly  bool // as if the job had set spark.jars in its code
	check       func(t *testing.T, e ending)
}

// recovers checks that a job gave its answer, with its chosen partition on these sizes.
func recovers(signature string, sizes ...string) func(*testing.T, ending) {
	return func(_ *testing.T, e ending) {
		e.expectStates("installed")
		e.expectAnswer()
		e.expectSignature(signature)
		e.expectSizes(sizes...)
	}
}

// failsAsStock checks that a job failed after Spark's four attempts, with no climb.
func failsAsStock(text string, states ...string) func(*testing.T, ending) {
	return func(t *testing.T, e ending) {
		e.expectStates(states...)
		e.expectFailure(text)
		e.expectFailure("failed 4 times")
		if len(e.Escalations) > 0 {
			t.Errorf("there were %d climbs, want none", len(e.Escalations))
		}
	}
}

// standsStill checks that a job failed, and that the plugin said why it could not help.
func standsStill(reason string) func(*testing.T, ending) {
	return func(t *testing.T, e ending) {
		e.expectFailure("OutOfMemoryError")
		if !slices.ContainsFunc(e.Standstills, func(s spark.Escalation) bool { return strings.Contains(s.Reason, reason) }) {
			t.Errorf("no task stayed where it was because of %q", reason)
		}
	}
}

var scenarios = []scenario{{
	name: "crowded tasks get more cpus, without dynamic allocation", always: true,
	workload: spark.Workload{Kind: spark.Skew, Memory: 80, Width: 4, Work: 2 * time.Second},
	conf:     conf{"spark.dynamicAllocation.enabled": "false", "spark.cores.max": "4"},
	check:    recovers("heap"),
}, {
	name: "a task keeps its rung when each OOM takes the shuffle files", always: true,
	workload: spark.Workload{Kind: spark.SkewAfterShuffle, Memory: 560, Partition: 1, Tasks: 4, Work: time.Second},
	conf:     conf{"spark.stage.maxConsecutiveAttempts": "2"},
	check: func(t *testing.T, e ending) {
		recovers("heap", "2x", "3x")(t, e)
		if !slices.ContainsFunc(e.Tasks, func(task spark.Task) bool { return task.StageAttempt > 0 }) {
			t.Error("no stage was resubmitted")
		}
	},
}, {
	name: "a Python worker's limit grows, from the user's own profile", always: true,
	workload: spark.Workload{Kind: spark.Python, Profile: 400, Memory: 520, Partition: 1, Tasks: 2},
	check:    recovers("python", "2x"),
}, {
	name: "SQL gets more execution memory, off the heap", always: true,
	workload: spark.Workload{Kind: spark.HashJoin, Memory: 64, Partition: 1, Tasks: 2},
	conf:     conf{"spark.memory.offHeap.enabled": "true", "spark.memory.offHeap.size": "64m"},
	check:    recovers("execution", "2x"),
}, {
	name: "a Scala job's own profile is scaled, and minExecutors keeps no large executor", always: true,
	workload: spark.Workload{Kind: spark.ScalaSkew, Profile: 320, Memory: 420, Partition: 1, Tasks: 2, Work: time.Second, After: 5},
	conf: conf{
		"spark.dynamicAllocation.minExecutors": "1", "spark.dynamicAllocation.executorIdleTimeout": "1s",
	},
	check: func(t *testing.T, e ending) {
		recovers("heap", "2x")(t, e)
		last := e.Escalations[len(e.Escalations)-1]
		if last.MemoryMB != 2*(320+256) {
			t.Errorf("the 2x executor has %d MiB, want twice the user's heap of 320 and overhead of 256", last.MemoryMB)
		}
		for _, executor := range e.Executors {
			// The event log tells of a release only once the process has ended, which may be after the job.
			released := strings.Contains(executor.Removed, "killed by driver") ||
				strings.Contains(e.Output, "Executors "+executor.ID+" removed due to idle timeout")
			if large := executor.Profile == last.ProfileID; large != released {
				t.Errorf("exactly the large executors should be released, but: %+v", executor)
			}
		}
	},
}, {
	name: "executors that do not get the jar run without it", always: true, driverOnly: true,
	workload: spark.Workload{Kind: spark.Skew, Memory: 320, Tasks: 1},
	check:    recovers("heap", "2x"),
}, {
	name:     "an ordinary exception earns nothing",
	workload: spark.Workload{Kind: spark.Exception, Tasks: 2},
	check:    failsAsStock("IllegalStateException", "installed"),
}, {
	name:     "a task climbs every rung, in cluster mode",
	workload: spark.Workload{Kind: spark.Skew, Memory: 800, Partition: 1, Work: time.Second}, clusterMode: true,
	check: recovers("heap", "2x", "3x", "4x"),
}, {
	name:     "direct buffers get a higher limit",
	workload: spark.Workload{Kind: spark.DirectBuffers, Memory: 320, Tasks: 2},
	check:    recovers("direct", "2x"),
}, {
	name:     "an array that no heap can hold earns nothing",
	workload: spark.Workload{Kind: spark.HugeArray, Tasks: 1},
	check:    failsAsStock("Requested array size exceeds VM limit", "installed"),
}, {
	name:     "a job does not hang for an executor that cannot come",
	workload: spark.Workload{Kind: spark.Skew, Memory: 320, Tasks: 1},
	// The one base executor stays, and takes all the cores that the job may have.
	conf: conf{
		"spark.cores.max": "4", "spark.dynamicAllocation.minExecutors": "1",
		"spark.headroom.executorWait": "10s", "spark.task.maxFailures": "1",
	},
	check: standsStill("spark.headroom.executorWait"),
}, {
	name:     "switched off, the job fails as on stock Spark",
	workload: spark.Workload{Kind: spark.Skew, Memory: 320, Tasks: 1},
	conf:     conf{"spark.headroom.enabled": "false"},
	check:    failsAsStock("OutOfMemoryError"),
}}

func TestStandalone(t *testing.T) {
	dist := distribution(t)
	cluster := standalone(t, dist)
	for _, s := range scenarios {
		if s.always || *everyJob {
			t.Run(s.name, func(t *testing.T) {
				t.Parallel()
				submission := spark.Submission{Cluster: cluster, ClusterMode: s.clusterMode, Workload: s.workload, Conf: s.conf}
				if s.driverOnly {
					jar := stack.Must(spark.Plugin(t.Context()))(t)
					submission.Conf = conf{"spark.plugins": spark.PluginClass, "spark.driver.extraClassPath": jar}
				}
				s.check(t, submit(t, dist, submission).wait())
			})
		}
	}
}
