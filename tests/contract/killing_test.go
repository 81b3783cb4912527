package contract

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
)

// slot is the size of every container here, masters included.
var slot = hadoop.MasterRequest

func slots(n int) wire.Size { return size(slot.Memory*wire.MiB(n), baseline.VCores) }

// admit makes room for one container at a time, until the node runs count of them.
// YARN knows a container's age only to the millisecond, and breaks ties arbitrarily.
func (c *cluster) admit(t *testing.T, count int) (containers []yarn.Container) {
	t.Helper()
	for n := 2; n <= count; n++ {
		c.resize(t, slots(n))
		containers = c.awaitRunning(t, n)
	}
	return containers
}

// preemptionOrder uses two jobs, so that one master is newer than other containers.
func preemptionOrder(t *testing.T, c *cluster) {
	c.resize(t, slots(2))
	older := c.submit(t, 2, slot)
	c.admit(t, 3)
	c.resize(t, slots(5))
	newer := c.submit(t, 2, slot) // The second waits, which keeps the job alive.
	all := c.awaitRunning(t, 5)

	c.preempt(t, slots(3))
	equal(t, "survivors", c.awaitRunning(t, 3), []yarn.Container{all[0], all[1], all[3]})
	awaitExits(t, older, map[string]int{all[2].ID: hadoop.ExitPreempted})
	awaitExits(t, newer, map[string]int{all[4].ID: hadoop.ExitPreempted})

	c.preempt(t, slots(1))
	eventually(t, func() error {
		if report := c.report(t, newer.ID); report.MastersPreempted == 0 {
			return fmt.Errorf("the newer master was not preempted: %+v", report)
		}
		return nil
	})
	equal(t, "preemptions of the older master", c.report(t, older.ID).MastersPreempted, 0)
}

func stickyDeadline(t *testing.T, c *cluster) {
	id := c.NodeManager.ID()
	c.resize(t, slots(2))
	app := c.submit(t, 3, slot)
	all := c.admit(t, 4)

	// Everything fits, so this only sets the deadline. The node grows in vcores alone:
	// spare memory could go to a request that the master has yet to withdraw.
	c.preempt(t, slots(4).Plus(size(0, 1)))
	c.rawResize(t, id, slots(4).Plus(size(0, 2)), -1)
	c.rawResize(t, id, slots(3), -1)
	awaitExits(t, app, map[string]int{all[3].ID: hadoop.ExitPreempted})
	c.awaitRunning(t, 3) // A victim stays allocated until its node reports it gone.

	// The deadline is still in force, and to disarm the node moves it out of reach.
	node := c.disarm(t, slots(1))
	equal(t, "allocation", node.Allocated.Memory, slots(3).Memory)
	time.Sleep(quiet)
	equal(t, "containers after the product's shrink", c.awaitRunning(t, 3), all[:3])

	c.rawResize(t, id, slots(1), 0)
	time.Sleep(quiet)
	equal(t, "containers after timeout 0 with an unchanged size", c.awaitRunning(t, 3), all[:3])

	c.post(t, "/nodes/"+id+"/resource", fmt.Sprintf(`{"resource":{"memory":%d,"vCores":8}}`, int64(slots(2).Memory)))
	equal(t, "containers after a shrink with no timeout", c.awaitRunning(t, 2), all[:2])
}

func signals(t *testing.T, c *cluster) {
	app := c.submit(t, 3, slot)
	all := c.awaitRunning(t, 4)

	c.recorded(t, "signal", func(rm *yarn.ResourceManager, _ *yarn.NodeManager) {
		check(t, rm.Signal(t.Context(), all[1].ID, yarn.Terminate))
		check(t, c.rm.Signal(t.Context(), all[2].ID, yarn.Kill))
		awaitExits(t, app, map[string]int{all[1].ID: 143, all[2].ID: 137})
		if err := rm.Signal(t.Context(), all[1].ID, yarn.Terminate); !errors.Is(err, yarn.ErrContainerGone) {
			t.Errorf("signalling a container that has ended gave %v", err)
		}
	})
	if _, err := c.admin.GrantedAt(t.Context(), all[1].ID); !errors.Is(err, yarn.ErrContainerGone) {
		t.Errorf("asking about a container that has ended gave %v", err)
	}
}
