package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

func TestTakingHeadroomOffANode(t *testing.T) {
	t.Parallel()
	s := newFixture(t, wire.Size{Memory: 768, VCores: 8}, false, policywire.Active)
	s.Worker.Start()
	s.Agent.Start()
	job := s.Submit(3, request, "-memory", "20")
	s.Eventually("the node is overcommitted", s.overcommitted)
	expectFailure := func(t *testing.T, says string, args ...string) {
		t.Helper()
		if o := stack.Run(t, s.Env(), "", stack.Binary(t, "headroom"), args...); o.Status != 1 || !strings.Contains(o.Stderr, says) {
			t.Fatalf("%v: %+v", args, o)
		}
	}

	s.Step(t, "a node has one agent", func(t *testing.T) {
		config, twin := stack.Must(os.ReadFile(s.ConfigFile()))(t), filepath.Join(t.TempDir(), "twin.yaml")
		stack.Check(t, os.WriteFile(twin, []byte(strings.Replace(string(config), s.StateDir(), t.TempDir(), 1)), 0o644))
		expectFailure(t, "another agent runs this node", "agent", "--config", twin)
	})

	s.Step(t, "a node that runs more than its baseline needs its agent back", func(t *testing.T) {
		stack.Check(t, s.Agent.Stop())
		expectFailure(t, "start the agent", "agent", "retire")
		s.Agent.Start()
	})

	s.Step(t, "the agent stays while more than the baseline runs", func(t *testing.T) {
		expectFailure(t, "its agent is running", "node", "retire", host)
		expectFailure(t, "still needed", "agent", "retire", "--timeout", "5s")
		s.Eventually("the node is given back", s.givenBack)
		if s.expectNoKills(job); !s.Agent.Healthy() {
			t.Error("the agent has gone")
		}
	})

	s.Step(t, "then it goes, and so does the workflow", func(t *testing.T) {
		stack.Check(t, s.YARN.ResourceManager.Client().KillApplication(t.Context(), job.ID, "done"))
		for range 2 {
			s.Headroom("agent", "retire", "--timeout", stack.Timeout.String())
		}
		stack.Check(t, s.Agent.Wait())
		expectFailure(t, "has no node", "node", "show", host)
		s.replayAll("retire")
	})
}
