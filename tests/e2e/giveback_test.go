package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// pair is two nodes of one cluster.
type pair [2]fixture

func (p pair) each(do func(fixture)) {
	for _, s := range p {
		s.TB = p[0].TB
		do(s)
	}
}

func (p pair) await(what string, holds func(yarn.Node) bool) {
	p[0].TB.Helper()
	p.each(func(s fixture) { s.Eventually(s.Host+" "+what, func() bool { return holds(s.InYARN()) }) })
}

// TestGivingBack has one queue borrow the whole cluster, under a preemption monitor that acts within
// two seconds. It would take a container for a deficit of 3 MiB.
func TestGivingBack(t *testing.T) {
	t.Parallel()
	const monitor = "yarn.resourcemanager.monitor.capacity.preemption."
	baseline, full := wire.Size{Memory: 1024, VCores: 8}, wire.MiB(1792)
	prereq.LongRun(t)
	s := fixture{baseline: baseline, Stack: stack.Start(t, stack.Options{
		YARN: hadoop.Options{
			Profile: hadoop.Production, NodeSize: baseline, MaxAllocation: wire.Size{Memory: 512, VCores: 1},
			Properties: map[string]string{monitor + "monitoring_interval": "250", monitor + "max_wait_before_kill": "1000", monitor + "total_preemption_per_round": "1"},
		},
		Physical: physical, Agent: "lease: 20s, window: 3s", Worker: "sweep_interval: 2s, probe_timeout: 3s",
		Config: quick(policywire.Active) + "bounds: {cap: {memory: " + strings.ReplaceAll(full.String(), " ", "") + "}}\n",
	})}
	nodes := pair{s, {s.AddNode("dn-18"), baseline}}
	startAgents := func() { nodes.each(func(s fixture) { s.Agent.Start() }) }
	s.Worker.Start()
	startAgents()

	for _, c := range []struct {
		name      string
		end, undo func()
	}{
		{"the emergency stop", func() { s.Headroom("node", "restore", "--all") }, func() { s.Headroom("node", "resume", "--all") }},
		{"a stopped agent", func() { nodes.each(func(s fixture) { stack.Check(s.TB, s.Agent.Stop()) }) }, startAgents},
		{"a killed agent", func() { nodes.each(func(s fixture) { s.Agent.Kill() }) }, startAgents},
		{"a lapsed lease", s.Worker.Kill, s.Worker.Start},
	} {
		s.Step(t, c.name+" ends no container", func(t *testing.T) {
			job := s.Submit(30, request, "-memory", "10")
			nodes.await("is overcommitted and full", func(n yarn.Node) bool { return n.Allocated.Memory == full })
			c.end()
			nodes.await("is just under what it runs", func(n yarn.Node) bool { return n.Capacity.Memory == full-1 })
			s.Throughout(5*time.Second, "no container has ended", func() bool { s.expectNoKills(job); return true })

			stack.Check(t, job.Kill(t.Context()))
			nodes.await("is at its baseline", func(n yarn.Node) bool { return n.Capacity == baseline && n.Containers == 0 })
			c.undo()
		})
	}

	s.Step(t, "a shrunk node returns when its agent stops or dies", func(t *testing.T) {
		nodes.each(func(s fixture) { s.Headroom("node", "taint", s.Host, string(capacitywire.HighDiskTaint)) })
		nodes.await("is closed", func(n yarn.Node) bool { return n.Capacity.Memory < baseline.Memory })
		stack.Check(t, nodes[0].Agent.Stop())
		nodes[1].Agent.Kill()
		nodes.await("is at its baseline", func(n yarn.Node) bool { return n.Capacity == baseline })
	})

	s.Step(t, "no deadline is left behind", func(t *testing.T) {
		log := string(stack.Must(os.ReadFile(s.YARN.ResourceManager.LogFile()))(t))
		timeouts := regexp.MustCompile(`Update resource on node: .* in (-?\d+) ms`).FindAllStringSubmatch(log, -1)
		if len(timeouts) == 0 {
			t.Error("the ResourceManager's log has no resize")
		}
		for _, resize := range timeouts {
			if resize[1] != "-1" {
				t.Errorf("a deadline was set: %s", resize[0])
			}
		}
		s.replayAll("giving-back")
	})
}
