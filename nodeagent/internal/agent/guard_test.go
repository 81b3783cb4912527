package agent_test

import (
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/guard"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

func (r *rig) expectTaints(want int) {
	r.t.Helper()
	if got := get(r.world, &r.workflow).Taints; len(got) != want {
		r.t.Fatalf("the workflow has the taints %+v", got)
	}
}

func TestAGuardKillClosesTheNodeAndIsReportedWhenItCanBe(t *testing.T) {
	timeline(t, func(r *rig) {
		r.crowded()
		r.set(func() { r.planeErr = errDown })
		r.guardKill(4)
		r.after(time.Second, floor)
		r.crash()
		r.start()
		r.after(time.Minute, floor)
		if r.expectTaints(1); len(r.filed()) != 1 || len(r.recordsOf(wire.ActionEvict, wire.Done)) != 1 {
			t.Errorf("the workflow got %+v", r.filed())
		}
		r.crash()
		r.start()
		r.after(3*time.Minute, floor) // though it is only 65% used
		r.expectTaints(1)
		r.after(70*time.Second, size(85_000))
		r.expectTaints(0)
	})
}

func TestAGuardKillVoidsAGrowOrder(t *testing.T) {
	timeline(t, func(r *rig) {
		order := r.withheld()
		r.set(func() { r.guardKills++ }) // its event has yet to be heard
		event, err := r.agent.Resize(t.Context(), order)
		if r.must(err); event.Result != wire.Refused || !strings.Contains(event.Error, "guard") {
			t.Errorf("got %+v", event)
		}
	})
}

func TestTheWorkflowTakesNobodyForTheGuardsShortage(t *testing.T) {
	timeline(t, func(r *rig) {
		r.crowded()
		r.swell(96_000)
		r.guardKill(2)
		r.set(func() { r.tenants[2].endsAt = time.Now().Add(25 * time.Second) })
		r.expectBlows(10*time.Minute, "guard 2")
	})
}

func TestOnlyAKernelKillForTheNodesShortageTaintsIt(t *testing.T) {
	timeline(t, func(r *rig) {
		r.crowded()
		r.events <- guard.Event{Time: time.Now(), KernelKills: 1}
		r.after(time.Minute, baseline)
		r.events <- guard.Event{Time: time.Now(), KernelKills: 2, Short: true}
		r.after(5*time.Second, floor)
		if r.expectTaints(1); len(r.recordsOf(wire.ActionKernelKill, wire.Done)) != 2 {
			t.Errorf("the audit log has %+v", r.records())
		}
	})
}

func TestTheKernelIsToldWhomToPrefer(t *testing.T) {
	timeline(t, func(r *rig) {
		r.cfg.Policy.Mode = wire.Shadow
		r.crowded()
		score := func(n int) int { return get(r.world, &r.tenants[n].score) }
		if score(1) != 0 {
			t.Error("shadow mode has changed a score")
		}
		r.cfg.Policy.Mode = wire.Active
		r.agent.Configure(r.cfg)
		if r.after(10*time.Second, baseline); score(0) <= 0 || score(1) <= score(0) {
			t.Errorf("the master has %d, and another %d", score(0), score(1))
		}
	})
}

// crashedAt runs an order, and restarts the agent from the checkpoint that snap saw.
func (r *rig) crashedAt(order wire.StageOrder, arrange func(snap func())) {
	r.t.Helper()
	var saved checkpoint.State
	var capacity wire.Size
	var deadline bool
	arrange(func() {
		saved, _ = r.dir.Load()
		capacity, deadline = get(r.world, &r.capacity), get(r.world, &r.deadline)
	})
	_, err := r.agent.Evict(r.t.Context(), order)
	r.must(err)
	r.crash()
	r.must(r.dir.Save(saved))
	r.set(func() {
		r.capacity, r.deadline, r.noEvictions, r.onPreempt, r.onSignal = capacity, deadline, false, nil, nil
	})
}

func TestAPreemptionIsDisarmedAfterACrash(t *testing.T) {
	timeline(t, func(r *rig) {
		r.crowded()
		r.crashedAt(r.stageOrder(), func(snap func()) { r.onPreempt = snap })
		r.planeErr = errDown
		r.start()
		r.after(30*time.Second, floor)
		if r.expectBlows(time.Minute, "preempt 4"); get(r.world, &r.deadline) || len(r.recordsOf(wire.ActionEvict, wire.Failed)) != 1 {
			t.Errorf("the deadline stands: %v; the records are %+v", r.deadline, r.records())
		}
	})
}

func TestARestartEvictsNobodyInPlaceOfASlowVictim(t *testing.T) {
	timeline(t, func(r *rig) {
		r.crowded()
		r.dearest()
		r.crashedAt(r.stageOrder(), func(snap func()) { r.onSignal = snap })
		r.set(func() { r.tenants[3].endsAt = time.Now().Add(25 * time.Second) })
		r.start()
		r.expectBlows(10*time.Minute, "term 3")
	})
}

func TestUsageThatHoversAtAThresholdDoesNotFlap(t *testing.T) {
	timeline(t, func(r *rig) {
		r.crowded()
		r.swell(90_500)
		r.expectBlows(30*time.Second, "preempt 4")
		writes := len(get(r.world, &r.writes))
		for i := range 100 {
			r.swell(84_000 + wire.MiB(i%2)*2000)
			time.Sleep(7 * time.Second)
		}
		if r.expectBlows(0, "preempt 4"); len(get(r.world, &r.writes)) != writes {
			t.Errorf("the writes were %v", r.writes)
		}
	})
}

func TestAShortageThatNothingRelievesIsNotReportedEverySecond(t *testing.T) {
	timeline(t, func(r *rig) {
		r.crowded()
		r.noEvictions = true
		r.swell(91_000)
		if r.expectBlows(10 * time.Minute); get(r.world, &r.reports) > 50 {
			t.Errorf("%d reports", r.reports)
		}
	})
}
