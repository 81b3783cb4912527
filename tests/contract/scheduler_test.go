package contract

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
)

// checkScheduler compares what the live ResourceManager and the files say with the truth.
func checkScheduler(t *testing.T, c *cluster, recording string, countsVCores bool) {
	t.Helper()
	want := yarn.Scheduler{Minimum: hadoop.MinAllocation, Maximum: maxAllocation, CountsVCores: countsVCores, Fair: recording == "fair", Preempts: recording == "fair"}
	eventually(t, func() error {
		_, err := c.rm.Scheduler(t.Context())
		if !errors.Is(err, yarn.ErrSchedulerStarting) {
			check(t, err)
		}
		return err
	})
	c.recorded(t, "scheduler-"+recording, func(rm *yarn.ResourceManager, _ *yarn.NodeManager) {
		live, err := rm.Scheduler(t.Context())
		check(t, err)
		equal(t, "the live scheduler", live, want)
	})
	configured, err := c.site(t).Scheduler()
	check(t, err)
	equal(t, "the scheduler in the files", configured, want)
}

func vcoresAreIgnored(t *testing.T, c *cluster) {
	checkScheduler(t, c, "default", false)
	c.resize(t, size(baseline.Memory, 1))
	c.submit(t, 2, size(128, 1))
	c.awaitRunning(t, 3)
	equal(t, "vcores allocated on a node that has 1", c.node(t).Allocated.VCores, 3)
}

func vcoresAreCounted(t *testing.T, c *cluster, recording string) {
	checkScheduler(t, c, recording, true)
	c.resize(t, size(baseline.Memory, 3))
	c.submit(t, 3, size(128, 2))
	c.awaitRunning(t, 2)
	time.Sleep(quiet)
	equal(t, "vcores allocated", c.node(t).Allocated.VCores, 3)

	c.resize(t, size(baseline.Memory, 7))
	c.awaitRunning(t, 4)
	equal(t, "vcores allocated after growing", c.node(t).Allocated.VCores, 7)
}

// maximumAllocationFollowsTheLargestNode shows that a request is checked when it
// is made: one that is already waiting stays valid.
func maximumAllocationFollowsTheLargestNode(t *testing.T, c *cluster) {
	c.resize(t, size(1024, 8))
	waiting := c.submit(t, 2, size(512, 1))
	c.awaitRunning(t, 2)
	time.Sleep(quiet) // The master repeats what it still wants after each grant.

	c.resize(t, hadoop.MinAllocation)
	_, err := c.Submit(t.Context(), hadoop.Job{Containers: 1, Command: []string{"true"}})
	if err == nil || !strings.Contains(err.Error(), "Invalid resource request") {
		t.Errorf("submitting a master larger than every node gave %v", err)
	}
	scheduler, err := c.rm.Scheduler(t.Context())
	check(t, err)
	equal(t, "the configured maximum", scheduler.Maximum, maxAllocation)

	time.Sleep(quiet)
	c.resize(t, baseline)
	c.awaitRunning(t, 3)
	awaitExits(t, waiting, map[string]int{})
}
