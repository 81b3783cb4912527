package contract

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
)

// TestLowering has a preemption monitor that acts within two seconds.
func TestLowering(t *testing.T) {
	const monitor = "yarn.resourcemanager.monitor.capacity.preemption."
	c := start(t, hadoop.Options{Profile: hadoop.Production, Properties: map[string]string{
		monitor + "monitoring_interval": "250", monitor + "max_wait_before_kill": "1000", monitor + "total_preemption_per_round": "1",
	}})
	c.nm = c.NodeManager.Client()

	c.run(t, "MonitorActsOnAnyDeficit", monitorActsOnAnyDeficit)
	c.run(t, "ResizeDropsTheReservation", resizeDropsTheReservation)
	c.run(t, "RecommissionLeavesADeadline", recommissionLeavesADeadline) // last, since the deadline stays
}

func (c *cluster) load(t *testing.T) yarn.Load {
	t.Helper()
	load, err := c.rm.Load(t.Context())
	check(t, err)
	return load
}

func (c *cluster) logged(t *testing.T, text string) int {
	t.Helper()
	log, err := os.ReadFile(c.ResourceManager.LogFile())
	check(t, err)
	return strings.Count(string(log), text)
}

// monitorActsOnAnyDeficit has one queue borrow the whole cluster, so max_ignored_over_capacity does not help it.
func monitorActsOnAnyDeficit(t *testing.T, c *cluster) {
	c.resize(t, slots(2))
	app := c.submit(t, 5, slot)
	all := c.admit(t, 4)
	var scheduler yarn.Scheduler
	eventually(t, func() (err error) {
		scheduler, err = c.rm.Scheduler(t.Context())
		return err
	})
	equal(t, "whether the scheduler preempts", scheduler.Preempts, true)

	spare := scheduler.Spare(c.load(t), c.node(t)).Memory
	equal(t, "what a full cluster can spare", spare, 2)
	c.resize(t, slots(4).Minus(size(spare, 0)))
	time.Sleep(2 * quiet)
	equal(t, "the containers, within what is spare", c.awaitRunning(t, 4), all)
	equal(t, "the cluster's free memory", c.load(t).Free.Memory, -spare)

	c.resize(t, slots(4).Minus(size(spare+1, 0)))
	awaitExits(t, app, map[string]int{all[3].ID: hadoop.ExitPreempted})
	equal(t, "survivors", c.awaitRunning(t, 3), all[:3])
}

func resizeDropsTheReservation(t *testing.T, c *cluster) {
	// A queue reserves only what the cluster as a whole has room for.
	for range 2 {
		_, err := c.AddNodeManager(t.Context(), hadoop.NodeOptions{Size: size(hadoop.MinAllocation.Memory, 1)})
		check(t, err)
	}
	large := size(2*slot.Memory, 1)
	c.resize(t, slots(4))
	c.submit(t, 2, large)
	running := c.awaitRunning(t, 2)
	reserved := func() int { return c.logged(t, "Container Transitioned from NEW to RESERVED") }
	eventually(t, func() error {
		if reserved() == 0 {
			return fmt.Errorf("nothing is reserved: %+v", c.load(t))
		}
		return nil
	})
	equal(t, "what waits", c.load(t).Waiting.Memory, large.Memory)

	before := reserved()
	time.Sleep(quiet)
	equal(t, "reservations, without a resize", reserved(), before)
	c.resize(t, slots(4).Plus(size(1, 0)))
	time.Sleep(quiet)
	equal(t, "reservations, after a step that admits nothing", reserved(), before+1)
	equal(t, "the containers", c.awaitRunning(t, 2), running)

	c.resize(t, size(c.node(t).Allocated.Memory+large.Memory, baseline.VCores))
	c.awaitRunning(t, 3)
}

func recommissionLeavesADeadline(t *testing.T, c *cluster) {
	c.submit(t, 1, slot)
	c.awaitRunning(t, 2)
	check(t, c.NodeManager.Decommission(t.Context()))
	awaitCapacity(t, c.nm, c.node(t).Allocated)
	check(t, c.Recommission(t.Context()))
	awaitCapacity(t, c.nm, baseline)

	killed := c.logged(t, "Send MARK_CONTAINER_FOR_KILLABLE")
	c.resize(t, slots(2).Minus(size(1, 0)))
	c.awaitRunning(t, 1)
	equal(t, "whether the deadline killed", c.logged(t, "Send MARK_CONTAINER_FOR_KILLABLE") > killed, true)
}

// onlyADeadlineMarks runs under FairScheduler, which passes over a marked container when it preempts.
// To mark a container of an application that has just ended stops the ResourceManager.
func onlyADeadlineMarks(t *testing.T, c *cluster) {
	const marked = "Send MARK_CONTAINER_FOR_PREEMPTION"
	c.submit(t, 2, slot)
	c.awaitRunning(t, 3)
	c.resize(t, slots(2))
	equal(t, "marks after a resize", c.logged(t, marked), 0)
	c.disarm(t, slots(2).Plus(size(1, 0)))
	equal(t, "marks after the longest timeout", c.logged(t, marked), 1)
}
