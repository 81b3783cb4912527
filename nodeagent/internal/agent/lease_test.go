package agent_test

import (
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

func (r *rig) expectRestore(reason string) {
	r.t.Helper()
	restores := r.recordsOf(eventwire.ActionRestore, eventwire.Done)
	if len(restores) != 1 || !strings.Contains(restores[0].Reason, reason) || restores[0].TraceID == "" {
		r.t.Errorf("want one restore because %q, got %+v", reason, restores)
	}
}

func TestAStoppedAgentGivesBackAndSaysSo(t *testing.T) {
	timeline(t, func(r *rig) {
		r.grown()
		r.must(r.stop())
		r.after(0, baseline)
		r.expectRestore("stopping")
		if status := r.status(); status.Intended != baseline || status.Pause != nil {
			t.Errorf("the workflow intends %v, with pause %v", status.Intended, status.Pause)
		}
	})
}

func TestAStoppedAgentThatCannotGiveBackFails(t *testing.T) {
	timeline(t, func(r *rig) {
		r.grown()
		r.set(func() { r.rmErr = errDown })
		if err := r.stop(); err == nil || !strings.Contains(err.Error(), "headroom node restore dn-1") {
			t.Errorf("got %v", err)
		}
	})
}

func TestStoppingNeverReopensAClosedNode(t *testing.T) {
	timeline(t, func(r *rig) {
		r.grown()
		closed := wire.Size{Memory: 20_000, VCores: 180}
		r.set(func() { r.capacity = closed })
		r.after(time.Minute, closed)
		r.must(r.stop())
		r.after(0, size(20_000))
	})
}

func TestTheLeaseLapsesWithoutTheControlPlane(t *testing.T) {
	timeline(t, func(r *rig) {
		r.grown()
		r.set(func() { r.planeErr = errDown })
		r.after(r.cfg.Agent.Lease/2, atCap)
		r.after(r.cfg.Agent.Lease/2+2*time.Second, baseline)
		r.expectRestore("lease")
		r.after(time.Hour, baseline)

		// The journal tells the workflow that it was no stranger.
		r.set(func() { r.planeErr = nil })
		r.after(3*time.Minute, atCap)
		if status := r.status(); status.Counters.Restores != 1 || status.Pause != nil {
			t.Errorf("the workflow has %+v", status)
		}
	})
}

func TestPressureDoesNotWaitForTheLease(t *testing.T) {
	timeline(t, func(r *rig) {
		r.grown()
		r.set(func() { r.planeErr, r.used = errDown, 95_000 })
		r.after(2*time.Second, baseline)
		r.expectRestore("memory is short")
	})
}

func TestGivingBackIsTriedUntilItWorks(t *testing.T) {
	timeline(t, func(r *rig) {
		r.grown()
		r.set(func() { r.planeErr, r.rmErr = errDown, errDown })
		r.after(10*time.Minute, atCap)
		if r.agent.Ping(t.Context()) == nil {
			t.Error("an agent that cannot reach YARN passes a probe, so no worker would step in")
		}
		r.set(func() { r.rmErr = nil })
		r.after(31*time.Second, baseline)
	})
}

func TestABlindAgentGivesBack(t *testing.T) {
	timeline(t, func(r *rig) {
		r.grown()
		r.set(func() { r.hostErr = errDown })
		r.after(r.cfg.Agent.Lease+5*time.Second, baseline)
		r.expectRestore("unreadable")
	})
}

func TestGoingBackToShadowModeGivesBack(t *testing.T) {
	timeline(t, func(r *rig) {
		r.grown()
		r.cfg.Policy.Mode = policywire.Shadow
		r.agent.Configure(r.cfg)
		r.after(time.Second, baseline)
		r.expectRestore("shadow")
	})
}

func TestAWriteThatMayYetLandIsOverwrittenAtTheEnd(t *testing.T) {
	timeline(t, func(r *rig) {
		r.resizeErr = errDown
		r.start()
		r.after(time.Minute, baseline)
		r.set(func() { r.planeErr, r.resizeErr, r.writes = errDown, nil, nil })
		r.must(r.stop())
		if len(r.writes) != 1 || r.writes[0] != baseline {
			t.Errorf("wrote %v", r.writes)
		}
	})
}

func TestAHoldOnTheNodeBecomesAPause(t *testing.T) {
	timeline(t, func(r *rig) {
		r.start()
		r.after(10*time.Second, size(120_000))
		r.set(func() { r.planeErr, r.capacity = errDown, baseline })
		r.must(r.dir.SetHold(wire.Pause{Since: time.Now(), Note: wire.Note{Reason: "by hand"}}))
		r.after(5*time.Minute, baseline)
		r.set(func() { r.planeErr = nil })
		r.after(5*time.Minute, baseline)
		if pause := r.status().Pause; pause == nil || pause.Reason != "by hand" || r.dir.Hold() != nil {
			t.Fatalf("the workflow has %v, and the node %v", pause, r.dir.Hold())
		}

		r.startWorkflow(nodewire.NodeState{NodeStatus: nodewire.NodeStatus{Epoch: "recreated"}})
		r.after(5*time.Minute, baseline)

		steer(r, nodewire.UpdateResume, wire.Note{})
		r.after(4*time.Minute, atCap)
	})
}
