package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// TestWhatAnAgentSees has YARN hide containers, and name a queue as its user did.
func TestWhatAnAgentSees(t *testing.T) {
	t.Parallel()
	s := newFixture(t, wire.Size{Memory: 768, VCores: 8}, false, policywire.Active)
	s.Worker.Start()
	s.SubmitJob(hadoop.Job{Containers: 4, Request: request, Queue: "etl"}, "-memory", "20")
	s.Eventually("the node is full", func() bool { return len(s.snapshot().Containers) == 3 })
	doctorSays := func(t *testing.T, status int, phrase string) {
		t.Helper()
		if o := stack.Run(t, s.Env(), "", stack.Binary(t, "headroom"), "doctor"); o.Status != status || !strings.Contains(o.Stdout, phrase) {
			t.Errorf("want status %d and %q from the doctor; got %+v", status, phrase, o)
		}
	}

	s.Step(t, "a node whose containers are hidden is not idle", func(t *testing.T) {
		s.Configure(quick(policywire.Active) + "yarn: {user: stranger}\n")
		s.Agent.Start()
		s.Eventually("the agent says why it is not ready", func() bool {
			_, readiness := s.Agent.Get("/readyz")
			return strings.Contains(readiness, "filter-entity-list-by-user")
		})
		s.Throughout(8*time.Second, "the node is at its baseline", s.atBaseline)
		if seen := s.snapshot(); seen.YARNUsage.Memory != nil || len(seen.Containers) != 3 {
			t.Errorf("the snapshot is %+v", seen)
		}
		doctorSays(t, 1, "in the NodeManager's yarn.admin.acl")
		stack.Check(t, s.Agent.Stop())
		stack.Check(t, s.Agent.Wait())
	})

	s.Step(t, "an admin sees each container in its queue, and a pattern without a queue is named", func(t *testing.T) {
		s.Configure(strings.Replace(quick(policywire.Active), "eviction: {", "eviction: {protect: {queues: [root.prod, root.etl]}, ", 1))
		s.Agent.Start()
		s.Eventually("the node has grown", s.overcommitted)
		s.Eventually("the agent has named the pattern", func() bool { return strings.Contains(s.Agent.Log(), "cannot protect queue root.etl") })
		if strings.Contains(s.Agent.Log(), "protect queue root.prod") {
			t.Errorf("the agent doubts a good pattern:\n%s", s.Agent.Log())
		}
		doctorSays(t, 0, `protect.queues has ["root.etl"]`)
		if seen := s.snapshot().Containers; len(seen) < 3 || slices.ContainsFunc(seen, func(c policy.Container) bool { return c.Queue != hadoop.ETL }) {
			t.Errorf("the containers are %+v", seen)
		}
	})
}
