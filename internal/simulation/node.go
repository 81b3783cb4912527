// Package simulation makes up the nodes of a cluster: their kernels, their containers and
// their YARN. Nothing here starts or signals a process. Real agents run on top of it.
package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/headroom-scheduler/headroom/internal/tracefile"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Of a node's memory, the baseline leaves some to what runs outside YARN, which uses half of that.
const (
	memory   = 96 * wire.GiB
	reserved = 10 * wire.GiB
)

// Node is one machine, under an endless backlog. It moves on whenever its kernel is read.
type Node struct {
	Host, Class        string
	physical, baseline wire.Size
	cluster            *Cluster
	number             int

	mu       sync.Mutex
	random   *rand.Rand
	at       time.Time
	capacity wire.Size
	running  []*container // oldest first
	next     *tracefile.Container
	launched int
	used     wire.MiB
	cpuTime  time.Duration
	load     float64 // the cores that the containers want
	guard    guardState
	outcomes Outcomes
}

type container struct {
	*tracefile.Container
	id, app string
	started time.Time
	sample  int // the index of the one that holds now
	cpuTime time.Duration
}

func (c *container) used() wire.MiB { return wire.MiB(c.Samples[c.sample].Memory) }

// newNode returns a node that is full. Every second one has twice the cores.
func newNode(cluster *Cluster, number int, seed uint64) *Node {
	cores := 16 << (number % 2)
	n := &Node{
		Host: fmt.Sprintf("simulated-%04d", number+1), Class: fmt.Sprintf("simulated-%dc", cores),
		physical: wire.Size{Memory: memory, VCores: cores}, baseline: wire.Size{Memory: memory - reserved, VCores: cores},
		cluster: cluster, number: number, random: rand.New(rand.NewPCG(seed, uint64(number))),
	}
	n.capacity = n.baseline
	n.guard.open()
	n.schedule()
	return n
}

// advance runs the node up to a time. The caller holds n.mu.
func (n *Node) advance(now time.Time) {
	elapsed := float64(now.Sub(n.at))
	n.at = now
	before := len(n.running)
	n.running = slices.DeleteFunc(n.running, func(c *container) bool { return now.Sub(c.started).Seconds() > c.Lifetime() })
	n.outcomes.ContainersFinished += before - len(n.running)
	n.schedule()

	n.used, n.load = reserved/2, 0
	for _, c := range n.running {
		for age := now.Sub(c.started).Seconds(); c.sample+1 < len(c.Samples) && c.Samples[c.sample+1].Seconds <= age; {
			c.sample++
		}
		vcores := float64(c.Samples[c.sample].VCores)
		c.cpuTime += time.Duration(vcores * elapsed)
		n.used, n.load = n.used+c.used(), n.load+vcores
	}
	n.cpuTime += time.Duration(min(n.load, float64(n.physical.VCores)) * elapsed)
}

// schedule starts what fits, in order and by memory alone, as YARN's default calculator does.
func (n *Node) schedule() {
	for {
		if n.next == nil {
			n.next = &n.cluster.backlog[n.random.IntN(len(n.cluster.backlog))]
		}
		if n.allocated().Memory+n.next.Request.Memory > n.capacity.Memory {
			return
		}
		n.launched++
		// Each is an application of its own, so that no signal budget ties the nodes together.
		app := fmt.Sprintf("%d_%d%06d", n.cluster.started.UnixMilli(), n.number+1, n.launched)
		n.running = append(n.running, &container{Container: n.next, id: "container_" + app + "_01_000002", app: "application_" + app, started: n.at})
		n.next = nil
	}
}

func (n *Node) allocated() (total wire.Size) {
	for _, c := range n.running {
		total = total.Plus(c.Request)
	}
	return total
}

// find returns the container that an id names, its own or its application's, or nil.
func (n *Node) find(id string) *container {
	if i := slices.IndexFunc(n.running, func(c *container) bool { return c.id == id || c.app == id }); i >= 0 {
		return n.running[i]
	}
	return nil
}

// evict ends a container at once, and reports whether it was running.
func (n *Node) evict(id string) bool {
	victim := n.find(id)
	if victim != nil {
		n.remove(victim)
		n.outcomes.Evictions++
	}
	return victim != nil
}

func (n *Node) remove(victim *container) {
	n.used -= victim.used()
	n.running = slices.DeleteFunc(n.running, func(c *container) bool { return c == victim })
}
