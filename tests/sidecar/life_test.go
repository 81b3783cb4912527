package sidecar

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/stack"
	"github.com/headroom-scheduler/headroom/workflows"
)

func usable(limit wire.MiB) wire.MiB { return wire.MiB(0.95 * float64(limit)) }

func TestTheLifeOfAPod(t *testing.T) {
	t.Parallel()
	s := newFixture(t)
	s.schedule("nm-0a1b")
	appetite := filepath.Join(s.Dir, "appetite")
	var job *hadoop.Application
	// The job's master releases what it is granted beyond its need.
	ended := func() []hadoop.Exit {
		return slices.DeleteFunc(stack.Must(job.Exits())(s.TB), func(e hadoop.Exit) bool { return e.Status == hadoop.ExitAborted })
	}
	expectNoKills := func() {
		s.TB.Helper()
		if exits, kills := ended(), stack.Must(s.Cgroup.OOMKills())(s.TB); len(exits) > 0 || kills > 0 {
			s.TB.Fatalf("containers have ended: %v; the kernel killed %d", exits, kills)
		}
	}

	s.Step(t, "the socket takes limits before the NodeManager runs, and keeps the last good ones", func(t *testing.T) {
		s.must("limits", "--memory", "4GiB", "--wait", stack.Timeout.String())
		expectEnding(t, s.curl(4242, "PUT", "/v1/limits", `{"memory_mb": 3072}`), "200")
		expectEnding(t, s.curl(4243, "PUT", "/v1/limits", `{"memory_mb": 1024}`), "add it to sidecar.uids\"}\n403")
		expectEnding(t, s.curl(0, "PUT", "/v1/limits", `{"memory_mb": 2}`), "check its unit\"}\n400")
		expectEnding(t, s.curl(0, "PUT", "/v1/limits", strings.Repeat(" ", 5000)+`{"memory_mb": 1024}`), "413")
		if got := s.must("status"); got.Limits.Memory != 3072 || got.NodeManager {
			t.Errorf("the status is %+v", got)
		}
	})

	s.Step(t, "the node is the NodeManager's cgroup, and grows", func(t *testing.T) {
		s.nodeManager = s.run(s.t, s.nodeManagerSpec)
		s.Eventually("it has registered", func() bool { return s.capacity() > 0 })
		job = s.Submit(8, wire.Size{Memory: 256, VCores: 1}, "-memory", "40", "-control", appetite)
		s.Eventually("YARN, its NodeManager and the socket agree on more than the baseline", func() bool {
			node, own := s.inYARN()
			return node.Containers >= 9 && node.Capacity == own && own == s.must("status").Capacity
		})
		// Not the sidecar's 512 MiB, nor the machine's, nor the 3 GiB that were only stated.
		if got := s.must("status"); got.Physical.Memory != usable(limit) || got.Baseline != baseline || got.Capacity.Memory <= baseline.Memory {
			t.Errorf("the status is %+v", got)
		}
	})

	s.Step(t, "a restart of the sidecar is not the pod's end", func(t *testing.T) {
		epoch := stack.Must(s.Control.Status(t.Context(), s.node))(t).Epoch
		stack.Check(t, s.agent.stop(t))
		if got := s.capacity(); got != baseline.Memory {
			t.Errorf("the stopped sidecar left the node at %v", got)
		}
		s.startAgent()
		s.Eventually("the node has grown again", func() bool { return s.capacity() > baseline.Memory })
		if got := stack.Must(s.Control.Status(t.Context(), s.node))(t); got.Epoch != epoch || len(got.Taints) > 0 || s.must("status").Limits.Memory != 3072 {
			t.Errorf("the node is %+v", got)
		}
		expectNoKills()
	})

	s.Step(t, "a lowered limit needs no control plane, and kills nothing that fits", func(t *testing.T) {
		s.Worker.Kill()
		stack.Check(t, s.Cgroup.SetLimit(1536))
		s.Eventually("the node is no larger than its container", func() bool { return s.capacity() == usable(1536) })
		expectNoKills()
		stack.Check(t, s.Cgroup.SetLimit(limit))
		s.Worker.Start()
		s.Eventually("the node has grown again", func() bool { return s.capacity() > baseline.Memory })
	})

	s.Step(t, "a stated limit under the usage evicts", func(t *testing.T) {
		stack.Check(t, os.WriteFile(appetite, []byte("100"), 0o644))
		var used wire.MiB
		s.Eventually("the containers have grown", func() bool {
			samples := stack.Decode[struct {
				Samples []struct {
					Used wire.MiB `json:"used_mb"`
				}
			}](t, s.Headroom("node", "show", s.node.Host, "--json")).Samples
			if len(samples) > 0 {
				used = samples[len(samples)-1].Used
			}
			return used > 8*100+100
		})
		s.must("limits", "--memory", fmt.Sprint(int(used), "MiB"))
		s.Eventually("a container is evicted", func() bool {
			history := stack.Must(s.Control.History(t.Context(), s.node))(t)
			return len(ended()) > 0 && slices.ContainsFunc(history, eventwire.Event.ConcernsApp)
		})
		if kills := stack.Must(s.Cgroup.OOMKills())(t); kills > 0 || stack.Must(job.Status(t.Context()))(t).Ended() {
			t.Errorf("the kernel killed %d, or the job has ended", kills)
		}
		s.must("limits", "--memory", "2GiB")
		s.Headroom("node", "untaint", s.node.Host)
	})

	s.Step(t, "an ending pod drains, and leaves nothing behind", func(t *testing.T) {
		s.Eventually("the node is open again", func() bool { return s.capacity() >= baseline.Memory })
		if o := s.call("drain", "--wait", "1s"); o.Status != 1 || !strings.Contains(o.Stderr, "goes on draining") || s.capacity() != 256 {
			t.Errorf("the node has %v after %+v", s.capacity(), o)
		}
		s.Eventually("the workflow knows", func() bool {
			return slices.ContainsFunc(stack.Must(s.Control.Status(t.Context(), s.node))(t).Taints, func(t capacitywire.Taint) bool { return t.Key == capacitywire.NeedToStopTaint })
		})
		stack.Check(t, s.YARN.ResourceManager.Client().KillApplication(t.Context(), job.ID, "done"))
		expectEnding(t, s.curl(0, "POST", "/v1/drain?wait=2m", ""), `"containers":0,"draining":true}`+"\n200")

		if len(s.keys()) == 0 {
			t.Error("a running pod has no keys")
		}
		_ = s.nodeManager.stop(t) // a JVM exits with 143
		stack.Check(t, s.agent.stop(t))
		if keys := s.keys(); len(keys) > 0 {
			t.Errorf("the pod has left %v", keys)
		}
		s.Eventually("its workflow has ended", func() bool { return !s.hasWorkflow() }) // a probe may still be waiting
		if !s.agentRetired() {
			t.Error("the agent has left its workflow for the sweep to retire")
		}
		s.Eventually("its totals are still in the fleet's", func() bool {
			rows := stack.Must(s.Control.Totals(t.Context(), nil, time.Now()))(t)
			return len(rows) > 0 && rows[0].Evictions > 0
		})
		s.replay("ended")
	})
}

