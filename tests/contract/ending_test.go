package contract

import (
	"fmt"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/yarn"
)

// preemptionLeavesTraces reads what is left of a preempted container, and of a signalled one, once the NodeManager has dropped them.
func preemptionLeavesTraces(t *testing.T, c *cluster) {
	c.resize(t, slots(2))
	app := c.submit(t, 2, slot)
	all := c.admit(t, 3)
	time.Sleep(10 * time.Second) // for which /jmx repeats what it had at a container's start

	allocated := c.node(t).Allocated
	c.preempt(t, size(allocated.Memory-1, allocated.VCores))
	agentsPace := time.After(5 * time.Second)
	c.resize(t, slots(2))
	check(t, c.rm.Signal(t.Context(), all[1].ID, yarn.Kill))
	eventually(t, func() error {
		listed, err := c.nm.Containers(t.Context())
		if err == nil && len(listed) > 1 {
			err = fmt.Errorf("the node still has %v", listed)
		}
		return err
	})
	<-agentsPace

	for id, want := range map[string]int{all[1].ID: 137, all[2].ID: yarn.KilledByResourceManager} {
		status, err := c.nm.ExitStatus(t.Context(), id)
		check(t, err)
		equal(t, "the exit status of "+id, status, want)
	}
	preempted, err := c.admin.Preempted(t.Context(), app.ID)
	check(t, err)
	equal(t, "preempted containers", preempted, 1)
}
