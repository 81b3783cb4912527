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
