package simulation

import (
	"cmp"
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/guard"
	"github.com/headroom-scheduler/headroom/internal/node/host"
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
	k.killForMemory()
	// The fuller a node is, the more of its time goes to reclaiming the page cache.
	stalls := capacitywire.Stalls{Memory: 0.01 * float64(k.used) / float64(k.physical.Memory)}
	return host.Reading{Memory: k.physical.Memory, CPUs: float64(k.physical.VCores), Used: k.used, CPUTime: k.cpuTime, Load: new(k.load), Stalls: &stalls}, nil
}

// killForMemory is the OOM killer, which takes the largest first. The caller holds n.mu.
func (n *Node) killForMemory() {
	for n.used > n.physical.Memory {
		n.remove(slices.MaxFunc(n.running, func(a, b *container) int { return cmp.Compare(a.used(), b.used()) }))
		n.outcomes.KernelOOMKills++
		n.guard.post(guard.Event{Time: n.at, KernelKills: 1, Short: true})
	}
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
			readings[i] = host.ContainerReading{Used: found.used(), CPUTime: found.cpuTime, Age: c.at.Sub(found.started)}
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
