package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// TestLifeOfANode follows one node from shadow mode to its decommission, under the dominant calculator.
func TestLifeOfANode(t *testing.T) {
	t.Parallel()
	s := newFixture(t, wire.Size{Memory: 1280, VCores: 4}, true, policywire.Shadow)
	traces := newCollector(t)
	s.Agent.Env, s.Worker.Env = traces.overHTTP(), traces.overGRPC()
	s.Worker.Start()
	s.Agent.Start()
	dial := filepath.Join(s.Dir, "hog-size")
	job := s.Submit(20, request, "-memory", "20", "-control", dial)
	const maxContainers = 8 // twice the physical vcores
	turnDial := func(mib wire.MiB) { stack.Check(s.TB, os.WriteFile(dial, fmt.Append(nil, int64(mib)), 0o644)) }

	s.Step(t, "shadow mode decides and changes nothing", func(*testing.T) {
		s.Eventually("the agent is ready", s.Agent.Ready)
		s.Eventually("a resize is recorded", func() bool {
			return s.happened(func(e eventwire.Event) bool {
				return e.Action == eventwire.ActionResize && e.Result == eventwire.Shadowed
			})
		})
		s.Throughout(4*time.Second, "the node is at its baseline", s.atBaseline)
	})

	s.Step(t, "the fleet's policy grows memory and allocated vcores", func(t *testing.T) {
		file := filepath.Join(s.Dir, "policy.yaml")
		stack.Check(t, os.WriteFile(file, []byte(quick(policywire.Active)), 0o644))
		s.Headroom("fleet", "apply", file, "--reason", "leave shadow mode")
		s.Eventually("YARN runs twice the configured vcores", func() bool { return s.InYARN().Allocated.VCores == maxContainers })
		if !s.overcommitted() {
			t.Errorf("YARN has %+v", s.InYARN())
		}
	})

	s.Step(t, "snapshot and explain see the real containers", func(t *testing.T) {
		var text string
		var snapshot policy.Snapshot
		s.Eventually("every container holds its memory", func() bool {
			text = s.Headroom("snapshot")
			snapshot = stack.Decode[policy.Snapshot](t, text)
			return len(snapshot.Containers) == maxContainers &&
				!slices.ContainsFunc(snapshot.Containers, func(c policy.Container) bool { return c.Usage.Memory == nil || *c.Usage.Memory < 20 })
		})
		masters := slices.DeleteFunc(slices.Clone(snapshot.Containers), func(c policy.Container) bool { return !c.Master })
		if snapshot.Baseline != s.baseline || snapshot.Physical != physical || !snapshot.CountsVCores || len(masters) != 1 || masters[0].App != job.ID {
			t.Errorf("got %s", text)
		}
		if o := stack.Run(t, s.Env(), text, stack.Binary(t, "headroom"), "explain", "-"); o.Status != 0 || !strings.Contains(o.Stdout, "of the node") {
			t.Errorf("explain: %+v", o)
		}
	})

	s.Step(t, "real memory use brings a dropoff that kills nothing", func(t *testing.T) {
		used := *stack.Decode[policy.Snapshot](t, s.Headroom("snapshot")).NodeUsage.Memory
		turnDial(20 + (physical.Memory*90/100-used)/(maxContainers-1))
		s.Eventually("the node is smaller than what it runs", func() bool { n := s.InYARN(); return n.Capacity.Memory < n.Allocated.Memory })
		s.Throughout(4*time.Second, "all containers run", func() bool { return s.InYARN().Containers == maxContainers })
		if !slices.ContainsFunc(s.Audit(audit.Agent), func(r audit.Record) bool {
			return r.Result == eventwire.Done && r.To.Memory < r.From.Memory && r.Decision.Memory == capacitywire.Dropoff && *r.Inputs.NodeUsage.Memory > physical.Memory*85/100
		}) {
			t.Error("no audit record has the dropoff")
		}
		turnDial(20)
		s.Eventually("the node has room again", func() bool { n := s.InYARN(); return n.Capacity.Memory > n.Allocated.Memory })
		s.expectNoKills(job)
	})

	s.Step(t, "each decision is one trace", func(t *testing.T) { traces.expectDecisions(t, s) })

	s.Step(t, "metrics, Redis and the commands agree with YARN", func(t *testing.T) {
		s.Headroom("node", "pause", host, "--reason", "hold \x1b[31mstill")
		capacity := s.InYARN().Capacity
		want := fmt.Sprintf(`headroom_node_memory_bytes{kind="capacity"} %g`, float64(capacity.Memory.Bytes()))
		if _, metrics := s.Agent.Get("/metrics"); !strings.Contains(metrics, want) || !strings.Contains(metrics, `headroom_decisions_total{action="resize",result="done"}`) {
			t.Errorf("the agent's metrics lack %s:\n%s", want, metrics)
		}
		s.Eventually("the list has it", func() bool {
			rows := stack.Decode[[]struct {
				Host, State string
				Capacity    wire.Size
			}](t, s.Headroom("node", "list", "--json"))
			return len(rows) == 1 && rows[0].Host == host && rows[0].State == "paused" && rows[0].Capacity == capacity
		})
		if shown := s.Headroom("node", "show", host); !strings.Contains(shown, `hold \x1b[31mstill`) || !strings.Contains(shown, "memory used") {
			t.Errorf("show printed:\n%s", shown)
		}
		if o := stack.Run(t, s.Env(), "", stack.Binary(t, "headroom"), "node", "pause", "dn-99"); o.Status != 1 || !strings.Contains(o.Stderr, "has no node dn-99") {
			t.Errorf("an unknown node gave %+v", o)
		}
	})

	s.Step(t, "renewal writes no history", func(*testing.T) {
		length := func() int {
			runs := s.Histories(stack.Node.WorkflowID())
			return 1000*len(runs) + len(runs[len(runs)-1].Events)
		}
		renewed := func() string {
			_, metrics := s.Agent.Get("/metrics")
			return regexp.MustCompile(`(?m)^headroom_lease_renewed_timestamp_seconds .+`).FindString(metrics)
		}
		s.Eventually("a renewal passes without an event", func() bool {
			events, last := length(), renewed()
			s.Eventually("the lease is renewed", func() bool { return renewed() != last })
			return length() == events
		})
	})

	s.Step(t, "a restore holds until resume", func(*testing.T) {
		s.Headroom("node", "resume", host)
		s.Headroom("node", "restore", host)
		s.Throughout(8*time.Second, "the node is at its baseline", s.atBaseline)
		s.Headroom("node", "resume", host)
		s.Eventually("the node has grown again", s.overcommitted)
	})

	s.Step(t, "the emergency stop can write to YARN itself, and the report has YARN's demand", func(t *testing.T) {
		if s.Headroom("node", "restore", "--all", "--direct"); !s.atBaseline() {
			t.Errorf("YARN has %+v", s.InYARN())
		}
		s.Eventually("the agent has heard", func() bool { return s.status().Last.Inputs.Stopped })
		if pending := stack.Must(s.YARN.ResourceManager.Client().Load(t.Context()))(t).Pending; pending.Memory < 10*request.Memory || pending.VCores < 10 {
			t.Errorf("%v are pending", pending)
		}
		s.Headroom("node", "resume", "--all")
		s.Eventually("the node has grown again", func() bool { return s.overcommitted() && s.status().Pause == nil })
	})

	s.Step(t, "the temporal CLI does what the docs say", func(t *testing.T) { runDocumentedCommands(t, s) })

	s.Step(t, "someone else's size pauses the node", func(t *testing.T) {
		s.Eventually("the node has settled", func() bool { return s.InYARN().Capacity.VCores == maxContainers && s.InYARN().Capacity.Memory > 2300 })
		theirs := wire.Size{Memory: 1024, VCores: 3}
		stack.Must(s.YARN.ResourceManager.Client().Resize(t.Context(), s.YARN.NodeManager.ID(), theirs))(t)
		s.Eventually("it is noticed", s.noticed(capacitywire.ForeignResize))
		s.Throughout(5*time.Second, "their size stands", func() bool { return s.InYARN().Capacity == theirs })
		s.Headroom("node", "resume", host)
		s.Eventually("the node has grown again", s.overcommitted)
	})

	s.Step(t, "SIGHUP keeps the old config for a bad file, and takes a good one", func(t *testing.T) {
		s.Configure("bounds: {cap: {memory: 1536MiB}}\nbuonds: {}\n")
		stack.Check(t, s.Agent.Signal(syscall.SIGHUP))
		s.Eventually("the file is refused", func() bool { return strings.Contains(s.Agent.Log(), "headroom.yaml:8: buonds: unknown key") })
		s.Eventually("the node is past the refused cap", func() bool { return s.InYARN().Capacity.Memory > 1536 })

		s.Configure("bounds: {cap: {memory: 1536MiB}}\n")
		stack.Check(t, s.Agent.Signal(syscall.SIGHUP))
		s.Eventually("local bounds clamp the fleet's policy", func() bool { return s.InYARN().Capacity.Memory == 1536 })
	})

	s.Step(t, "a stopped agent gives back, and that is no drain", func(t *testing.T) {
		stack.Check(t, s.Agent.Stop())
		stack.Check(t, s.Agent.Wait())
		if status := s.status(); !s.atBaseline() || status.Leased || status.Intended != s.baseline {
			t.Errorf("YARN has %+v, and the workflow %+v", s.InYARN(), status)
		}
		s.Throughout(3*time.Second, "all containers run", func() bool { return s.InYARN().Containers == maxContainers })
		s.expectNoKills(job)
	})

	s.Step(t, "continuing as new has lost nothing", func(t *testing.T) {
		resizes := slices.DeleteFunc(s.Audit(audit.Agent), func(r audit.Record) bool { return r.Action != eventwire.ActionResize || r.Result != eventwire.Done })
		status := s.status()
		if runs := s.replayAll("life"); runs < 3 || status.Counters.Resizes != int64(len(resizes)) || status.PolicyRevision != 1 {
			t.Errorf("after %d runs and %d resizes, the workflow has %+v", runs, len(resizes), status)
		}
	})

	s.Step(t, "a decommissioning node is left alone", func(t *testing.T) {
		s.Agent.Start()
		s.Eventually("the node is at its cap", func() bool { return s.InYARN().Capacity == wire.Size{Memory: 1536, VCores: maxContainers} })
		stack.Check(t, s.YARN.NodeManager.Decommission(t.Context()))
		s.Eventually("the workflow knows", func() bool { return s.status().Last.Inputs.State == string(yarn.Decommissioning) })
		records := len(s.Audit(audit.Agent))
		stack.Check(t, s.Agent.Stop())
		for _, r := range s.Audit(audit.Agent)[records:] {
			if r.Action != eventwire.ActionKeep {
				t.Errorf("the agent did %+v", r.Event)
			}
		}
		s.Throughout(3*time.Second, "all containers run", func() bool { return s.InYARN().Containers == maxContainers })
	})
}
