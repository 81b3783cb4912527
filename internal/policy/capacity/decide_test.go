package capacity_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/policy/capacity"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/tests/rig/policytest"
)

func TestDecide(t *testing.T) {
	const grow, keep, drop = capacitywire.Overcommit, capacitywire.Keep, capacitywire.Dropoff
	for _, c := range []struct {
		name        string
		change      func(*capacitywire.Reading, *policywire.Rules)
		memory, cpu capacitywire.Verdict
		want        wire.Size
		safeguard   capacitywire.Safeguard
		reason      string
	}{
		{"a full node grows by the distance to the threshold",
			func(*capacitywire.Reading, *policywire.Rules) {}, grow, keep, policytest.Size(110_000, 100), "", "grows by 30000 MiB"},
		{"the change ratio scales the step",
			func(_ *capacitywire.Reading, p *policywire.Rules) { p.Memory.ChangeRatio = 0.5 }, grow, keep, policytest.Size(95_000, 100), "", ""},
		{"an idle node does not climb",
			func(r *capacitywire.Reading, _ *policywire.Rules) { r.Allocated.Memory = 40_000 }, keep, keep, policytest.Size(80_000, 100), "", "only 50%"},
		{"a node with no room for its usual container is full",
			func(r *capacitywire.Reading, _ *policywire.Rules) { r.Containers, r.Allocated.Memory = 2, 60_000 }, grow, keep, policytest.Size(110_000, 100), "", ""},
		{"and so is one with no room for its largest",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				r.Largest.Memory, r.Allocated.Memory = 10_001, 70_000
			}, grow, keep, policytest.Size(110_000, 100), "", ""},
		{"an idle node under its baseline returns to it, and no further",
			func(r *capacitywire.Reading, _ *policywire.Rules) { r.Capacity.Memory, r.Allocated.Memory = 79_000, 0 }, grow, keep, policytest.Size(80_000, 100), "", ""},
		{"a closed node reopens to its baseline at once",
			func(r *capacitywire.Reading, _ *policywire.Rules) { r.Capacity.Memory = 8000 }, grow, keep, policytest.Size(80_000, 100), "", "reopens"},
		{"however busy its CPU is",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				policytest.Use(r, 40_000, 100)
				r.Capacity = policytest.Size(8000, 10)
			}, grow, drop, policytest.Size(80_000, 100), "", ""},
		{"but only by what fits beside its usage",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				policytest.Use(r, 65_000, 30)
				r.Capacity.Memory, r.Allocated.Memory = 8000, 10_000
			}, grow, keep, policytest.Size(45_000, 100), "", ""},
		{"half way between the thresholds it reopens as far as evicts nobody",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				policytest.Use(r, 75_000, 30)
				r.Capacity.Memory, r.Allocated.Memory = 8000, 60_000
			}, keep, keep, policytest.Size(70_000, 100), "", ""},
		{"and not before",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				policytest.Use(r, 80_000, 30)
				r.Capacity.Memory = 8000
			}, keep, keep, policytest.Size(8000, 100), "", "half way"},
		{"a step is large enough for the container that waits",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				policytest.Use(r, 69_000, 30)
				r.Waiting = policytest.Size(8000, 1)
			}, grow, keep, policytest.Size(88_000, 100), "", ""},
		{"and is not taken if that could pass the dropoff threshold",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				policytest.Use(r, 60_000, 30)
				r.Waiting = policytest.Size(30_000, 1)
			}, grow, keep, policytest.Size(80_000, 100), "", "would not admit"},
		{"a node that empties gives back what it gained",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				policytest.Use(r, 6000, 3)
				r.Capacity.Memory, r.Allocated, r.Containers = 150_000, wire.Size{}, 0
			}, keep, keep, policytest.Size(80_000, 100), "", "unused"},
		{"where YARN preempts, a drop stops just under what the node runs",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				policytest.Use(r, 95_000, 30)
				r.PreemptionFloor.Memory = 79_999
			}, drop, keep, policytest.Size(79_999, 100), capacitywire.SafeguardAllocation, ""},
		{"and so does a close",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				r.Taints, r.PreemptionFloor.Memory = []capacitywire.TaintKey{capacitywire.OOMTaint}, 59_999
			}, keep, keep, policytest.Size(59_999, 100), capacitywire.SafeguardAllocation, ""},
		{"a node that a restart left far under what it runs is raised to that",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				policytest.Use(r, 80_000, 30)
				r.PreemptionFloor.Memory = 119_999
			}, keep, keep, policytest.Size(119_999, 100), capacitywire.SafeguardAllocation, ""},
		{"a tainted node closes, however idle it is",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				r.Taints = []capacitywire.TaintKey{capacitywire.HighDiskTaint}
			}, keep, keep, policytest.Size(8000, 100), capacitywire.SafeguardFloor, "HighDiskTaint"},
		{"a pause wins over a taint",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				r.Taints, r.Paused = []capacitywire.TaintKey{capacitywire.OOMTaint}, true
			}, keep, keep, policytest.Size(80_000, 100), capacitywire.SafeguardFloor, ""},
		{"between the thresholds nothing changes",
			func(r *capacitywire.Reading, _ *policywire.Rules) { policytest.Use(r, 80_000, 30) }, keep, keep, policytest.Size(80_000, 100), "", "between"},
		{"growth stops at max_ratio times physical",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				r.Capacity.Memory, r.Allocated.Memory = 140_000, 140_000
			}, grow, keep, policytest.Size(150_000, 100), capacitywire.SafeguardCap, ""},
		{"the node's own cap clamps the policy's",
			func(r *capacitywire.Reading, _ *policywire.Rules) { r.Bounds.Cap.Memory = 90_000 }, grow, keep, policytest.Size(90_000, 100), capacitywire.SafeguardCap, ""},
		{"a lowered cap applies at once, even to a node that cannot be read",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				r.Capacity.Memory, r.NodeUsage, r.SinceResize = 170_000, wire.Usage{}, policytest.Ago(time.Second)
			}, keep, keep, policytest.Size(150_000, 100), capacitywire.SafeguardCap, ""},
		{"a baseline above max_ratio stays",
			func(_ *capacitywire.Reading, p *policywire.Rules) { p.Memory.MaxRatio = 0.5 }, grow, keep, policytest.Size(80_000, 100), capacitywire.SafeguardCap, ""},
		{"a small change is not worth a write",
			func(r *capacitywire.Reading, _ *policywire.Rules) { policytest.Use(r, 68_500, 30) }, grow, keep, policytest.Size(80_000, 100), capacitywire.SafeguardMinChange, ""},
		{"growth waits out the interval",
			func(r *capacitywire.Reading, _ *policywire.Rules) { r.SinceResize = policytest.Ago(20 * time.Second) }, grow, keep, policytest.Size(80_000, 100), capacitywire.SafeguardMinInterval, "40s more"},
		{"what new containers may use must fit under the dropoff threshold",
			func(r *capacitywire.Reading, _ *policywire.Rules) { r.ExpectedMemory = 35_000 }, grow, keep, policytest.Size(90_000, 100), "", ""},
		{"a recent peak counts as used",
			func(r *capacitywire.Reading, _ *policywire.Rules) { r.Peak = 72_000 }, keep, keep, policytest.Size(80_000, 100), "", "recent peak"},
		{"dirty pages stop growth, and are no pressure",
			func(r *capacitywire.Reading, _ *policywire.Rules) { r.Dirty = 59_000 }, keep, keep, policytest.Size(80_000, 100), "", "dirty"},
		{"pressure drops by the distance beyond the threshold",
			func(r *capacitywire.Reading, _ *policywire.Rules) { policytest.Use(r, 95_000, 30) }, drop, keep, policytest.Size(70_000, 100), "", "drops by 10000 MiB"},
		{"a drop starts from what is allocated",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				policytest.Use(r, 95_000, 30)
				r.Capacity.Memory = 150_000
			}, drop, keep, policytest.Size(70_000, 100), "", ""},
		{"memory pressure does not wait out the interval",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				policytest.Use(r, 95_000, 30)
				r.SinceResize = policytest.Ago(time.Second)
			}, drop, keep, policytest.Size(70_000, 100), "", ""},
		{"the same pressure does not drop twice within the interval",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				policytest.Use(r, 95_000, 30)
				r.Capacity.Memory, r.SinceResize = 70_000, policytest.Ago(time.Second)
			}, drop, keep, policytest.Size(70_000, 100), "", ""},
		{"slight pressure still closes the node",
			func(r *capacitywire.Reading, _ *policywire.Rules) { policytest.Use(r, 85_001, 30) }, drop, keep, policytest.Size(78_000, 100), "", ""},
		{"a drop stops at the floor",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				policytest.Use(r, 95_000, 30)
				r.Allocated.Memory = 1000
			}, drop, keep, policytest.Size(8000, 100), capacitywire.SafeguardFloor, ""},
		{"a drop never raises a node that someone closed",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				policytest.Use(r, 95_000, 30)
				r.Capacity.Memory = 1024
			}, drop, keep, policytest.Size(1024, 100), capacitywire.SafeguardFloor, ""},
		{"YARN's own limit is a second view",
			func(r *capacitywire.Reading, _ *policywire.Rules) { r.YARNLimit = 36_000 }, drop, keep, policytest.Size(75_600, 100), "", "97.2% of what is left"},
		{"vcores grow when they are the ones that are full",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				r.CountsVCores, r.Allocated = true, policytest.Size(40_000, 100)
			}, keep, grow, policytest.Size(80_000, 150), "", ""},
		{"under the dominant calculator, CPU pressure takes extra vcores",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				policytest.Use(r, 40_000, 100)
				r.CountsVCores, r.Capacity.VCores, r.Allocated.VCores = true, 150, 150
			}, keep, drop, policytest.Size(80_000, 145), "", ""},
		{"under the default calculator, CPU pressure takes extra memory",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				policytest.Use(r, 40_000, 100)
				r.Capacity.Memory, r.Allocated.Memory = 100_000, 100_000
			}, keep, drop, policytest.Size(95_000, 100), "", "acts through memory"},
		{"it takes only what was added",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				policytest.Use(r, 40_000, 100)
				r.Capacity = policytest.Size(90_000, 120)
			}, keep, drop, policytest.Size(80_000, 100), "", "only what Headroom added"},
		{"and nothing from a node at its baseline",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				policytest.Use(r, 40_000, 100)
				r.CountsVCores = true
			}, keep, drop, policytest.Size(80_000, 100), "", ""},
		{"under the default calculator, a busy CPU stops memory from growing",
			func(r *capacitywire.Reading, _ *policywire.Rules) { policytest.Use(r, 40_000, 90) }, keep, keep, policytest.Size(80_000, 100), "", "need CPU too"},
		{"CPU pressure waits out the interval",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				policytest.Use(r, 40_000, 100)
				r.Capacity.Memory, r.SinceResize = 90_000, policytest.Ago(time.Second)
			}, keep, drop, policytest.Size(90_000, 100), capacitywire.SafeguardMinInterval, ""},
		{"unknown node usage is not idle",
			func(r *capacitywire.Reading, _ *policywire.Rules) { r.NodeUsage.Memory = nil }, keep, keep, policytest.Size(80_000, 100), "", "unknown"},
		{"unknown YARN usage is not idle",
			func(r *capacitywire.Reading, _ *policywire.Rules) { r.YARNUsage = wire.Usage{} }, keep, keep, policytest.Size(80_000, 100), "", "unknown"},
		{"known pressure counts though the rest is unknown",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				policytest.Use(r, 95_000, 30)
				r.YARNUsage = wire.Usage{}
			}, drop, keep, policytest.Size(70_000, 100), "", ""},
		{"a paused node does not grow",
			func(r *capacitywire.Reading, _ *policywire.Rules) { r.Paused = true }, keep, keep, policytest.Size(80_000, 100), "", "paused"},
		{"a paused node gives way to pressure, down to its baseline",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				policytest.Use(r, 99_000, 30)
				r.Paused, r.Capacity.Memory = true, 120_000
			}, drop, keep, policytest.Size(80_000, 100), capacitywire.SafeguardFloor, ""},
		{"a decommissioning node is left alone",
			func(r *capacitywire.Reading, _ *policywire.Rules) {
				policytest.Use(r, 99_000, 30)
				r.State = "DECOMMISSIONING"
			}, keep, keep, policytest.Size(80_000, 100), "", "left alone"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r, p := policytest.Full(), policytest.Rules()
			c.change(&r, &p)
			d := capacity.Decide(r, p)
			if d.Memory != c.memory || d.CPU != c.cpu || d.Capacity != c.want {
				t.Errorf("got memory %s, cpu %s, %v; want %s, %s, %v\n%s", d.Memory, d.CPU, d.Capacity, c.memory, c.cpu, c.want, capacity.Summary(d))
			}
			if c.safeguard != "" && !slices.Contains(d.Safeguards, c.safeguard) || c.safeguard == "" && len(d.Safeguards) > 0 {
				t.Errorf("safeguards are %v, want %q", d.Safeguards, c.safeguard)
			}
			if !strings.Contains(capacity.Summary(d), c.reason) {
				t.Errorf("reasons %q lack %q", d.Reasons, c.reason)
			}
		})
	}
}

