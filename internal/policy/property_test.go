package policy_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// world is a random node under random, valid rules.
type world struct {
	*rand.Rand
	snapshot policy.Snapshot
	rules    wire.Rules
}

// forWorlds runs a property on seeded worlds. It must be put to the test in a fair share of them.
func forWorlds(t *testing.T, property func(t *testing.T, seed uint64, w world) (exercised bool)) {
	t.Helper()
	const worlds = 20_000
	exercised := 0
	for seed := uint64(0); seed < worlds && !t.Failed(); seed++ {
		w := newWorld(seed)
		if flaw := (wire.Policy{Mode: wire.Active, Rules: w.rules}).Validate(); flaw != nil {
			t.Fatalf("seed %d: %v", seed, flaw)
		}
		if property(t, seed, w) {
			exercised++
		}
	}
	if !t.Failed() && exercised < worlds/20 {
		t.Errorf("only %d of %d worlds exercised the property", exercised, worlds)
	}
}

func (w world) between(low, high float64) float64 { return low + w.Float64()*(high-low) }
func (w world) sometimes() bool                   { return w.IntN(5) == 0 }

func (w world) scaled(s wire.Size, low, high float64) wire.Size {
	return size(max(1, wire.MiB(float64(s.Memory)*w.between(low, high))), max(1, int(float64(s.VCores)*w.between(low, high))))
}

func (w world) thresholds() wire.Thresholds {
	t := wire.Thresholds{Overcommit: w.between(0.4, 0.85), ChangeRatio: w.between(0.1, 2), MaxRatio: w.between(0.8, 3), MinChangeShare: w.between(0, 0.05)}
	t.Dropoff = w.between(t.Overcommit+0.01, 1)
	return t
}

func newWorld(seed uint64) world {
	w := world{Rand: rand.New(rand.NewPCG(seed, 0))}
	w.rules = wire.Rules{
		Memory: w.thresholds(), CPU: w.thresholds(), FillThreshold: w.between(0.5, 1),
		MinInterval: wire.Duration(time.Duration(1+w.IntN(60)) * time.Second), Warmup: wire.Duration(time.Duration(w.IntN(200)) * time.Second),
	}
	s := &w.snapshot
	s.Physical = size(wire.MiB(2048+w.IntN(1<<19)), 2+w.IntN(127))
	s.Baseline, s.Capacity = w.scaled(s.Physical, 0.5, 1.1), w.scaled(s.Physical, 0.1, 2)
	s.Bounds.Floor = w.scaled(s.Baseline, 0.01, 0.5)
	s.CountsVCores, s.Paused = w.IntN(2) == 0, w.IntN(10) == 0
	if w.sometimes() {
		s.Bounds.Cap = w.scaled(s.Baseline, 1, 2)
	}
	if w.sometimes() {
		s.SinceResize = ago(time.Duration(w.IntN(60)) * time.Second)
	}
	if w.sometimes() {
		s.Peak, s.Dirty, s.YARNLimit = w.scaled(s.Physical, 0, 1).Memory, w.scaled(s.Physical, 0, 0.1).Memory, w.scaled(s.Physical, 0.3, 1).Memory
	}

	count := 1 + w.IntN(8)
	allocated, used := w.scaled(s.Capacity, 0.6, 1.2), w.scaled(s.Physical, 0, 0.95)
	each := wire.Using(used.Memory/wire.MiB(count), float64(used.VCores)/float64(count))
	for range count {
		request := size(max(1, allocated.Memory/wire.MiB(count)), max(1, allocated.VCores/count))
		s.Containers = append(s.Containers, policy.Container{Request: request, Usage: each, AgeSeconds: new(w.between(0, 1000))})
	}
	s.YARNUsage = wire.Using(used.Memory, float64(used.VCores))
	s.NodeUsage = wire.Using(used.Memory+w.scaled(s.Physical, 0, 0.05).Memory, float64(used.VCores)+w.between(0, 0.5))
	return w
}

func (w world) decide() wire.Decision { return policy.Decide(w.snapshot.Reading(w.rules), w.rules) }

