package policy_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

func TestDecide(t *testing.T) {
	const grow, keep, drop = wire.Overcommit, wire.Keep, wire.Dropoff
	for _, c := range []struct {
		name        string
		change      func(*wire.Reading, *wire.Rules)
		memory, cpu wire.Verdict
		want        wire.Size
		safeguard   wire.Safeguard
		reason      string
	}{
		{"a full node grows by the distance to the threshold",
			func(*wire.Reading, *wire.Rules) {}, grow, keep, size(110_000, 100), "", "grows by 30000 MiB"},
		{"the change ratio scales the step",
			func(_ *wire.Reading, p *wire.Rules) { p.Memory.ChangeRatio = 0.5 }, grow, keep, size(95_000, 100), "", ""},
		{"an idle node does not climb",
			func(r *wire.Reading, _ *wire.Rules) { r.Allocated.Memory = 40_000 }, keep, keep, size(80_000, 100), "", "only 50%"},
		{"a node with no room for its usual container is full",
			func(r *wire.Reading, _ *wire.Rules) { r.Containers, r.Allocated.Memory = 2, 60_000 }, grow, keep, size(110_000, 100), "", ""},
		{"and so is one with no room for its largest",
			func(r *wire.Reading, _ *wire.Rules) { r.Largest.Memory, r.Allocated.Memory = 10_001, 70_000 }, grow, keep, size(110_000, 100), "", ""},
		{"an idle node under its baseline returns to it, and no further",
			func(r *wire.Reading, _ *wire.Rules) { r.Capacity.Memory, r.Allocated.Memory = 79_000, 0 }, grow, keep, size(80_000, 100), "", ""},
		{"a closed node reopens to its baseline at once",
			func(r *wire.Reading, _ *wire.Rules) { r.Capacity.Memory = 8000 }, grow, keep, size(80_000, 100), "", "reopens"},
		{"however busy its CPU is",
			func(r *wire.Reading, _ *wire.Rules) { use(r, 40_000, 100); r.Capacity = size(8000, 10) }, grow, drop, size(80_000, 100), "", ""},
		{"but only by what fits beside its usage",
			func(r *wire.Reading, _ *wire.Rules) {
				use(r, 65_000, 30)
				r.Capacity.Memory, r.Allocated.Memory = 8000, 10_000
			}, grow, keep, size(45_000, 100), "", ""},
		{"half way between the thresholds it reopens as far as evicts nobody",
			func(r *wire.Reading, _ *wire.Rules) {
				use(r, 75_000, 30)
				r.Capacity.Memory, r.Allocated.Memory = 8000, 60_000
			}, keep, keep, size(70_000, 100), "", ""},
		{"and not before",
			func(r *wire.Reading, _ *wire.Rules) { use(r, 80_000, 30); r.Capacity.Memory = 8000 }, keep, keep, size(8000, 100), "", "half way"},
		{"a step is large enough for the container that waits",
			func(r *wire.Reading, _ *wire.Rules) { use(r, 69_000, 30); r.Waiting = size(8000, 1) }, grow, keep, size(88_000, 100), "", ""},
		{"and is not taken if that could pass the dropoff threshold",
			func(r *wire.Reading, _ *wire.Rules) { use(r, 60_000, 30); r.Waiting = size(30_000, 1) }, grow, keep, size(80_000, 100), "", "would not admit"},
		{"a node that empties gives back what it gained",
			func(r *wire.Reading, _ *wire.Rules) {
				use(r, 6000, 3)
				r.Capacity.Memory, r.Allocated, r.Containers = 150_000, wire.Size{}, 0
			}, keep, keep, size(80_000, 100), "", "unused"},
		{"where YARN preempts, a drop stops just under what the node runs",
			func(r *wire.Reading, _ *wire.Rules) { use(r, 95_000, 30); r.PreemptionFloor.Memory = 79_999 }, drop, keep, size(79_999, 100), wire.SafeguardAllocation, ""},
		{"and so does a close",
			func(r *wire.Reading, _ *wire.Rules) {
				r.Taints, r.PreemptionFloor.Memory = []wire.TaintKey{wire.OOMTaint}, 59_999
			}, keep, keep, size(59_999, 100), wire.SafeguardAllocation, ""},
		{"a node that a restart left far under what it runs is raised to that",
			func(r *wire.Reading, _ *wire.Rules) { use(r, 80_000, 30); r.PreemptionFloor.Memory = 119_999 }, keep, keep, size(119_999, 100), wire.SafeguardAllocation, ""},
		{"a tainted node closes, however idle it is",
			func(r *wire.Reading, _ *wire.Rules) { r.Taints = []wire.TaintKey{wire.HighDiskTaint} }, keep, keep, size(8000, 100), wire.SafeguardFloor, "HighDiskTaint"},
		{"a pause wins over a taint",
			func(r *wire.Reading, _ *wire.Rules) { r.Taints, r.Paused = []wire.TaintKey{wire.OOMTaint}, true }, keep, keep, size(80_000, 100), wire.SafeguardFloor, ""},
		{"between the thresholds nothing changes",
			func(r *wire.Reading, _ *wire.Rules) { use(r, 80_000, 30) }, keep, keep, size(80_000, 100), "", "between"},
		{"growth stops at max_ratio times physical",
			func(r *wire.Reading, _ *wire.Rules) { r.Capacity.Memory, r.Allocated.Memory = 140_000, 140_000 }, grow, keep, size(150_000, 100), wire.SafeguardCap, ""},
		{"the node's own cap clamps the policy's",
			func(r *wire.Reading, _ *wire.Rules) { r.Bounds.Cap.Memory = 90_000 }, grow, keep, size(90_000, 100), wire.SafeguardCap, ""},
		{"a lowered cap applies at once, even to a node that cannot be read",
			func(r *wire.Reading, _ *wire.Rules) {
				r.Capacity.Memory, r.NodeUsage, r.SinceResize = 170_000, wire.Usage{}, ago(time.Second)
			}, keep, keep, size(150_000, 100), wire.SafeguardCap, ""},
		{"a baseline above max_ratio stays",
			func(_ *wire.Reading, p *wire.Rules) { p.Memory.MaxRatio = 0.5 }, grow, keep, size(80_000, 100), wire.SafeguardCap, ""},
		{"a small change is not worth a write",
			func(r *wire.Reading, _ *wire.Rules) { use(r, 68_500, 30) }, grow, keep, size(80_000, 100), wire.SafeguardMinChange, ""},
		{"growth waits out the interval",
			func(r *wire.Reading, _ *wire.Rules) { r.SinceResize = ago(20 * time.Second) }, grow, keep, size(80_000, 100), wire.SafeguardMinInterval, "40s more"},
		{"what new containers may use must fit under the dropoff threshold",
			func(r *wire.Reading, _ *wire.Rules) { r.ExpectedMemory = 35_000 }, grow, keep, size(90_000, 100), "", ""},
		{"a recent peak counts as used",
			func(r *wire.Reading, _ *wire.Rules) { r.Peak = 72_000 }, keep, keep, size(80_000, 100), "", "recent peak"},
		{"dirty pages stop growth, and are no pressure",
			func(r *wire.Reading, _ *wire.Rules) { r.Dirty = 59_000 }, keep, keep, size(80_000, 100), "", "dirty"},
		{"pressure drops by the distance beyond the threshold",
			func(r *wire.Reading, _ *wire.Rules) { use(r, 95_000, 30) }, drop, keep, size(70_000, 100), "", "drops by 10000 MiB"},
		{"a drop starts from what is allocated",
			func(r *wire.Reading, _ *wire.Rules) { use(r, 95_000, 30); r.Capacity.Memory = 150_000 }, drop, keep, size(70_000, 100), "", ""},
		{"memory pressure does not wait out the interval",
			func(r *wire.Reading, _ *wire.Rules) { use(r, 95_000, 30); r.SinceResize = ago(time.Second) }, drop, keep, size(70_000, 100), "", ""},
		{"the same pressure does not drop twice within the interval",
			func(r *wire.Reading, _ *wire.Rules) {
				use(r, 95_000, 30)
				r.Capacity.Memory, r.SinceResize = 70_000, ago(time.Second)
			}, drop, keep, size(70_000, 100), "", ""},
		{"slight pressure still closes the node",
			func(r *wire.Reading, _ *wire.Rules) { use(r, 85_001, 30) }, drop, keep, size(78_000, 100), "", ""},
		{"a drop stops at the floor",
			func(r *wire.Reading, _ *wire.Rules) { use(r, 95_000, 30); r.Allocated.Memory = 1000 }, drop, keep, size(8000, 100), wire.SafeguardFloor, ""},
		{"a drop never raises a node that someone closed",
			func(r *wire.Reading, _ *wire.Rules) { use(r, 95_000, 30); r.Capacity.Memory = 1024 }, drop, keep, size(1024, 100), wire.SafeguardFloor, ""},
		{"YARN's own limit is a second view",
			func(r *wire.Reading, _ *wire.Rules) { r.YARNLimit = 36_000 }, drop, keep, size(75_600, 100), "", "97.2% of what is left"},
		{"vcores grow when they are the ones that are full",
			func(r *wire.Reading, _ *wire.Rules) { r.CountsVCores, r.Allocated = true, size(40_000, 100) }, keep, grow, size(80_000, 150), "", ""},
		{"under the dominant calculator, CPU pressure takes extra vcores",
			func(r *wire.Reading, _ *wire.Rules) {
				use(r, 40_000, 100)
				r.CountsVCores, r.Capacity.VCores, r.Allocated.VCores = true, 150, 150
			}, keep, drop, size(80_000, 145), "", ""},
		{"under the default calculator, CPU pressure takes extra memory",
			func(r *wire.Reading, _ *wire.Rules) {
				use(r, 40_000, 100)
				r.Capacity.Memory, r.Allocated.Memory = 100_000, 100_000
			}, keep, drop, size(95_000, 100), "", "acts through memory"},
		{"it takes only what was added",
			func(r *wire.Reading, _ *wire.Rules) { use(r, 40_000, 100); r.Capacity = size(90_000, 120) }, keep, drop, size(80_000, 100), "", "only what Headroom added"},
		{"and nothing from a node at its baseline",
			func(r *wire.Reading, _ *wire.Rules) { use(r, 40_000, 100); r.CountsVCores = true }, keep, drop, size(80_000, 100), "", ""},
		{"under the default calculator, a busy CPU stops memory from growing",
			func(r *wire.Reading, _ *wire.Rules) { use(r, 40_000, 90) }, keep, keep, size(80_000, 100), "", "need CPU too"},
		{"CPU pressure waits out the interval",
			func(r *wire.Reading, _ *wire.Rules) {
				use(r, 40_000, 100)
				r.Capacity.Memory, r.SinceResize = 90_000, ago(time.Second)
			}, keep, drop, size(90_000, 100), wire.SafeguardMinInterval, ""},
		{"unknown node usage is not idle",
			func(r *wire.Reading, _ *wire.Rules) { r.NodeUsage.Memory = nil }, keep, keep, size(80_000, 100), "", "unknown"},
		{"unknown YARN usage is not idle",
			func(r *wire.Reading, _ *wire.Rules) { r.YARNUsage = wire.Usage{} }, keep, keep, size(80_000, 100), "", "unknown"},
		{"known pressure counts though the rest is unknown",
			func(r *wire.Reading, _ *wire.Rules) { use(r, 95_000, 30); r.YARNUsage = wire.Usage{} }, drop, keep, size(70_000, 100), "", ""},
		{"a paused node does not grow",
			func(r *wire.Reading, _ *wire.Rules) { r.Paused = true }, keep, keep, size(80_000, 100), "", "paused"},
		{"a paused node gives way to pressure, down to its baseline",
			func(r *wire.Reading, _ *wire.Rules) { use(r, 99_000, 30); r.Paused, r.Capacity.Memory = true, 120_000 }, drop, keep, size(80_000, 100), wire.SafeguardFloor, ""},
		{"a decommissioning node is left alone",
			func(r *wire.Reading, _ *wire.Rules) { use(r, 99_000, 30); r.State = "DECOMMISSIONING" }, keep, keep, size(80_000, 100), "", "left alone"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r, p := full(), rules()
			c.change(&r, &p)
			d := policy.Decide(r, p)
			if d.Memory != c.memory || d.CPU != c.cpu || d.Capacity != c.want {
				t.Errorf("got memory %s, cpu %s, %v; want %s, %s, %v\n%s", d.Memory, d.CPU, d.Capacity, c.memory, c.cpu, c.want, policy.Summary(d))
			}
			if c.safeguard != "" && !slices.Contains(d.Safeguards, c.safeguard) || c.safeguard == "" && len(d.Safeguards) > 0 {
				t.Errorf("safeguards are %v, want %q", d.Safeguards, c.safeguard)
			}
			if !strings.Contains(policy.Summary(d), c.reason) {
				t.Errorf("reasons %q lack %q", d.Reasons, c.reason)
			}
		})
	}
}

