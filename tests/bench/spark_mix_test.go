package bench

import (
	"maps"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/tests/rig/spark"
)

// moment is when in its job a stage runs out of memory.
type moment string

const (
	early  moment = "early"  // in the first of nine waves of tasks
	midway moment = "midway" // in the fifth
	late   moment = "late"   // in the last
)

// oomJob is a job that runs out of memory on stock Spark.
type oomJob struct {
	name string
	when moment
	// needs is the multiple of its memory at which the whole job is meant to fit.
	needs int

	kind    spark.Kind
	memory  wire.MiB
	width   int
	profile bool // the stage has a resource profile of the user's own

	offHeap, shuffleService bool
}

// oomMix was fixed before Headroom was measured on it. Five jobs fail at each moment, and five have each need.
var oomMix = []oomJob{
	{name: "crowding", when: early, needs: 2, kind: spark.Skew, memory: 95, width: slots},
	{name: "scala-profile", when: early, needs: 2, kind: spark.ScalaSkew, memory: 320, profile: true},
	{name: "sql-hash-join", when: early, needs: 3, kind: spark.HashJoin, memory: 340, shuffleService: true},
	{name: "skew-before-shuffle", when: early, needs: 4, kind: spark.SkewBeforeShuffle, memory: 820, shuffleService: true},
	{name: "python", when: early, needs: 4, kind: spark.Python, memory: 400},

	{name: "driver", when: midway, needs: 2, kind: spark.DriverTable, memory: 320},
	{name: "skew-after-shuffle", when: midway, needs: 2, kind: spark.SkewAfterShuffle, memory: 320},
	{name: "heavy-crowding", when: midway, needs: 3, kind: spark.Skew, memory: 150, width: slots},
	{name: "direct-buffers", when: midway, needs: 3, kind: spark.DirectBuffers, memory: 600},
	{name: "sql-off-heap", when: midway, needs: 4, kind: spark.HashJoin, memory: 430, offHeap: true},

	{name: "sql-huge-group", when: late, needs: 2, kind: spark.HugeGroup, memory: 60, shuffleService: true},
	{name: "skew-after-served-shuffle", when: late, needs: 3, kind: spark.SkewAfterShuffle, memory: 570, shuffleService: true},
	{name: "python-profile", when: late, needs: 3, kind: spark.Python, memory: 270, profile: true},
	{name: "skew", when: late, needs: 4, kind: spark.Skew, memory: 820},
	{name: "scala-skew", when: late, needs: 4, kind: spark.ScalaSkew, memory: 820},
}

// Every job has three stages of three waves, on two executors of four cores: 20 s of work.
const (
	slots    = 2 * 4
	waves    = 3
	taskWork = 2200 * time.Millisecond
)

// The sizes at 1×. As by Spark's defaults, the driver is as large as an executor.
const (
	baseHeap     wire.MiB = 256
	baseOverhead wire.MiB = 128
	baseOffHeap  wire.MiB = 128
	basePython   wire.MiB = 512
)

// sharedConf is the same for every job and contender.
var sharedConf = map[string]string{
	"spark.dynamicAllocation.initialExecutors":    "2",
	"spark.dynamicAllocation.maxExecutors":        "2",
	"spark.dynamicAllocation.executorIdleTimeout": "5s", // The default would outlast these jobs.
}

// submission returns the job with a multiple of the part that runs out: the driver, or else the executors.
func (j oomJob) submission(scale int) spark.Submission {
	driver, executor := wire.MiB(1), wire.MiB(scale)
	if j.kind == spark.DriverTable {
		driver, executor = executor, driver
	}
	stage := map[moment]int{early: 0, midway: 1, late: 2}[j.when]
	s := spark.Submission{
		Workload: spark.Workload{
			Kind: j.kind, Memory: j.memory, Partition: stage * slots, Width: j.width,
			Tasks: waves * slots, Work: taskWork, Before: stage, After: 2 - stage,
		},
		Conf: map[string]string{
			"spark.driver.memory":           spark.Megabytes(driver * baseHeap),
			"spark.driver.memoryOverhead":   spark.Megabytes(driver * baseOverhead),
			"spark.executor.memory":         spark.Megabytes(executor * baseHeap),
			"spark.executor.memoryOverhead": spark.Megabytes(executor * baseOverhead),
		},
	}
	maps.Copy(s.Conf, sharedConf)
	pool := executor * baseHeap
	if j.kind == spark.Python {
		pool = executor * basePython
		s.Conf["spark.executor.pyspark.memory"] = spark.Megabytes(pool)
	}
	if j.profile {
		s.Workload.Profile = pool
	}
	if j.offHeap {
		s.Conf["spark.memory.offHeap.enabled"] = "true"
		s.Conf["spark.memory.offHeap.size"] = spark.Megabytes(executor * baseOffHeap)
	}
	if j.shuffleService {
		s.Conf["spark.shuffle.service.enabled"] = "true"
		s.Conf["spark.dynamicAllocation.shuffleTracking.enabled"] = "false"
	}
	return s
}
