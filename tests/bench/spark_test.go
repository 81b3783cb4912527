package bench

import (
	"flag"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/rig/spark"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

const allSparkParts = "healthy,reruns,headroom,other"

var (
	sparkParts   = flag.String("parts", allSparkParts, "which parts of the Spark benchmark to run")
	sparkJobs    = flag.String("jobs", "", "a regular expression for the names of the Spark jobs to run")
	sparkLanes   = flag.Int("lanes", 2, "how many Spark jobs run at once, each on its own cluster")
	healthyTasks = flag.Int("tasks", 100_000, "how many tasks the healthy Spark stage has")
)

func BenchmarkSpark(b *testing.B) {
	prereq.Spark(b)
	began := time.Now()
	parts, chosen := sparkChoice(b)
	rig := &sparkRig{
		dist: stack.Must(spark.Fetch(b.Context(), spark.Version(), b.Output()))(b),
		logs: filepath.Join(stack.Root(b), "bin", "bench", "spark"),
	}
	if parts["healthy"] || parts["headroom"] || parts["other"] {
		rig.plugin = stack.Must(spark.Plugin(b.Context()))(b)
	}
	r := sparkResult{Spark: rig.dist.Version, Cores: runtime.NumCPU(), Lanes: *sparkLanes}

	if parts["healthy"] { // first, while nothing else runs
		r.Healthy = stack.Must(rig.measureHealthy(b.Context(), *healthyTasks))(b)
	}
	var s *stack.Stack
	if parts["headroom"] || parts["other"] {
		s = startSparkStack(b)
		rig.headroom, rig.config = stack.Binary(b, "headroom"), s.ConfigFile()
	}
	if parts["reruns"] || parts["headroom"] {
		jobs := slices.DeleteFunc(slices.Clone(oomMix), func(j oomJob) bool { return !chosen(j.name) })
		r.Jobs = inLanes(b, jobs, func(j oomJob) (oomRow, error) {
			return rig.measureOOM(b.Context(), j, parts["reruns"], parts["headroom"])
		})
	}
	if parts["other"] {
		jobs := slices.DeleteFunc(slices.Clone(otherMix), func(j otherJob) bool { return !chosen(j.name) })
		r.Others = inLanes(b, jobs, func(j otherJob) (otherRow, error) { return rig.measureOther(b.Context(), j) })
		if chosen(evictedJob.name) {
			r.Others = append(r.Others, rig.measureEviction(s))
		}
	}
	r.sum()
	r.Seconds = time.Since(began).Round(time.Second).Seconds()
	r.print()
	save(b, "spark", r)
}

// sparkChoice reads the flags.
func sparkChoice(b *testing.B) (parts map[string]bool, chosen func(job string) bool) {
	parts = map[string]bool{}
	for part := range strings.SplitSeq(*sparkParts, ",") {
		if !slices.Contains(strings.Split(allSparkParts, ","), part) {
			b.Fatalf("-parts names %q; choose among %s", part, allSparkParts)
		}
		parts[part] = true
	}
	if *sparkLanes < 1 || *healthyTasks < 1 {
		b.Fatalf("-lanes is %d and -tasks is %d; each must be at least 1", *sparkLanes, *healthyTasks)
	}
	chosen = stack.Must(regexp.Compile(*sparkJobs))(b).MatchString
	if !chosen(evictedJob.name) &&
		!slices.ContainsFunc(oomMix, func(j oomJob) bool { return chosen(j.name) }) &&
		!slices.ContainsFunc(otherMix, func(j otherJob) bool { return chosen(j.name) }) {
		b.Fatalf("-jobs %q matches no job; spark_mix_test.go and spark_other_test.go list them", *sparkJobs)
	}
	return parts, chosen
}

// inLanes measures a few jobs at a time, and returns their rows in order. A job that
// cannot be measured fails the benchmark, but the others go on.
func inLanes[Job, Row any](b *testing.B, jobs []Job, measure func(Job) (Row, error)) []Row {
	rows := make([]Row, len(jobs))
	var lanes errgroup.Group
	lanes.SetLimit(*sparkLanes)
	for i, job := range jobs {
		lanes.Go(func() (err error) {
			if rows[i], err = measure(job); err != nil {
				b.Error(err)
			}
			return nil
		})
	}
	_ = lanes.Wait() // Errors were reported as they came.
	return rows
}