func TestReadingTotalsContainers(t *testing.T) {
	container := func(age *float64, usage wire.Usage) policy.Container {
		return policy.Container{AgeSeconds: age, Request: size(1000, 2), Usage: usage}
	}
	s := policy.Snapshot{Conditions: full().Conditions, Granted: size(4500, 9), Containers: []policy.Container{
		container(new(0.0), wire.Using(0, 0)),       // all of its request is to come
		container(new(50.0), wire.Using(200, 1)),    // half of the rest
		container(new(50.0), wire.Using(1500, 2.5)), // past its request already
		container(nil, wire.Using(100, 0)),          // steady
	}}
	r := s.Reading(rules())
	if r.Containers != 4 || r.Allocated != size(4500, 9) || r.ExpectedMemory != 1000+400+500 || r.ExpectedVCores != 2+0.5+1 {
		t.Errorf("got %d containers, %v allocated, %v and %v vcores expected", r.Containers, r.Allocated, r.ExpectedMemory, r.ExpectedVCores)
	}

	s.Containers[3].Usage = wire.Usage{}
	if r := s.Reading(rules()); r.YARNUsage != (wire.Usage{}) {
		t.Error("one container of unknown usage left YARN's usage known")
	}
}

func TestFloor(t *testing.T) {
	minimum, maximum, baseline := size(1024, 1), size(16_384, 8), size(65_536, 6)
	for name, c := range map[string]struct{ configured, want wire.Size }{
		"it defaults to the maximum allocation, within the baseline": {wire.Size{}, size(16_384, 6)},
		"it can be set for one resource":                             {size(4096, 0), size(4096, 6)},
		"it is never under YARN's minimum":                           {size(1, 1), size(1024, 1)},
	} {
		if got := policy.Floor(c.configured, minimum, maximum, baseline); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
