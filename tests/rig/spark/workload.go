package spark

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Kind is what a workload's one unusual stage does. It names a class or a script
// in jobs/, and after a slash the fault to commit.
type Kind string

// The kinds that need memory. With none, they are healthy.
const (
	// Skew holds Memory on the heap in each chosen partition. With a Width of
	// several it is crowding: each task fits, but not beside the others.
	Skew Kind = "Skew"
	// SkewBeforeShuffle is Skew in a stage that writes a shuffle.
	SkewBeforeShuffle Kind = "SkewBeforeShuffle"
	// SkewAfterShuffle groups by key, and the chosen partition gets a group as large as Memory.
	SkewAfterShuffle Kind = "SkewAfterShuffle"
	// HashJoin is SQL whose chosen partition builds a hash table of Memory. That is
	// execution memory: on the heap, or off it under spark.memory.offHeap.enabled.
	HashJoin Kind = "HashJoin"
	// HugeGroup is SQL that collects Memory into one row, of which Spark makes several copies.
	HugeGroup Kind = "HugeGroup"
	// DirectBuffers holds Memory in direct buffers, whose limit is the heap's size.
	DirectBuffers Kind = "DirectBuffers"
	// ScalaSkew is Skew, written in Scala.
	ScalaSkew Kind = "ScalaSkew"
	// Python holds Memory in a Python worker. Its limit is spark.executor.pyspark.memory,
	// 512m by default, over the executor's cores. The interpreter takes about 50 MiB of that.
	Python Kind = "skew.py"
	// DriverTable holds Memory on the driver's heap.
	DriverTable Kind = "DriverTable"
)

// The kinds whose chosen partitions fail for other reasons.
const (
	// Exception throws an IllegalStateException at every attempt.
	Exception Kind = "Faulty/exception"
	// HugeArray asks for an array that exceeds the VM's limit.
	HugeArray Kind = "Faulty/huge-array"
	// Fluke fills the heap at its first attempt alone, so stock Spark gets over it.
	Fluke Kind = "Faulty/fluke"
	// Exit calls System.exit(7).
	Exit Kind = "Faulty/exit"
	// AwaitKill waits to be killed at each of its first Attempts, and is Skew after that. See [Command.WaitingAttempts].
	AwaitKill Kind = "AwaitKill"
)

// Workload is a test job: ordinary stages, one of its Kind, and more ordinary stages.
type Workload struct {
	Kind   Kind
	Memory wire.MiB // what each chosen partition holds
	// Partition is the first of the chosen ones, and Width their number, 1 by default.
	Partition, Width int

	Tasks         int           // in each stage; 8 by default
	Work          time.Duration // for which each task waits, as on I/O, with its memory held
	Before, After int           // ordinary stages

	// Profile, if set, gives the stage a resource profile of the user's own, with this
	// heap for ScalaSkew, or this much Python memory for Python.
	Profile wire.MiB
	// Attempts is how many an AwaitKill job waits in.
	Attempts int
}

// Answer is what the job computes, if no task is lost or counted twice. In each stage
// partition p adds (p+1)², and every MiB that was held adds 1.
func (w Workload) Answer() int64 {
	n, stages := int64(w.tasks()), int64(w.Before+1+w.After)
	return stages*n*(n+1)*(2*n+1)/6 + int64(w.width())*int64(w.Memory)
}

func (w Workload) tasks() int { return cmp.Or(w.Tasks, 8) }
func (w Workload) width() int { return cmp.Or(w.Width, 1) }

// application returns the end of spark-submit's arguments, for the jobs in one
// directory and a run in another.
func (w Workload) application(jobs, dir string) []string {
	class, fault, _ := strings.Cut(string(w.Kind), "/")
	program := []string{"--class", class, filepath.Join(jobs, jobsJar)}
	if w.Kind == Python {
		program = []string{filepath.Join(jobs, string(Python))}
	}
	arg := func(name string, value int) string { return fmt.Sprintf("%s=%d", name, value) }
	return append(program,
		"dir="+dir, "fault="+fault, arg("memory", int(w.Memory)), arg("partition", w.Partition), arg("width", w.width()),
		arg("tasks", w.tasks()), arg("work", int(w.Work.Milliseconds())), arg("before", w.Before), arg("after", w.After),
		arg("profile", int(w.Profile)), arg("attempts", w.Attempts),
	)
}
