package policytest

import (
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

// Noon is the present in tests of a node.
var Noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// EvictionRules are Rules with eviction, disks and taints.
func EvictionRules() policywire.Rules {
	r := Rules()
	r.Eviction = policywire.EvictionRules{
		Threshold: 0.90, Extreme: 0.93, Critical: 0.95, SignalBudget: 2,
		Protect: policywire.Protection{Priority: 9, Queues: []string{"root.prod"}, Tags: []string{"Critical"}},
	}
	r.Disk = policywire.DiskRules{Threshold: 0.85, KillsPerHour: 1}
	r.Taints = policywire.TaintRules{Load: 4, Stall: 0.4, Left: 0.2, Sustain: wire.Duration(time.Minute), Hold: wire.Duration(5 * time.Minute)}
	return r
}

// EvictionCase is a closed node of 100,000 MiB that uses 91,000, of which 5,000 are outside YARN.
type EvictionCase struct {
	policy.Snapshot
	Rules    policywire.Rules
	Progress evictionwire.Progress
}

// NewEvictionCase returns a fresh case.
func NewEvictionCase() *EvictionCase {
	s := &EvictionCase{Rules: EvictionRules(), Progress: evictionwire.Progress{Shortage: evictionwire.ShortOfMemory}}
	s.Conditions = capacitywire.Conditions{Physical: Size(100_000, 100), Baseline: Size(80_000, 100), Capacity: Size(8000, 100), Bounds: capacitywire.Bounds{Floor: Size(8000, 4)}}
	for _, c := range []struct {
		id     string
		memory wire.MiB
		age    float64
	}{{"master", 46_000, 4000}, {"old", 10_000, 3000}, {"middle", 10_000, 2000}, {"young", 10_000, 1500}, {"youngest", 10_000, 1000}} {
		s.Containers = append(s.Containers, policy.Container{
			ID: c.id, App: "app-" + c.id, Master: c.id == "master", Request: Size(20_000, 1), Usage: wire.Using(c.memory, 1), AgeSeconds: &c.age,
		})
	}
	s.Outside(5000)
	return s
}

// Container returns the container of that id.
func (s *EvictionCase) Container(id string) *policy.Container {
	for i, c := range s.Containers {
		if c.ID == id {
			return &s.Containers[i]
		}
	}
	panic("no container " + id)
}

// Outside sets what others use, and adds up the totals.
func (s *EvictionCase) Outside(memory wire.MiB) {
	var yarn wire.MiB
	for _, c := range s.Containers {
		yarn += *c.Usage.Memory
	}
	s.YARNUsage, s.NodeUsage = wire.Using(yarn, 5), wire.Using(yarn+memory, 5)
}

// SetUsage sets the memory that a container uses.
func (s *EvictionCase) SetUsage(id string, memory wire.MiB) {
	others := *s.NodeUsage.Memory - *s.YARNUsage.Memory
	s.Container(id).Usage.Memory = &memory
	s.Outside(others)
}

// GrantAll makes YARN's order known: that of the containers' ages.
func (s *EvictionCase) GrantAll() {
	s.Granted = wire.Size{}
	for i, c := range s.Containers {
		s.Containers[i].GrantedAt = Noon.Add(-time.Duration(*c.AgeSeconds) * time.Second)
		s.Granted = s.Granted.Plus(c.Request)
	}
}

// ProtectAll leaves no ordinary container.
func (s *EvictionCase) ProtectAll() {
	for i := range s.Containers {
		s.Containers[i].Priority = 9 + i
	}
}
