package e2e

import (
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
)

// TestSignalBudgetSpansNodes uses up a job's budget on one node, and then presses another.
// Each victim is the oldest of its node, so to preempt it would go under the floor.
func TestSignalBudgetSpansNodes(t *testing.T) {
	t.Parallel()
	s, _ := pressureFixture(t, tuning{memory: fixedSize, limits: "signal_budget: 1"}, "")
	job := s.await(s.start(hadoop.Job{Containers: 10}), 9)
	other := fixture{Stack: s.AddNode("dn-18"), baseline: s.baseline}
	other.Agent.Start()
	here, there := job.each[0], other.await(job, 1).each[0]

	s.press(here, short)
	s.awaitEviction(here.id, eventwire.StageContainers, eventwire.BySignal)
	s.awaitExit(job, here, exitTerminated)

	other.press(there, short)
	if r := s.awaitRecord(audit.Worker, there.id, eventwire.Refused); r.Host != other.Host || !strings.Contains(r.Error, "signal_budget") {
		t.Errorf("got %+v", r)
	}
	other.expectQuiet(there)
	s.awaitAppVictims(job.ID, here.id)

	// ExtremeKill needs no permission from the application's budget.
	other.press(there, extreme)
	other.awaitEviction(there.id, eventwire.StageExtremeKill, eventwire.BySignal)
	s.awaitExit(job, there, exitKilled)
	s.Eventually("the job's record has both nodes", func() bool {
		both := s.appVictims(job.ID)
		return len(both) == 2 && both[0].Host == s.Host && both[1].Host == other.Host
	})
	s.replayAll("budget")
}
