package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/rig/spark"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// evictedJob runs on YARN, where Headroom's agent takes the executor of one partition twice.
var evictedJob = otherJob{name: "headroom-eviction", kind: spark.AwaitKill, kills: 2}

const (
	evictionNode = 4 * wire.GiB
	// evictionLevel lies between the threshold of eviction and that of ExtremeKill.
	evictionLevel  = evictionNode * 64 / 100
	evictionPolicy = `policy:
  mode: active
  min_interval: 2s
  warmup: 2s
  memory: {overcommit_threshold: 55%, dropoff_threshold: 59%}
  eviction: {threshold: 60%, extreme_threshold: 80%, critical_threshold: 90%, protect: {tags: [critical]}}
  disk: {threshold: off}
  taints: {stall_threshold: off, hold: 3s}
`
)

// startSparkStack starts Temporal and a worker for every submission, and a YARN for evictedJob.
func startSparkStack(b *testing.B) *stack.Stack {
	s := stack.Start(b, stack.Options{
		YARN: hadoop.Options{
			// A 2× executor fits, so that a false climb is possible.
			NodeSize: wire.Size{Memory: 3584, VCores: 32}, MaxAllocation: wire.Size{Memory: wire.GiB, VCores: 2},
			// One container can then press the whole node.
			Properties: map[string]string{"yarn.nodemanager.pmem-check-enabled": "false"},
		},
		Physical: wire.Size{Memory: evictionNode, VCores: 4}, Agent: "lease: 20s, window: 3s", Config: evictionPolicy,
	})
	s.Worker.Start()
	return s
}

func (r *sparkRig) measureEviction(s *stack.Stack) otherRow {
	tb := s.TB
	s.Agent.Start()
	s.Eventually("the agent is ready", s.Agent.Ready)
	v := jobCluster{r, stack.Must(r.emptyDir(evictedJob.name))(tb), spark.YARN(s.YARN)}
	submission := evictedJob.submission()
	submission.ClusterMode, submission.Conf = true, nil // One executor makes the victim certain.
	run := stack.Must(v.startHeadroom(tb.Context(), submission))(tb)
	defer run.Kill()

	dial := filepath.Join(s.Dir, "dial")
	hold := func(size wire.MiB) { stack.Check(tb, os.WriteFile(dial, fmt.Append(nil, int64(size)), 0o644)) }
	for i := range evictedJob.kills {
		held, ok := run.nextWaitingAttempt(tb.Context(), i)
		if !ok {
			tb.Fatalf("%s ended before eviction %d; see %s", evictedJob.name, i+1, run.LogFile())
		}
		if i == 0 { // While the protected container is the newest, victims get a signal, which looks most like an OOM.
			hog := s.SubmitJob(hadoop.Job{Containers: 1, Request: hadoop.MinAllocation, Tags: []string{"critical"}}, "-memory", "1", "-control", dial)
			s.Eventually("the hog is launched", func() bool { return len(stack.Must(hog.Launches())(tb)) > 0 })
		}
		s.Eventually("the node is calm", func() bool { return nodeUsage(s) < evictionNode/2 })
		hold(evictionLevel - nodeUsage(s))
		s.Eventually("Headroom has evicted "+held.Container, func() bool {
			return slices.ContainsFunc(s.Audit(audit.Agent), func(r audit.Record) bool {
				return r.Action == eventwire.ActionEvict && r.Result == eventwire.Done && r.Victim.ID() == held.Container
			})
		})
		hold(1)
	}
	row := stack.Must(evictedJob.judge(tb.Context(), v, run))(tb)
	fmt.Println(row)
	return row
}

func nodeUsage(s *stack.Stack) wire.MiB {
	return *stack.Decode[policy.Snapshot](s.TB, s.Headroom("snapshot")).NodeUsage.Memory
}
