package agent_test

import (
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

// leaseEnds are the ways in which a lease ends while its agent runs.
var leaseEnds = map[string]func(*rig){
	"the emergency stop": func(r *rig) { r.set(func() { r.fleetLimits.Stop = &wire.Pause{} }) },
	"a lapse":            func(r *rig) { r.set(func() { r.planeErr = errDown }); time.Sleep(r.cfg.Agent.Lease) },
	"shadow mode":        func(r *rig) { r.cfg.Policy.Mode = policywire.Shadow; r.agent.Configure(r.cfg) },
}

// overcommitted starts the agent where YARN preempts, on a node that runs seven containers and has room for four.
func (r *rig) overcommitted(freeElsewhere wire.MiB) {
	r.t.Helper()
	r.monitor, r.freeElsewhere, r.used, r.capacity = true, freeElsewhere, 5000, size(140_000)
	for range 7 {
		r.containers = append(r.containers, &container{used: 10_000})
	}
	r.start()
	r.after(time.Minute, size(140_000))
}

func (r *rig) end(n int) { r.set(func() { r.containers[n].endsAt = time.Now() }) }

func TestWhereYARNPreemptsANodeFollowsItsContainersDown(t *testing.T) {
	for name, endLease := range leaseEnds {
		t.Run(name, func(t *testing.T) {
			timeline(t, func(r *rig) {
				r.overcommitted(1)
				endLease(r)
				r.after(20*time.Second, size(139_999))
				writes := len(get(r.world, &r.writes))
				if r.after(10*time.Minute, size(139_999)); len(get(r.world, &r.writes)) != writes {
					t.Errorf("it wrote while no container ended: %v", r.writes)
				}
				for i, want := range []wire.MiB{119_999, 99_999, 80_000} {
					r.end(6 - i)
					r.after(12*time.Second, size(want))
				}
				if state, err := r.dir.Load(); err != nil || state.Leased {
					t.Errorf("the lease stands (%v)", err)
				}
			})
		})
	}
}

func TestANodeGoesUnderItsAllocationOnlyWhileTheClusterCanSpareIt(t *testing.T) {
	timeline(t, func(r *rig) {
		r.overcommitted(0)
		leaseEnds["shadow mode"](r)
		r.after(time.Minute, size(140_000))
		r.end(6)
		r.after(12*time.Second, size(120_999))
		r.set(func() { r.freeElsewhere = 1 })
		r.after(time.Minute, size(119_999))
		r.set(func() { r.freeElsewhere = -1 })
		r.after(10*time.Second, size(120_999))
	})
}

func TestAStoppingAgentTakesTheFirstStepAndLeavesTheLease(t *testing.T) {
	timeline(t, func(r *rig) {
		r.overcommitted(1)
		r.must(r.stop())
		if r.after(0, size(139_999)); !r.status().Leased {
			t.Error("the workflow does not know that the node needs more steps")
		}
	})
}

func TestAShrunkNodeReturnsToItsBaseline(t *testing.T) {
	ends := map[string]func(*rig){"a stopping agent": func(r *rig) { r.must(r.stop()) }, "a lapse": leaseEnds["a lapse"], "shadow mode": leaseEnds["shadow mode"]}
	for name, endLease := range ends {
		for key, want := range map[capacitywire.TaintKey]wire.Size{capacitywire.HighDiskTaint: baseline, capacitywire.NeedToStopTaint: floor} {
			t.Run(name+" with "+string(key), func(t *testing.T) {
				timeline(t, func(r *rig) {
					r.initial.Taints = []capacitywire.Taint{{Key: key, Manual: true, Since: time.Now()}}
					r.start()
					r.after(time.Minute, floor)
					endLease(r)
					r.after(30*time.Second, want)
				})
			})
		}
	}
}

func TestANodeWithoutADeadlineIsGivenNone(t *testing.T) {
	timeline(t, func(r *rig) {
		r.grown()
		r.must(r.stop())
		if r.after(0, baseline); !get(r.world, &r.deadlineMoved).IsZero() {
			t.Error("the node has a deadline that outlives the agent")
		}
	})
}

func TestADeadlineThatTheAgentCannotRuleOutIsMoved(t *testing.T) {
	for name, arm := range map[string]func(*rig){
		"from before the agent's time": func(r *rig) {
			r.deadline, r.rmStarted = true, r.rmStarted.Add(-time.Hour)
			r.grown()
		},
		"from a recommission": func(r *rig) {
			r.grown()
			r.set(func() { r.state, r.deadline = yarn.Decommissioning, true })
			time.Sleep(2 * time.Minute)
			r.set(func() { r.state = yarn.Running })
		},
	} {
		t.Run(name, func(t *testing.T) {
			timeline(t, func(r *rig) {
				arm(r)
				if r.after(2*time.Minute, atCap); get(r.world, &r.deadline) {
					t.Error("a restart of the NodeManager would kill what runs beyond the baseline")
				}
			})
		})
	}
}
