// Package simulation makes up the nodes of a cluster: their kernels, their containers and
// their YARN. Nothing here starts or signals a process. Real agents run on top of it.
package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/headroom-scheduler/headroom/internal/backtest/tracefile"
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
	request wire.Size
	started time.Time
	sample  int // the index of the one that holds now
	cpuTime time.Duration
	// Copies of that sample and of the age at which it ends. To reach into thousands of traces each second is dear.
	now   tracefile.Sample
	until float64
}

func (c *container) used() wire.MiB { return wire.MiB(c.now.Memory) }

// age moves the container on, and reports whether it has ended.
func (c *container) age(now time.Time) (ended bool) {
	age := now.Sub(c.started).Seconds()
	if age < c.until {
		return false
	}
	for c.sample+1 < len(c.Samples) && c.Samples[c.sample+1].Seconds <= age {
		c.sample++
	}
	if c.now, c.until = c.Samples[c.sample], c.Lifetime(); c.sample+1 < len(c.Samples) {
		c.until = c.Samples[c.sample+1].Seconds
	}
	return age > c.Lifetime()
}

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
	n.running = slices.DeleteFunc(n.running, func(c *container) bool { return c.age(now) })
	n.outcomes.ContainersFinished += before - len(n.running)
	n.schedule()

	n.used, n.load = reserved/2, 0
	for _, c := range n.running {
		vcores := float64(c.now.VCores)
		c.cpuTime += time.Duration(vcores * elapsed)
		n.used, n.load = n.used+c.used(), n.load+vcores
	}
	n.cpuTime += time.Duration(min(n.load, float64(n.physical.VCores)) * elapsed)
}

// schedule starts what fits, in order and by memory alone, as YARN's default calculator does.
func (n *Node) schedule() {
	for allocated := n.allocated().Memory; ; {
		if n.next == nil {
			n.next = &n.cluster.backlog[n.random.IntN(len(n.cluster.backlog))]
		}
		if allocated += n.next.Request.Memory; allocated > n.capacity.Memory {
			return
		}
		n.launched++
		// Each is an application of its own, so that no signal budget ties the nodes together.
		app := fmt.Sprintf("%d_%d%06d", n.cluster.started.UnixMilli(), n.number+1, n.launched)
		n.running = append(n.running, &container{
			Container: n.next, id: "container_" + app + "_01_000002", app: "application_" + app, request: n.next.Request, started: n.at, now: n.next.Samples[0],
		})
		n.next = nil
	}
}

func (n *Node) allocated() (total wire.Size) {
	for _, c := range n.running {
		total = total.Plus(c.request)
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