func TestReadingTotalsContainers(t *testing.T) {
	container := func(age *float64, usage wire.Usage) policy.Container {
		return policy.Container{AgeSeconds: age, Request: policytest.Size(1000, 2), Usage: usage}
	}
	s := policy.Snapshot{Conditions: policytest.Full().Conditions, Granted: policytest.Size(4500, 9), Containers: []policy.Container{
		container(new(0.0), wire.Using(0, 0)),       // all of its request is to come
		container(new(50.0), wire.Using(200, 1)),    // half of the rest
		container(new(50.0), wire.Using(1500, 2.5)), // past its request already
		container(nil, wire.Using(100, 0)),          // steady
	}}
	r := capacity.Read(s, policytest.Rules())
	if r.Containers != 4 || r.Allocated != policytest.Size(4500, 9) || r.ExpectedMemory != 1000+400+500 || r.ExpectedVCores != 2+0.5+1 {
		t.Errorf("got %d containers, %v allocated, %v and %v vcores expected", r.Containers, r.Allocated, r.ExpectedMemory, r.ExpectedVCores)
	}

	s.Containers[3].Usage = wire.Usage{}
	if r := capacity.Read(s, policytest.Rules()); r.YARNUsage != (wire.Usage{}) {
		t.Error("one container of unknown usage left YARN's usage known")
	}
}

func TestFloor(t *testing.T) {
	minimum, maximum, baseline := policytest.Size(1024, 1), policytest.Size(16_384, 8), policytest.Size(65_536, 6)
	for name, c := range map[string]struct{ configured, want wire.Size }{
		"it defaults to the maximum allocation, within the baseline": {wire.Size{}, policytest.Size(16_384, 6)},
		"it can be set for one resource":                             {policytest.Size(4096, 0), policytest.Size(4096, 6)},
		"it is never under YARN's minimum":                           {policytest.Size(1, 1), policytest.Size(1024, 1)},
	} {
		if got := capacity.Floor(c.configured, minimum, maximum, baseline); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
