package agent_test

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/observe"
)

func TestEachResizeHasOneAuditRecordThatExplainsIt(t *testing.T) {
	timeline(t, func(r *rig) {
		r.grown()
		records := r.recordsOf(eventwire.ActionResize, eventwire.Done)
		if writes := get(r.world, &r.writes); len(records) != 2 || !slices.Equal(writes, []wire.Size{size(120_000), atCap}) {
			t.Fatalf("%d records of the writes %v", len(records), writes)
		}
		last := records[1]
		if *last.Inputs.NodeUsage.Memory != 30_000 || last.Decision.Rule != "threshold" || last.Rules.Memory.MaxRatio != 1.5 ||
			!slices.Contains(last.Decision.Safeguards, capacitywire.SafeguardCap) || last.To != atCap || len(last.TraceID) != 32 || last.TraceID == records[0].TraceID {
			t.Errorf("the record does not explain the resize: %+v %+v", last.Event, last.Explanation)
		}
		if got, reports := len(r.records()), get(r.world, &r.reports); got != reports {
			t.Errorf("%d records of %d decisions", got, reports)
		}
	})
}

func TestASteadyNodeCostsLittle(t *testing.T) {
	timeline(t, func(r *rig) {
		r.grown()
		r.set(func() { r.reports, r.renewals, r.rmReads, r.writes = 0, 0, 0, nil })
		r.after(time.Hour, atCap)
		r.set(func() {
			if len(r.writes) > 0 || r.reports < 5 || r.reports > 8 || r.renewals > 80 || r.rmReads > 90 {
				t.Errorf("in an hour: %d writes, %d reports, %d renewals, %d reads of the ResourceManager", len(r.writes), r.reports, r.renewals, r.rmReads)
			}
		})
	})
}

func TestPressureShrinksTheNodeAtOnce(t *testing.T) {
	timeline(t, func(r *rig) {
		r.start()
		r.after(10*time.Second, size(120_000))
		r.set(func() { r.used = 95_000 })
		time.Sleep(1500 * time.Millisecond)
		if got := get(r.world, &r.capacity); got.Memory > 110_000 {
			t.Errorf("the capacity is %v", got)
		}
	})
}

func TestShadowModeRecordsAndChangesNothing(t *testing.T) {
	timeline(t, func(r *rig) {
		r.cfg.Policy.Mode = policywire.Shadow
		r.capacity = size(90_000) // an administrator's own overcommit
		r.start()
		r.after(5*time.Minute, size(90_000))
		r.set(func() { r.used = 88_000 })
		r.after(2*time.Second, size(90_000))
		r.must(r.stop())

		var verdicts []capacitywire.Verdict
		for _, record := range r.recordsOf(eventwire.ActionResize, eventwire.Shadowed) {
			verdicts = append(verdicts, record.Decision.Memory)
		}
		if len(r.writes) > 0 || !slices.Equal(verdicts, []capacitywire.Verdict{capacitywire.Overcommit, capacitywire.Dropoff}) {
			t.Errorf("wrote %v, and recorded %v", r.writes, verdicts)
		}
	})
}

func TestUnknownIsNotIdle(t *testing.T) {
	for name, blind := range map[string]func(*world, error){
		"the kernel":      func(w *world, err error) { w.hostErr = err },
		"a container":     func(w *world, err error) { w.containerErr = err },
		"the NodeManager": func(w *world, err error) { w.nmErr = err },
		"a running container without a process": func(w *world, err error) {
			if w.containerErr = nil; err != nil {
				w.containerErr = host.ErrNoProcess
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			timeline(t, func(r *rig) {
				r.start()
				r.after(10*time.Second, size(120_000))
				r.set(func() { blind(r.world, errDown) })
				r.after(2*time.Minute, size(120_000))
				if errors.Join(slices.Collect(maps.Values(r.agent.Readiness(t.Context())))...) == nil {
					t.Error("the agent says that it is ready")
				}
				r.set(func() { blind(r.world, nil) })
				r.after(10*time.Second, atCap)
			})
		})
	}
}

