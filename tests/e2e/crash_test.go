package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/cache"
	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// overcommittedFixture is an active node at its cap, with workers on their default settings.
func overcommittedFixture(t *testing.T) (fixture, *hadoop.Application) {
	t.Helper()
	s := newFixture(t, wire.Size{Memory: 1280, VCores: 32}, false, policywire.Active)
	s.Worker.Start()
	s.Agent.Start()
	job := s.Submit(20, request, "-memory", "20")
	s.Eventually("the node is full at its cap", func() bool { return s.InYARN().Allocated.Memory == physical.Memory*3/2 })
	return s, job
}

func (s fixture) atCap() bool { return s.InYARN().Capacity.Memory == physical.Memory*3/2 }

func (s fixture) livenessRenewed() time.Time {
	s.TB.Helper()
	redis := stack.Must(cache.Open(config.Redis{URL: s.Redis.URL}))(s.TB)
	defer redis.Close()
	return stack.Must(redis.Views(s.TB.Context(), []wire.Node{stack.Node}))(s.TB)[stack.Node].Time
}

func (s fixture) lastRestore(actor audit.Actor) audit.Record {
	s.TB.Helper()
	var last audit.Record
	s.Eventually("the restore is audited", func() bool {
		for _, r := range s.Audit(actor) {
			if r.Action == eventwire.ActionRestore && r.Result == eventwire.Done {
				last = r
			}
		}
		return time.Since(last.Time) < time.Minute
	})
	return last
}

// TestCrashesOnTheNode kills each process that a node's own recovery depends on.
func TestCrashesOnTheNode(t *testing.T) {
	t.Parallel()
	s, job := overcommittedFixture(t)

	s.Step(t, "kill -9 of the agent", func(t *testing.T) {
		s.Agent.Kill()
		// stack.Timeout is the two minutes that the defaults promise.
		t.Logf("given back after %v", s.Eventually("the control plane has restored the node", s.givenBack))
		if r := s.lastRestore(audit.Worker); !strings.Contains(r.Reason, "probe") || r.TraceID == "" || r.To != s.InYARN().Capacity || r.Inputs.Baseline != s.baseline || r.Decision.Rule != "lease" {
			t.Errorf("the worker recorded %+v", r)
		}
		s.Eventually("the node is listed as silent", func() bool { return strings.Contains(s.Headroom("node", "list"), "silent") })
		s.Agent.Start()
		s.Eventually("the node has grown again", s.atCap)
	})

	s.Step(t, "kill -9 of the agent, whose checkpoint is then corrupt", func(t *testing.T) {
		s.Agent.Kill()
		stack.Check(t, os.WriteFile(filepath.Join(s.StateDir(), "checkpoint.json"), []byte("\x00\x00"), 0o644))
		restarted := time.Now()
		s.Agent.Start()
		s.Eventually("the agent has reported", func() bool { return s.status().ReportedAt.After(restarted) })
		if status := s.status(); status.Last.Inputs.Baseline != s.baseline || !status.Leased || status.Pause != nil || !strings.Contains(s.Agent.Log(), "checkpoint set aside") {
			t.Errorf("the workflow has %+v", status)
		}
	})

	s.Step(t, "kill -9 of the ResourceManager", func(t *testing.T) {
		s.YARN.ResourceManager.Kill()
		stack.Check(t, s.YARN.ResourceManager.Start(t.Context()))
		s.Eventually("the node is back at its size", s.atCap)
		s.Eventually("it is noticed", s.noticed(capacitywire.ResourceManagerRestart))
		s.Headroom("node", "restore", host)
		if !s.givenBack() {
			t.Errorf("the new ResourceManager has %+v", s.InYARN())
		}
		s.Headroom("node", "resume", host)
		s.Eventually("the node has grown again", s.atCap)
		s.expectNoKills(job)
	})

	s.Step(t, "kill -9 of the NodeManager", func(t *testing.T) {
		id := s.NodeManager.ID()
		s.YARN.NodeManager.Kill()
		stack.Check(t, s.YARN.NodeManager.Start(t.Context()))
		s.Eventually("it is noticed", s.noticed(capacitywire.NodeManagerRestart))
		s.Eventually("the node has grown again", s.atCap)
		if status := s.status(); status.YARN.NodeID != id || status.Pause != nil || status.Last.Inputs.Baseline != s.baseline {
			t.Errorf("the node's id was %s, and the workflow has %+v", id, status)
		}
		s.expectNoKills(job)
	})
	s.replayAll("node-crashes")
}

