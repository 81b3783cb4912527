package simulation

import (
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/guard"
	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
)

// Kernel measures a node.
type Kernel struct{ *Node }

// Read moves the node on to the present.
func (k Kernel) Read() (host.Reading, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	now := time.Now()
	if k.at.IsZero() {
		k.begin(now)
	}
	k.advance(now)
	m := &k.model
	m.KillForMemory(func(policy.Container) int { return 0 }, func(*container) {
		k.outcomes.KernelOOMKills++
		k.guard.post(guard.Event{Time: now, KernelKills: 1, Short: true})
	})
	physical := m.Conditions.Physical
	// The fuller a node is, the more of its time goes to reclaiming the page cache.
	stalls := capacitywire.Stalls{Memory: 0.01 * float64(m.Used()) / float64(physical.Memory)}
	return host.Reading{Memory: physical.Memory, CPUs: float64(physical.VCores), Used: m.Used(), CPUTime: k.cpuTime, Load: new(m.Load), Stalls: &stalls}, nil
}

// Cgroups measures a node's containers.
type Cgroups struct{ *Node }

// Read returns one reading for each container.
func (c Cgroups) Read(refs []host.ContainerRef) []host.ContainerReading {
	c.mu.Lock()
	defer c.mu.Unlock()
	readings := make([]host.ContainerReading, len(refs))
	for i, ref := range refs {
		if found := c.find(ref.ID); found != nil {
			readings[i] = host.ContainerReading{Used: found.Used, CPUTime: found.Data, Age: c.at.Sub(found.Known.GrantedAt)}
		} else {
			readings[i].Err = host.ErrNoProcess
		}
	}
	return readings
}

// Find finds none beyond those that the NodeManager lists.
func (Cgroups) Find() ([]host.ContainerRef, error) { return nil, nil }

// SetOOMScore changes nothing: this OOM killer goes by size alone.
func (Cgroups) SetOOMScore(host.ContainerRef, int) error { return nil }
