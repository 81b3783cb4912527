package dashboard

import (
	"fmt"
	"time"

	"github.com/headroom-scheduler/headroom/internal/control"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// startRollout begins one whose first step passes on the jobs of enterJobs, and whose second waits for more.
func startRollout(s *stack.Stack) wire.Rollout {
	bake := wire.Duration(time.Second)
	return stack.Must(control.SteerRollout(s.TB.Context(), s.Control, wire.SparkRetries, wire.UpdateStart, wire.StartRequest{
		Note: wire.Note{By: "ops"},
		Plan: wire.RolloutPlan{ForceOut: []string{markup}, Steps: []wire.Step{
			{Tier: wire.AdHoc, Percent: 50, Bake: bake, Evidence: 50},
			{Tier: wire.Tier3, Percent: 50, Bake: wire.Duration(24 * time.Hour), Evidence: 1000},
			{Tier: wire.Tier1, Percent: 10, Bake: wire.Duration(24 * time.Hour), Evidence: 1000},
		}},
	}))(s.TB)
}

// enterJobs reports 200 jobs. One in ten runs out of memory, and recovers if it is treated. The first is app, of Tier 3.
func enterJobs(s *stack.Stack, rollout wire.Rollout) {
	var outcomes []wire.JobOutcome
	for i := range 200 {
		o := wire.JobOutcome{
			Key: fmt.Sprint("run-", i), JobInfo: wire.JobInfo{Job: fmt.Sprint("job-", i), Tier: wire.AdHoc},
			StartedAt: time.Now(), Seconds: float64(600 + i), MBSeconds: float64(600+i) * 65536,
		}
		o.Arm = policy.Assign(rollout, o.JobInfo).Arm
		switch starved := i%10 == 0; {
		case starved && o.Arm == wire.Treated:
			o.Retries = wire.Retries{OutOfMemory: true, CostBeforeClimb: wire.Work{MBSeconds: o.MBSeconds / 2, VCoreSeconds: 4800}}
		case starved:
			o.Failed, o.Cause = true, wire.ExecutorMemory
		}
		outcomes = append(outcomes, o)
	}
	outcomes[0] = wire.JobOutcome{
		Key: app, App: app, JobInfo: wire.JobInfo{Job: markup, User: "ana", Queue: "root.etl", Tier: wire.Tier3},
		Arm: wire.ForcedIn, StartedAt: time.Now().AddDate(0, 0, -1), Seconds: 1500, MBSeconds: 9e7,
		Retries: wire.Retries{OutOfMemory: true, CostBeforeClimb: wire.Work{MBSeconds: 6e7, VCoreSeconds: 9000}, Climbs: []wire.Climb{
			{Stage: 4, Partition: 17, Rung: "double_cpus", Signature: "heap"}, {Stage: 4, Partition: 18, Rung: "double_cpus", Signature: "ambiguous"},
			{Stage: 4, Partition: 17, Rung: "2x", Signature: "heap"}, {Stage: 4, Partition: 17, Rung: "3x", Signature: "container"},
		}},
	}
	stack.Must(s.Control.Enter(s.TB.Context(), rollout, outcomes))(s.TB)
}

// fileEviction gives app one on a node.
func fileEviction(s *stack.Stack, host string) {
	stack.Check(s.TB, s.Control.File(s.TB.Context(), app, []wire.VictimEvent{{Host: host, Event: wire.Event{
		Time: time.Now(), Action: wire.ActionEvict, Result: wire.Done, Stage: wire.StageContainers, Method: wire.BySignal,
		Victim: wire.Victim{App: app, Container: container, Memory: 6 * wire.GiB}, Reason: "memory is short " + markup,
		TraceID: "4bf92f3577b34da6a3ce929d0e0e4736",
	}}}))
}