// TestCrashesOfTheControlPlane kills the rest, alone and together.
func TestCrashesOfTheControlPlane(t *testing.T) {
	t.Parallel()
	s, job := overcommittedFixture(t)

	for _, c := range []struct {
		name   string
		daemon *stack.Daemon
	}{{"the worker", s.Worker}, {"Temporal", s.Temporal}} {
		s.Step(t, "kill -9 of "+c.name, func(t *testing.T) {
			before := s.status()
			c.daemon.Kill()
			s.Eventually("the agent has given back", s.givenBack)
			if r := s.lastRestore(audit.Agent); !strings.Contains(r.Reason, "lease") || s.Agent.Ready() || !s.Agent.Healthy() {
				t.Errorf("the agent recorded %+v; ready %v, healthy %v", r.Event, s.Agent.Ready(), s.Agent.Healthy())
			}
			// If the agent had failed to give back, only its missing liveness key would make a worker restore the node.
			renewed := s.livenessRenewed()
			s.Throughout(6*time.Second, "an agent without a lease does not renew its liveness key", func() bool { return !s.livenessRenewed().After(renewed) })
			c.daemon.Start()
			s.Eventually("the node has grown again", s.atCap)
			if after := s.status(); after.Epoch != before.Epoch || after.Counters.Restores <= before.Counters.Restores || after.Pause != nil {
				t.Errorf("the workflow had %+v, and has %+v", before, after)
			}
		})
	}

	s.Step(t, "kill -9 of Redis", func(t *testing.T) {
		probes := func() (n int) {
			for _, run := range s.Histories(stack.Node.WorkflowID()) {
				for _, event := range run.Events {
					if event.GetWorkflowExecutionUpdateAcceptedEventAttributes().GetAcceptedRequest().GetInput().GetName() == string(nodewire.UpdateProbe) {
						n++
					}
				}
			}
			return n
		}
		before, restores := probes(), s.status().Counters.Restores
		s.Redis.Kill()
		s.Eventually("the agent is probed", func() bool { return probes() > before })
		s.Throughout(18*time.Second, "the live agent's node keeps its size", s.atCap)
		if s.status().Counters.Restores != restores || !s.Agent.Ready() || !strings.Contains(s.Headroom("node", "list"), "active") {
			t.Errorf("without Redis, the workflow has %+v", s.status())
		}

		s.Agent.Kill()
		t.Logf("without Redis, given back after %v", s.Eventually("the control plane has restored the node", s.givenBack))
		s.StartRedis()
		s.Agent.Start()
		s.Eventually("the node has grown again", s.atCap)
		s.Eventually("Redis has samples again", func() bool { return strings.Contains(s.Headroom("node", "show", host), "memory used") })
	})

	s.Step(t, "restore needs neither agent nor control plane, and holds", func(t *testing.T) {
		s.Agent.Kill()
		s.Worker.Kill()
		s.Temporal.Kill()
		// No container ends, so the command cannot follow the node to its baseline.
		restore := stack.Run(t, s.Env(), "", stack.Binary(t, "headroom"), "node", "restore", host, "--json", "--timeout", "5s", "--wait", "1s", "--reason", "paged")
		result := stack.Decode[struct {
			Via       string
			Shrinking bool
			HeldBy    []string `json:"held_by"`
		}](t, restore.Stdout)
		if !s.givenBack() || restore.Status != 1 || !result.Shrinking || result.Via != "direct" || !slices.Equal(result.HeldBy, []string{"node"}) || !strings.HasPrefix(s.lastRestore(audit.Operator).Reason, "paged") {
			t.Fatalf("got %+v; YARN has %+v", result, s.InYARN())
		}
		s.Temporal.Start()
		s.Worker.Start()
		s.Agent.Start()
		s.Eventually("the hold has reached the workflow", func() bool { p := s.status().Pause; return p != nil && p.Reason == "paged" })
		s.Throughout(5*time.Second, "the node is given back", s.givenBack)
		s.Headroom("node", "resume", host)
		s.Eventually("the node has grown again", s.atCap)
	})

	s.Step(t, "so does a restore from another machine, which follows the node down", func(t *testing.T) {
		s.Agent.Kill()
		s.Worker.Kill()
		elsewhere := filepath.Join(t.TempDir(), "gateway.yaml")
		stack.Check(t, os.WriteFile(elsewhere, fmt.Appendf(nil, "state_dir: %q\ntemporal: {address: %q}\n", t.TempDir(), s.TemporalAddress()), 0o644))
		var draining sync.WaitGroup
		defer draining.Wait()
		draining.Go(func() {
			for !s.givenBack() && t.Context().Err() == nil && !t.Failed() {
				time.Sleep(time.Second)
			}
			if exits, err := job.Exits(); err != nil || slices.ContainsFunc(exits, func(e hadoop.Exit) bool { return e.Status != hadoop.ExitAborted }) {
				t.Errorf("containers have ended: %v (%v)", exits, err)
			}
			if err := job.Kill(t.Context()); err != nil {
				t.Error(err)
			}
		})
		s.Headroom("node", "restore", host, "--config", elsewhere, "--yarn-id", s.YARN.NodeManager.ID(), "--reason", "from afar")
		s.Worker.Start()
		s.Agent.Start()
		s.Eventually("the signal has reached the workflow", func() bool { p := s.status().Pause; return p != nil && p.Reason == "from afar" })
		s.Throughout(5*time.Second, "the node is at its baseline", s.atBaseline)
	})
	s.replayAll("control-crashes")
}