func TestEveryChangeIsWithinBounds(t *testing.T) {
	forWorlds(t, func(t *testing.T, seed uint64, w world) bool {
		s, to := w.snapshot, w.decide().Capacity
		check := func(name string, from, to, floor, baseline, local int, ratio float64, physical int) {
			ceiling := int(ratio * float64(physical))
			if local > 0 {
				ceiling = min(ceiling, local)
			}
			if to != from && (to < floor || to > max(ceiling, baseline)) {
				t.Errorf("seed %d: %s goes from %d to %d, outside %d to %d", seed, name, from, to, floor, max(ceiling, baseline))
			}
		}
		check("memory", int(s.Capacity.Memory), int(to.Memory), int(s.Bounds.Floor.Memory), int(s.Baseline.Memory), int(s.Bounds.Cap.Memory), w.rules.Memory.MaxRatio, int(s.Physical.Memory))
		check("vcores", s.Capacity.VCores, to.VCores, s.Bounds.Floor.VCores, s.Baseline.VCores, s.Bounds.Cap.VCores, w.rules.CPU.MaxRatio, s.Physical.VCores)
		if err := policy.CheckResize(s.Conditions, w.rules, to); err != nil {
			t.Errorf("seed %d: an agent would refuse the policy's own decision: %v", seed, err)
		}
		return to != s.Capacity
	})
}

func TestMoreUsageNeverGivesMoreCapacity(t *testing.T) {
	forWorlds(t, func(t *testing.T, seed uint64, w world) bool {
		before, s := w.decide().Capacity, &w.snapshot
		var memory wire.MiB
		var vcores float64
		if w.IntN(3) > 0 {
			memory = w.scaled(s.Physical, 0, 0.3).Memory
		}
		if w.IntN(3) > 0 {
			vcores = w.between(0, 0.3) * float64(s.Physical.VCores)
		}
		raise := func(u *wire.Usage) { *u = wire.Using(*u.Memory+memory, *u.VCores+vcores) }
		if raise(&s.NodeUsage); !w.sometimes() {
			raise(&s.YARNUsage)
			raise(&s.Containers[0].Usage)
		}
		after := w.decide().Capacity
		if after.Exceeds(before) {
			t.Errorf("seed %d: %v and %.1f vcores more in use take the node to %v, and not %v", seed, memory, vcores, after, before)
		}
		return after != before
	})
}

func TestUnknownUsageNeverGrowsANode(t *testing.T) {
	forWorlds(t, func(t *testing.T, seed uint64, w world) bool {
		s := &w.snapshot
		wouldGrow := w.decide().Capacity.Exceeds(s.Capacity)
		usage := []*wire.Usage{&s.NodeUsage, &s.YARNUsage, &s.Containers[0].Usage}[w.IntN(3)]
		if w.IntN(2) == 0 {
			usage.Memory = nil
		} else {
			usage.VCores = nil
		}
		if to := w.decide().Capacity; to.Exceeds(s.Capacity) {
			t.Errorf("seed %d: grew from %v to %v", seed, s.Capacity, to)
		}
		return wouldGrow
	})
}

// The node is looked at each second, as an agent does, and its containers never change.
func TestSteadyInputSettlesAndStopsWriting(t *testing.T) {
	forWorlds(t, func(t *testing.T, seed uint64, w world) bool {
		s, interval := &w.snapshot, w.rules.MinInterval.Std()
		var rose, fell wire.Size
		for writes, hasty := 0, 0; ; writes++ {
			to := w.decide().Capacity
			if to != s.Capacity && s.SinceResize != nil && s.SinceResize.Std() < interval {
				hasty++
			}
			if to == s.Capacity {
				s.SinceResize = ago(interval)
				if to = w.decide().Capacity; to == s.Capacity {
					return writes > 0
				}
			}
			change := size(to.Memory-s.Capacity.Memory, to.VCores-s.Capacity.VCores)
			rose, fell = rose.Max(change), fell.Min(change)
			switch {
			case rose.Memory > 0 && fell.Memory < 0, rose.VCores > 0 && fell.VCores < 0:
				t.Errorf("seed %d: the size went both up and down", seed)
			case hasty > 1:
				t.Errorf("seed %d: %d writes came within the interval", seed, hasty)
			case writes > 5000:
				t.Errorf("seed %d: still writing after %d resizes", seed, writes)
			}
			if t.Failed() {
				return true
			}
			s.Capacity, s.SinceResize = to, ago(interval/2)
		}
	})
}
