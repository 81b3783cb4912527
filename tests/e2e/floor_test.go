package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// TestClosingNodesOfTheMaximumAllocation has two nodes that are just as large as a request may be, as on EMR.
func TestClosingNodesOfTheMaximumAllocation(t *testing.T) {
	t.Parallel()
	size := wire.Size{Memory: 1024, VCores: 16}
	const monitor = "yarn.resourcemanager.monitor.capacity.preemption."
	prereq.LongRun(t)
	s := fixture{baseline: size, Stack: stack.Start(t, stack.Options{
		YARN: hadoop.Options{Profile: hadoop.Production, NodeSize: size, MaxAllocation: size, Properties: map[string]string{
			monitor + "monitoring_interval": "1000", monitor + "max_wait_before_kill": "1000",
			monitor + "total_preemption_per_round": "1", monitor + "natural_termination_factor": "1",
		}},
		Physical: physical, Agent: "lease: 20s, window: 3s", Worker: "sweep_interval: 1s",
		Config: quick(policywire.Active) + "bounds: {cap: {memory: 1GiB}}\n",
	})}
	first, second := s, fixture{Stack: s.AddNode("dn-18"), baseline: size}
	s.Worker.Start()
	first.Agent.Start()
	second.Agent.Start()
	closed := func(n fixture) func() bool {
		return func() bool { return n.InYARN().Capacity.Memory == hadoop.MinAllocation.Memory }
	}
	whole := func(n fixture) func() bool { return func() bool { return n.InYARN().Capacity.Memory == size.Memory } }

	s.Step(t, "of two tainted nodes, one closes and one keeps requests valid", func(t *testing.T) {
		var holders capacitywire.FloorHolders
		s.Eventually("one node holds the floor", func() bool {
			holders = stack.Decode[fleetwire.Limits](t, s.Headroom("fleet", "status", "--json")).FloorHolders
			return holders.Memory == size.Memory && len(holders.Nodes) == 1
		})
		if holders.Nodes[0].Host != first.Host {
			first, second = second, first
		}
		s.Headroom("node", "taint", second.Host, string(capacitywire.HighDiskTaint))
		s.Headroom("node", "taint", first.Host, string(capacitywire.HighDiskTaint))
		s.Eventually("the other node is closed", closed(second))
		s.Throughout(3*time.Second, "the holder keeps its size", whole(first))
	})

	s.Step(t, "the holder closes once another has taken over", func(*testing.T) {
		s.Headroom("node", "untaint", second.Host)
		s.Eventually("the old holder is closed", closed(first))
		s.Throughout(time.Second, "the new holder keeps its size", whole(second))
	})

	s.Step(t, "what YARN then preempts on the open node is on record, once", func(t *testing.T) {
		job := s.SubmitJob(hadoop.Job{Queue: hadoop.Adhoc, Containers: 7})
		s.Eventually("the job fills the cluster", func() bool { return len(stack.Must(job.Launches())(t)) == 7 })
		time.Sleep(6 * time.Second) // An agent lists its containers every 5 s.
		urgent := s.SubmitJob(hadoop.Job{Queue: hadoop.ETL, Containers: 1})
		s.Eventually("the other queue's job runs", func() bool { return len(stack.Must(urgent.Launches())(t)) == 1 })

		var preempted []string
		s.Eventually("the job's record has what its master was told", func() bool {
			var recorded []string
			for _, c := range s.appVictims(job.ID) {
				recorded = append(recorded, c.Victim.Container)
			}
			preempted = nil
			for _, exit := range stack.Must(job.Exits())(t) {
				if exit.Status == hadoop.ExitPreempted {
					preempted = append(preempted, exit.Container)
				}
			}
			slices.Sort(recorded)
			slices.Sort(preempted)
			return len(preempted) > 0 && slices.Equal(recorded, preempted)
		})
		s.Eventually("the nodes' histories and the report have them", func() bool {
			report := stack.Decode[struct{ Total struct{ Evictions int } }](t, s.Headroom("fleet", "report", "--json"))
			return int(first.status().Counters.Evictions+second.status().Counters.Evictions) == len(preempted) && report.Total.Evictions == len(preempted)
		})
		if got := slices.Concat(first.audited(audit.Agent, eventwire.ActionEvict, eventwire.Done), second.audited(audit.Agent, eventwire.ActionEvict, eventwire.Done)); len(got) != len(preempted) {
			t.Errorf("YARN preempted %v, and the audit logs have %+v", preempted, got)
		}
		if history := s.Headroom("node", "history", second.Host); !strings.Contains(history, "by YARN's scheduler") {
			t.Errorf("the history is:\n%s", history)
		}
	})
	s.replayAll("floor")
}
