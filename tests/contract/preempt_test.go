package contract

import (
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
)

func (c *cluster) preempt(t *testing.T, to wire.Size) {
	t.Helper()
	c.armed = true
	_, err := c.rm.Preempt(t.Context(), c.NodeManager.ID(), to)
	check(t, err)
}

// preemptAndDisarm is the sequence of an eviction, with a container waiting to take any room that it leaves.
func preemptAndDisarm(t *testing.T, c *cluster) {
	c.resize(t, slots(2))
	app := c.submit(t, 5, slot)
	all := c.admit(t, 5)
	var previous time.Time
	for _, container := range all {
		at, err := c.admin.GrantedAt(t.Context(), container.ID)
		check(t, err)
		if !at.After(previous) || time.Since(at).Abs() > waitTimeout {
			t.Fatalf("%s was granted at %v, and the one before it at %v", container.ID, at, previous)
		}
		previous = at
	}

	// The floor is short of vcores too, which must not cost a further victim.
	floor := size(slot.Memory, 2)
	allocated := c.resize(t, floor).Allocated
	c.preempt(t, size(allocated.Memory-2*slot.Memory+1, allocated.VCores))
	c.disarm(t, floor)
	victims := map[string]int{all[3].ID: hadoop.ExitPreempted, all[4].ID: hadoop.ExitPreempted}
	awaitExits(t, app, victims)
	equal(t, "survivors", c.awaitRunning(t, 3), all[:3])

	// On a node that is still armed this kills, as StickyDeadline shows.
	lower := size(slot.Memory, 1)
	c.rawResize(t, c.NodeManager.ID(), lower, -1)
	awaitCapacity(t, c.nm, lower)
	time.Sleep(quiet)
	awaitExits(t, app, victims)
	equal(t, "survivors of a later shrink", c.awaitRunning(t, 3), all[:3])
}
