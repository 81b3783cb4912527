package policy_test

import (
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func evictionRules() wire.Rules {
	r := rules()
	r.Eviction = wire.EvictionRules{
		Threshold: 0.90, Extreme: 0.93, Critical: 0.95, SignalBudget: 2,
		Protect: wire.Protection{Priority: 9, Queues: []string{"root.prod"}, Tags: []string{"Critical"}},
	}
	r.Disk = wire.DiskRules{Threshold: 0.85, KillsPerHour: 1}
	r.Taints = wire.TaintRules{Load: 4, Stall: 0.4, Left: 0.2, Sustain: wire.Duration(time.Minute), Hold: wire.Duration(5 * time.Minute)}
	return r
}

// scene is a closed node of 100,000 MiB that uses 91,000, of which 5,000 are outside YARN.
type scene struct {
	policy.Snapshot
	rules    wire.Rules
	progress wire.Progress
}

func newScene() *scene {
	s := &scene{rules: evictionRules(), progress: wire.Progress{Shortage: wire.ShortOfMemory}}
	s.Conditions = wire.Conditions{Physical: size(100_000, 100), Baseline: size(80_000, 100), Capacity: size(8000, 100), Bounds: wire.Bounds{Floor: size(8000, 4)}}
	for _, c := range []struct {
		id     string
		memory wire.MiB
		age    float64
	}{{"master", 46_000, 4000}, {"old", 10_000, 3000}, {"middle", 10_000, 2000}, {"young", 10_000, 1500}, {"youngest", 10_000, 1000}} {
		s.Containers = append(s.Containers, policy.Container{
			ID: c.id, App: "app-" + c.id, Master: c.id == "master", Request: size(20_000, 1), Usage: wire.Using(c.memory, 1), AgeSeconds: &c.age,
		})
	}
	s.outside(5000)
	return s
}

func (s *scene) the(id string) *policy.Container {
	for i, c := range s.Containers {
		if c.ID == id {
			return &s.Containers[i]
		}
	}
	panic("no container " + id)
}

// outside sets what others use, and adds up the totals.
func (s *scene) outside(memory wire.MiB) {
	var yarn wire.MiB
	for _, c := range s.Containers {
		yarn += *c.Usage.Memory
	}
	s.YARNUsage, s.NodeUsage = wire.Using(yarn, 5), wire.Using(yarn+memory, 5)
}

func (s *scene) hold(id string, memory wire.MiB) {
	others := *s.NodeUsage.Memory - *s.YARNUsage.Memory
	s.the(id).Usage.Memory = &memory
	s.outside(others)
}

// granted makes YARN's order known: that of the containers' ages.
func (s *scene) granted() {
	s.Granted = wire.Size{}
	for i, c := range s.Containers {
		s.Containers[i].GrantedAt = noon.Add(-time.Duration(*c.AgeSeconds) * time.Second)
		s.Granted = s.Granted.Plus(c.Request)
	}
}

func (s *scene) protectAll() {
	for i := range s.Containers {
		s.Containers[i].Priority = 9 + i
	}
}
