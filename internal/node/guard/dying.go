package guard

import (
	"maps"
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
)

// Dying is the list of victims at one moment.
type Dying struct {
	// Generation rises with each claim, the guard's own included.
	Generation uint64
	// Held is the memory that counts as freed, by container.
	Held map[string]wire.MiB
	// Stuck has those that have outlasted SIGKILL. Their memory does not count as freed,
	// and taking them again would not help.
	Stuck map[string]bool
}

// Mark returns a copy of containers in which the victims are Dying, with what they hold
// as their usage, or Stuck. It adds those that are not listed: the NodeManager drops a
// container as soon as its shell has exited, long before a large JVM has freed its memory.
func (d Dying) Mark(containers []policy.Container) []policy.Container {
	marked := slices.Clone(containers)
	for _, id := range slices.Sorted(maps.Keys(d.Held)) {
		if !slices.ContainsFunc(containers, func(c policy.Container) bool { return c.ID == id }) {
			marked = append(marked, policy.Container{ID: id})
		}
	}
	for i := range marked {
		c := &marked[i]
		if held, dying := d.Held[c.ID]; dying {
			c.Dying, c.Usage.Memory = true, &held
		}
		c.Stuck = c.Stuck || d.Stuck[c.ID]
	}
	return marked
}

// Dying returns the list, without any I/O. Take it before the reading that it is to go
// with: the other way round, memory that is freed in between counts as still needed.
func (g *Guard) Dying() Dying {
	generation, claims := g.list.copy()
	// The workflow signals through YARN, and so may take those that the guard could not.
	return dyingOf(generation, slices.DeleteFunc(claims, claim.givenUp))
}

func dyingOf(generation uint64, claims []claim) Dying {
	d := Dying{Generation: generation, Held: map[string]wire.MiB{}, Stuck: map[string]bool{}}
	for _, c := range claims {
		if !c.freeing() {
			d.Stuck[c.victim.Container] = true
		} else {
			d.Held[c.victim.Container] = c.held()
		}
	}
	return d
}

// Claim puts victims on the list, before they are signalled or preempted. It refuses if
// anyone has claimed since that generation, for then they were chosen on an old reading.
func (g *Guard) Claim(generation uint64, victims []eventwire.Victim) bool {
	claimed := g.list.claim(generation, victims, true, time.Now())
	if claimed {
		g.alarm.Ring()
	}
	return claimed
}

// Release takes back a claim that was not carried out. Those sent SIGKILL meanwhile stay.
func (g *Guard) Release(victims []eventwire.Victim) {
	g.list.release(victims)
	g.alarm.Ring()
}
