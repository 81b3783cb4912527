package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/rig/spark"
	"github.com/headroom-scheduler/headroom/tests/rig/tpch"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// This file is the queue. Its sizes were set on stock YARN and the fixed ratio alone.
// Do not change them to suit Headroom.

const (
	jobsNode = 8 * wire.GiB
	// jobsBaseline leaves room for the NodeManager, and two drivers and six executors fill it exactly.
	jobsBaseline = 7 * wire.GiB
	// jobsVCores is Hadoop's default, which operators leave, since the default calculator ignores it.
	jobsVCores = 8

	driverRequest, driverHeap     wire.MiB = 512, 256
	executorRequest, executorHeap wire.MiB = 1024, 832
	// executorsWanted, by each application, is more than fit in any way.
	executorsWanted = 12
)

// jobsPhase is a stretch of the queue: an application in each of YARN's two queues, submitted together.
type jobsPhase struct {
	name       string
	scale      float64 // of TPC-H
	partKiB    int     // what a task reads
	storageKiB int     // a second, on each connection; 0 for no limit
	workingSet wire.MiB
	etl, adhoc int           // queries
	limit      time.Duration // what still runs then is killed, and has failed
}

var jobsPhases = []jobsPhase{
	{name: "slack", scale: 0.05, partKiB: 512, storageKiB: 160, workingSet: 170, etl: 6, adhoc: 4, limit: 12 * time.Minute},
	{name: "hungry", scale: 0.05, partKiB: 512, storageKiB: 160, workingSet: 665, etl: 3, adhoc: 2, limit: 7 * time.Minute},
	{name: "busy", scale: 0.5, partKiB: 8192, workingSet: 170, etl: 6, adhoc: 4, limit: 5 * time.Minute},
}

// queuedJob is an application of a phase, which is the same in every way.
type queuedJob struct {
	name, user, queue string
	application       tpch.Application // without its Dir
}

// draw returns the phase's jobs, and serves their tables until the benchmark ends.
func (p jobsPhase) draw(b *testing.B, seed uint64) []queuedJob {
	data := stack.Must(tpch.Load(b.Context(), p.scale, os.Stdout))(b)
	storage := data.Serve(p.partKiB<<10, p.storageKiB<<10)
	b.Cleanup(storage.Close)
	var key [32]byte // Each phase has its own, so that it is the same when it runs alone.
	copy(key[:], fmt.Sprint(seed, p.name))
	random := rand.New(rand.NewChaCha8(key))
	job := func(user, queue string, queries int) queuedJob {
		return queuedJob{p.name + "-" + user, user, queue, tpch.Application{Queries: data.Draw(random, queries), Storage: storage, WorkingSet: p.workingSet}}
	}
	return []queuedJob{job("etl", hadoop.ETL, p.etl), job("analyst", hadoop.Adhoc, p.adhoc)}
}

func (j queuedJob) conf(dist *spark.Distribution) map[string]string {
	// To verify the classes that the archive lacks is a good part of a JVM's start.
	java := dist.JavaOptions() + " -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -Xms96m -Xmn48m"
	return map[string]string{
		"spark.app.name":   j.name,
		"spark.yarn.tags":  j.name,
		"spark.yarn.queue": j.queue,

		"spark.driver.memory":             spark.Megabytes(driverHeap),
		"spark.driver.memoryOverhead":     spark.Megabytes(driverRequest - driverHeap),
		"spark.driver.extraJavaOptions":   java,
		"spark.executor.memory":           spark.Megabytes(executorHeap),
		"spark.executor.memoryOverhead":   spark.Megabytes(executorRequest - executorHeap),
		"spark.executor.extraJavaOptions": java,
		"spark.executor.cores":            "1",
		// The working set takes the rest of the heap.
		"spark.memory.fraction": "0.1",
		// Each arena that a thread of the JVM has used stays resident.
		"spark.executorEnv.MALLOC_ARENA_MAX":       "2",
		"spark.yarn.appMasterEnv.MALLOC_ARENA_MAX": "2",

		"spark.dynamicAllocation.enabled": "false",
		"spark.executor.instances":        fmt.Sprint(executorsWanted),
		// Otherwise the driver waits 30 s for executors that cannot come.
		"spark.scheduler.minRegisteredResourcesRatio": "0",
		"spark.sql.shuffle.partitions":                "8",

		// Spark's own defaults, in place of the harness's.
		"spark.yarn.maxAppAttempts":                  "",
		"spark.yarn.scheduler.heartbeat.interval-ms": "",
		"spark.yarn.report.interval":                 "",
	}
}
