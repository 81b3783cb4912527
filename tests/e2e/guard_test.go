package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// TestTheGuardAndThenTheKernelKill has the guard, and then the kernel, act where the stages cannot. The
// pressure is always from protected work, which is the largest and must survive.
func TestTheGuardAndThenTheKernelKill(t *testing.T) {
	t.Parallel()
	s, _ := pressureFixture(t, tuning{limits: longGrace.limits, taints: "hold: 1h"}, "")
	batch := s.run(hadoop.Job{Containers: 4}, stubborn...)
	vip := s.runProtected()
	slow, alone, cheap, spare := batch.each[0], batch.each[1], batch.each[2], batch.each[3]
	forgive := func() {
		s.Eventually("the node is tainted and closed", func() bool { return s.closed() && s.tainted(capacitywire.OOMTaint) })
		s.Headroom("node", "untaint", host)
		s.Eventually("the node is open", s.open)
	}

	s.Step(t, "guard and workflow take one victim between them", func(t *testing.T) {
		// The node is nearly there before the victim's grace begins, however slow the machine is.
		allow := s.forbidKills()
		s.hold(slow, s.press(slow, extreme))
		allow()
		s.awaitEviction(slow.id, eventwire.StageContainers, eventwire.BySignal)
		s.dial(vip, percent(critical-extreme))
		s.awaitExit(batch, slow, exitKilled)
		if hastened := s.audited(audit.Agent, eventwire.ActionHasten, eventwire.Done); len(hastened) != 1 || hastened[0].Victim.Container != slow.id {
			t.Errorf("the guard hastened %+v", hastened)
		}
		s.expectQuiet(alone, cheap, spare, vip)
		s.expectVictims(slow.id)
		s.hold(vip, idle)
		forgive()
	})

	s.Step(t, "the guard needs neither Temporal, Redis nor the ResourceManager", func(*testing.T) {
		s.hold(alone, percent(20))
		s.Temporal.Kill()
		s.Redis.Kill()
		s.YARN.ResourceManager.Kill()
		s.press(vip, critical)
		s.awaitEviction(alone.id, eventwire.StageExtremeKill, eventwire.ByGuard)
		s.Eventually("the victim has ended", func() bool { return !s.running(alone.id) })
		s.expectQuiet(cheap, spare, vip)
		s.expectKernelKills(0)
		s.hold(vip, idle)
	})

	s.Step(t, "once they are back, its kill is on record and the node is closed", func(t *testing.T) {
		s.StartRedis()
		stack.Check(t, s.YARN.ResourceManager.Start(t.Context()))
		s.Temporal.Start()
		// Only an application master that was spared can log the container's exit.
		s.awaitExit(batch, alone, exitKilled)
		s.Eventually("the worker is ready", s.Worker.Ready)
		s.awaitAppVictims(batch.ID, slow.id, alone.id)
		if !s.happened(func(e eventwire.Event) bool { return e.Victim.Container == alone.id && e.Method == eventwire.ByGuard }) {
			t.Errorf("the node's history is:\n%s", s.Headroom("node", "history", host))
		}
		s.expectVictims(slow.id, alone.id)
		s.Eventually("the node is closed", s.closed)
		forgive()
	})

	s.Step(t, "with the no-kill file, kills are only recorded", func(*testing.T) {
		logged := len(s.Agent.Log())
		s.forbidKills()
		s.Eventually("the agent has seen the switch", func() bool { return strings.Contains(s.Agent.Log()[logged:], "no-kill") })
		s.hold(cheap, percent(20))
		s.hold(vip, s.press(vip, critical))
		s.Eventually("the guard has named its victim", func() bool {
			return slices.ContainsFunc(s.audited(audit.Agent, eventwire.ActionEvict, eventwire.Shadowed), func(r audit.Record) bool {
				return r.Method == eventwire.ByGuard && r.Victim.Container == cheap.id
			})
		})
		s.expectQuiet(cheap, spare, vip)
		s.expectKernelKills(0)
	})

	s.Step(t, "the kernel takes the cheap container, and that taints the node", func(t *testing.T) {
		s.press(vip, 107)
		s.awaitExit(batch, cheap, exitKilled)
		s.Eventually("the node is tainted", func() bool { return s.tainted(capacitywire.OOMTaint) })
		// Not exactly one: while the node is out of memory, a kill anywhere on the machine is put down to it.
		s.Eventually("the workflow has counted it", func() bool { return s.status().Counters.KernelKills > 0 })
		s.expectKernelKills(1)
		s.expectVictims(slow.id, alone.id)
		s.Eventually("the node is closed", s.closed)
		if noticed := s.audited(audit.Agent, eventwire.ActionKernelKill, eventwire.Done); len(noticed) == 0 || !s.running(vip.id) {
			t.Errorf("the agent noticed %+v; YARN has %+v", noticed, s.InYARN())
		}
	})
	s.replayAll("guard")
}
