package policytest

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/policy/capacity"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

// World is a random node under random, valid rules.
type World struct {
	*rand.Rand
	Snapshot policy.Snapshot
	Rules    policywire.Rules
}

// ForWorlds runs a property on seeded worlds. It must be put to the test in a fair share of them.
func ForWorlds(t *testing.T, property func(t *testing.T, seed uint64, w World) (exercised bool)) {
	t.Helper()
	const worlds = 20_000
	exercised := 0
	for seed := uint64(0); seed < worlds && !t.Failed(); seed++ {
		w := newWorld(seed)
		if invalid := (policywire.Policy{Mode: policywire.Active, Rules: w.Rules}).Validate(); invalid != nil {
			t.Fatalf("seed %d: %v", seed, invalid)
		}
		if property(t, seed, w) {
			exercised++
		}
	}
	if !t.Failed() && exercised < worlds/20 {
		t.Errorf("only %d of %d worlds exercised the property", exercised, worlds)
	}
}

// Between draws a number.
func (w World) Between(low, high float64) float64 { return low + w.Float64()*(high-low) }

// Sometimes is true one time in five.
func (w World) Sometimes() bool { return w.IntN(5) == 0 }

// Scaled multiplies each resource by a drawn number.
func (w World) Scaled(s wire.Size, low, high float64) wire.Size {
	return Size(max(1, wire.MiB(float64(s.Memory)*w.Between(low, high))), max(1, int(float64(s.VCores)*w.Between(low, high))))
}

func (w World) thresholds() policywire.Thresholds {
	t := policywire.Thresholds{Overcommit: w.Between(0.4, 0.85), ChangeRatio: w.Between(0.1, 2), MaxRatio: w.Between(0.8, 3), MinChangeShare: w.Between(0, 0.05)}
	t.Dropoff = w.Between(t.Overcommit+0.01, 1)
	return t
}

func newWorld(seed uint64) World {
	w := World{Rand: rand.New(rand.NewPCG(seed, 0))}
	w.Rules = policywire.Rules{
		Memory: w.thresholds(), CPU: w.thresholds(), FillThreshold: w.Between(0.5, 1),
		MinInterval: wire.Duration(time.Duration(1+w.IntN(60)) * time.Second), Warmup: wire.Duration(time.Duration(w.IntN(200)) * time.Second),
	}
	s := &w.Snapshot
	s.Physical = Size(wire.MiB(2048+w.IntN(1<<19)), 2+w.IntN(127))
	s.Baseline, s.Capacity = w.Scaled(s.Physical, 0.5, 1.1), w.Scaled(s.Physical, 0.1, 2)
	s.Bounds.Floor = w.Scaled(s.Baseline, 0.01, 0.5)
	s.CountsVCores, s.Paused = w.IntN(2) == 0, w.IntN(10) == 0
	if w.Sometimes() {
		s.Bounds.Cap = w.Scaled(s.Baseline, 1, 2)
	}
	if w.Sometimes() {
		s.SinceResize = Ago(time.Duration(w.IntN(60)) * time.Second)
	}
	if w.Sometimes() {
		s.Peak, s.Dirty, s.YARNLimit = w.Scaled(s.Physical, 0, 1).Memory, w.Scaled(s.Physical, 0, 0.1).Memory, w.Scaled(s.Physical, 0.3, 1).Memory
	}

	count := 1 + w.IntN(8)
	allocated, used := w.Scaled(s.Capacity, 0.6, 1.2), w.Scaled(s.Physical, 0, 0.95)
	each := wire.Using(used.Memory/wire.MiB(count), float64(used.VCores)/float64(count))
	for range count {
		request := Size(max(1, allocated.Memory/wire.MiB(count)), max(1, allocated.VCores/count))
		s.Containers = append(s.Containers, policy.Container{Request: request, Usage: each, AgeSeconds: new(w.Between(0, 1000))})
	}
	s.YARNUsage = wire.Using(used.Memory, float64(used.VCores))
	s.NodeUsage = wire.Using(used.Memory+w.Scaled(s.Physical, 0, 0.05).Memory, float64(used.VCores)+w.Between(0, 0.5))
	return w
}

// Decide is the policy's decision for the node.
func (w World) Decide() capacitywire.Decision {
	return capacity.Decide(capacity.Read(w.Snapshot, w.Rules), w.Rules)
}
