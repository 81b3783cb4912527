package e2e

import (
	"testing"

	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// longGrace gives a test the longest grace in which to act, and lets one job supply every victim.
var longGrace = tuning{limits: "grace: 20s, signal_budget: 10"}

// stubborn hogs free next to nothing on SIGTERM, so only SIGKILL ends them within a test.
var stubborn = []string{"-linger", "30m"}

// TestCrashesDuringAnEviction kills each process that an eviction runs through.
func TestCrashesDuringAnEviction(t *testing.T) {
	t.Parallel()
	s, _ := pressureFixture(t, longGrace, "")
	batch := s.run(hadoop.Job{Containers: 5}, stubborn...)
	vip, spare := s.runProtected(), batch.each[4]
	var victims []string
	evict := func(victim hog, method eventwire.Method) {
		s.press(victim, short)
		s.awaitEviction(victim.id, eventwire.StageContainers, method)
		victims = append(victims, victim.id)
	}
	expectOnce := func(victim hog) {
		s.awaitExit(batch, victim, exitKilled)
		s.expectVictims(victims...)
		s.awaitAppVictims(batch.ID, victims...)
		if !s.running(spare.id) || !s.running(vip.id) {
			s.TB.Fatalf("others have ended too: %v", stack.Must(batch.Exits())(s.TB))
		}
	}

	s.Step(t, "a victim that frees its memory slowly causes one kill", func(*testing.T) {
		evict(batch.each[0], eventwire.BySignal)
		expectOnce(batch.each[0])
	})

	for i, c := range []struct {
		name   string
		daemon *stack.Daemon
	}{{"the agent", s.Agent}, {"the worker", s.Worker}} {
		s.Step(t, "kill -9 of "+c.name, func(*testing.T) {
			victim := batch.each[1+i]
			evict(victim, eventwire.BySignal)
			c.daemon.Kill()
			c.daemon.Start()
			expectOnce(victim)
		})
	}

	s.Step(t, "without the ResourceManager, victims are signalled directly", func(t *testing.T) {
		victim := batch.each[3]
		s.Eventually("the node is open", s.open)
		s.YARN.ResourceManager.Kill()
		evict(victim, eventwire.ByDirect)
		s.Eventually("the victim has ended", func() bool { return !s.running(victim.id) })
		stack.Check(t, s.YARN.ResourceManager.Start(t.Context()))
		expectOnce(victim)
		s.expectKernelKills(0)
	})
	s.replayAll("interrupted")
}