func TestAPodThatVanishesIsForgotten(t *testing.T) {
	t.Parallel()
	s := newFixture(t)
	s.schedule("nm-2c3d")
	started := func() bool {
		return s.capacity() > 0 && s.must("status").NodeManager && s.hasWorkflow() && len(s.keys()) == 2
	}

	s.Step(t, "the sidecar follows its NodeManager into a new container, where a drain no longer holds", func(t *testing.T) {
		s.nodeManager = s.run(s.t, s.nodeManagerSpec)
		s.Eventually("the pod runs", started)
		s.must("drain", "--wait", "1m")
		s.Eventually("it is closed", func() bool { return s.capacity() == 256 })
		_ = s.nodeManager.stop(t) // a JVM exits with 143
		s.Eventually("the sidecar has noticed", func() bool { return !s.must("status").NodeManager })

		s.nodeManager = s.run(s.t, s.nodeManagerSpec)
		s.Eventually("the node is open", func() bool {
			status, err := s.Control.Status(t.Context(), s.node)
			node, _ := s.inYARN()
			return err == nil && status.YARN.NodeID == node.ID && len(status.Taints) == 0 && node.Capacity == baseline && started()
		})
	})

	s.Step(t, "a worker retires a pod that had no time to say so", func(*testing.T) {
		s.pause.Kill()
		s.Eventually("nothing is left of it", func() bool { return !s.hasWorkflow() && len(s.keys()) == 0 })
		s.replay("vanished")
	})
}

// agentRetired reports whether the node's workflow was asked to retire.
func (s *fixture) agentRetired() bool {
	for _, history := range s.Histories(s.node.WorkflowID()) {
		for _, event := range history.Events {
			if event.GetWorkflowExecutionUpdateAcceptedEventAttributes().GetAcceptedRequest().GetInput().GetName() == string(nodewire.UpdateRetire) {
				return true
			}
		}
	}
	return false
}

// replay replays the node's histories and, with -record, saves them.
func (s *fixture) replay(name string) {
	s.TB.Helper()
	for i, history := range s.Histories(s.node.WorkflowID()) {
		stack.Check(s.TB, stack.Replay(history, workflows.Register))
		if *record != "" {
			dir := filepath.Join("..", "replay", "testdata", *record)
			stack.Check(s.TB, os.MkdirAll(dir, 0o755))
			stack.SaveHistory(s.TB, filepath.Join(dir, fmt.Sprintf("%s-node-%d.json.gz", name, i+1)), history)
		}
	}
}
