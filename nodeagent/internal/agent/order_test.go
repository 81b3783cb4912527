package agent_test

import (
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

// withheld returns a good order that has not reached the agent, which would take the node from 120,000 MiB to its cap.
func (r *rig) withheld() nodewire.ResizeInput {
	r.t.Helper()
	r.start()
	r.after(10*time.Second, size(120_000))
	r.set(func() { r.withhold = true })
	for get(r.world, &r.order).To != atCap {
		r.after(time.Second, size(120_000))
	}
	r.set(func() { r.planeErr, r.writes = errDown, nil })
	return get(r.world, &r.order)
}

func TestAGoodOrderIsCarriedOutOnce(t *testing.T) {
	timeline(t, func(r *rig) {
		order := r.withheld()
		first, err := r.agent.Resize(t.Context(), order)
		r.must(err)
		r.crash()
		r.planeErr = errDown
		r.start()
		again, err := r.agent.Resize(t.Context(), order)
		r.must(err)
		if writes := get(r.world, &r.writes); first.Result != eventwire.Done || again != first || len(writes) != 1 {
			t.Errorf("answered %+v and then %+v, with the writes %v", first, again, writes)
		}
	})
}

func TestTheAgentTrustsNoOrder(t *testing.T) {
	for _, c := range []struct {
		name    string
		spoil   func(*rig, *nodewire.ResizeInput)
		refusal string
	}{
		{"for another node", func(_ *rig, o *nodewire.ResizeInput) { o.Node.Host = "dn-2" }, "for node test/dn-2"},
		{"from another epoch", func(_ *rig, o *nodewire.ResizeInput) { o.Epoch = "earlier" }, "another epoch"},
		{"out of sequence", func(_ *rig, o *nodewire.ResizeInput) { o.Seq-- }, "is not after"},
		{"expired", func(*rig, *nodewire.ResizeInput) { time.Sleep(31 * time.Second) }, "expired"},
		{"that expires while YARN is read", func(r *rig, o *nodewire.ResizeInput) {
			o.Expires = time.Now().Add(time.Second)
			r.set(func() { r.rmLag = 2 * time.Second })
		}, "expired"},
		{"that would never expire", func(_ *rig, o *nodewire.ResizeInput) { o.Expires = o.Expires.Add(time.Hour) }, "would last"},
		{"over the cap", func(_ *rig, o *nodewire.ResizeInput) { o.To.Memory++ }, "over the cap"},
		{"over the cap in vcores", func(_ *rig, o *nodewire.ResizeInput) { o.To.VCores = 201 }, "over the cap"},
		{"over the cap, with rules of its own", func(_ *rig, o *nodewire.ResizeInput) { o.To.Memory++; o.Explanation.Rules.Memory.MaxRatio = 9 }, "over the cap"},
		{"under the floor", func(_ *rig, o *nodewire.ResizeInput) { o.To.Memory = 7999 }, "under the floor"},
		{"of no size", func(_ *rig, o *nodewire.ResizeInput) { o.To = wire.Size{} }, "under the floor"},
		{"over a cap that was lowered since", func(r *rig, _ *nodewire.ResizeInput) { r.cfg.Bounds.Cap.Memory = 130_000; r.agent.Configure(r.cfg) }, "over the cap"},
		{"for a size that has changed", func(r *rig, _ *nodewire.ResizeInput) { r.set(func() { r.capacity = baseline }) }, "the node now has"},
		{"for an earlier NodeManager", func(r *rig, _ *nodewire.ResizeInput) { r.set(func() { r.run++ }) }, "the NodeManager is now"},
		{"for a decommissioning node", func(r *rig, _ *nodewire.ResizeInput) { r.set(func() { r.state = yarn.Decommissioning }) }, "DECOMMISSIONING"},
		{"for a node on hold", func(r *rig, _ *nodewire.ResizeInput) { r.must(r.dir.SetHold(wire.Pause{Since: time.Now()})) }, "paused"},
		{"to grow, once usage is unknown", func(r *rig, _ *nodewire.ResizeInput) {
			r.set(func() { r.hostErr = errDown })
			time.Sleep(2 * time.Second)
		}, "unknown"},
		{"to grow, once memory is short", func(r *rig, _ *nodewire.ResizeInput) {
			r.set(func() { r.used = 99_000 })
			r.observer.SampleNode()
		}, "has become short"},
		{"from before a restore", func(r *rig, o *nodewire.ResizeInput) {
			r.set(func() { r.used = 99_000 })
			r.after(10*time.Second, baseline)
			r.set(func() { r.used, r.writes = 30_000, nil })
			time.Sleep(2 * time.Second)
			o.From, o.Seq = baseline, o.Seq+1
		}, "voided"},
		{"from before a restart", func(r *rig, o *nodewire.ResizeInput) {
			r.crash()
			r.planeErr = errDown
			r.start()
			time.Sleep(2 * time.Second)
			o.Expires = time.Now().Add(time.Second)
		}, "voided"},
	} {
		t.Run(c.name, func(t *testing.T) {
			timeline(t, func(r *rig) {
				order := r.withheld()
				c.spoil(r, &order)
				event, err := r.agent.Resize(t.Context(), order)
				r.must(err)
				if writes := get(r.world, &r.writes); event.Result != eventwire.Refused || !strings.Contains(event.Error, c.refusal) || len(writes) > 0 {
					t.Errorf("got %s (%s) and the writes %v, want a refusal with %q", event.Result, event.Error, writes, c.refusal)
				}
				if n := len(r.recordsOf(eventwire.ActionResize, eventwire.Refused)); n != 1 {
					t.Errorf("%d audit records of the refusal", n)
				}
			})
		})
	}
}

func TestAnAgentInShadowModeRefusesOrders(t *testing.T) {
	timeline(t, func(r *rig) {
		r.withhold = true
		r.start()
		r.after(10*time.Second, baseline)
		r.set(func() { r.planeErr = errDown })
		r.cfg.Policy.Mode = policywire.Shadow
		r.agent.Configure(r.cfg)
		if event, _ := r.agent.Resize(t.Context(), get(r.world, &r.order)); !strings.Contains(event.Error, "shadow") {
			t.Errorf("got %+v", event)
		}
	})
}