func TestANodeManagerRestartBringsItsOwnBaseline(t *testing.T) {
	timeline(t, func(r *rig) {
		r.grown()
		r.set(func() { r.run, r.configured, r.capacity = 1, size(60_000), size(60_000) })
		r.after(4*time.Minute, atCap)
		if !slices.ContainsFunc(r.records(), func(e audit.Record) bool { return e.Explanation != nil && e.Inputs.Baseline == size(60_000) }) {
			t.Error("no decision rests on the new baseline")
		}
		r.must(r.stop())
		r.after(0, size(60_000))
	})
}

func TestSomeoneElsesSizeIsNoticedAndLeftAlone(t *testing.T) {
	timeline(t, func(r *rig) {
		r.grown()
		r.set(func() { r.capacity = size(20_000) })
		r.after(11*time.Second, size(20_000))
		if pauses := r.recordsOf(eventwire.ActionPause, eventwire.Done); len(pauses) != 1 || pauses[0].Drift != capacitywire.ForeignResize {
			t.Errorf("got %+v", pauses)
		}
		r.after(time.Hour, size(20_000))
	})
}

func TestADecommissioningNodeIsLeftAlone(t *testing.T) {
	timeline(t, func(r *rig) {
		r.grown()
		r.set(func() { r.state, r.capacity, r.used, r.writes = yarn.Decommissioning, size(140_000), 99_000, nil })
		r.after(10*time.Minute, size(140_000))
		r.must(r.stop())
		if len(r.writes) > 0 {
			t.Errorf("wrote %v", r.writes)
		}
	})
}

func TestANodeWithCustomResourcesIsRefused(t *testing.T) {
	timeline(t, func(r *rig) {
		r.gpus = []string{"yarn.io/gpu"}
		r.start()
		r.after(time.Minute, baseline)
		if err := r.stop(); !errors.Is(err, observe.ErrUnsupported) || !errors.Is(err, yarn.ErrCustomResources) {
			t.Errorf("got %v", err)
		}
	})
}

func TestTheFleetsPolicyReplacesTheLocalOneWithinLocalBounds(t *testing.T) {
	timeline(t, func(r *rig) {
		fleet := r.cfg.Policy
		r.cfg.Policy.Mode, r.cfg.Bounds.Cap.Memory = policywire.Shadow, 100_000
		r.start()
		r.after(10*time.Second, baseline)
		steer(r, nodewire.UpdatePolicy, policywire.FleetPolicy{Revision: 1, AppliedAt: time.Now(), Policy: fleet})
		r.after(time.Second, size(100_000))
		r.after(10*time.Minute, size(100_000))
	})
}

func TestAFailingResourceManagerIsNotHammered(t *testing.T) {
	timeline(t, func(r *rig) {
		r.resizeErr = errDown
		r.start()
		r.after(time.Hour, baseline)
		writes := len(get(r.world, &r.writes))
		r.set(func() { r.rmErr, r.rmReads = errDown, 0 })
		r.after(2*time.Minute, baseline)
		if reads := get(r.world, &r.rmReads); writes < 10 || writes > 60 || reads > 10 {
			t.Errorf("%d refused writes in an hour, and %d failed reads in two minutes", writes, reads)
		}
	})
}

func TestAWriteThatLandsLateIsNoStrangers(t *testing.T) {
	timeline(t, func(r *rig) {
		r.resizeErr = errDown
		r.start()
		r.after(10*time.Second, baseline)
		r.set(func() { r.used = 31_000 })
		r.after(2*time.Minute, baseline)
		r.set(func() { r.capacity, r.resizeErr = r.writes[0], nil })
		r.after(5*time.Minute, atCap)
	})
}

func TestARestartOnAFixedPortIsNoStrangersResize(t *testing.T) {
	timeline(t, func(r *rig) {
		r.fixedPort = true
		r.grown()
		r.set(func() { r.run, r.unregistered = 1, baseline })
		r.after(12*time.Second, atCap)
		r.set(func() { r.capacity, r.unregistered = baseline, wire.Size{} })
		r.after(4*time.Minute, atCap)
	})
}

func TestARepairWhileUnhealthyIsNoStrangersResize(t *testing.T) {
	timeline(t, func(r *rig) {
		r.grown()
		r.set(func() { r.state = yarn.Unhealthy })
		r.after(2*time.Minute, atCap)
		r.must(r.stop())
		r.start()
		r.after(2*time.Minute, baseline)
		r.set(func() { r.state = yarn.Running })
		r.after(4*time.Minute, atCap)
	})
}
