package contract

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
)

const customResource = "example.com/widget"

// checkRefused checks that the product refuses to resize a node, and leaves it as it was.
func checkRefused(t *testing.T, c *cluster, recording, id string, want error) {
	t.Helper()
	to := size(384, 3)
	c.recorded(t, recording, func(rm *yarn.ResourceManager, _ *yarn.NodeManager) {
		if _, err := rm.Resize(t.Context(), id, to); !errors.Is(err, want) {
			t.Errorf("Resize gave %v, want %v", err, want)
		}
	})
	node, err := c.rm.Node(t.Context(), id)
	check(t, err)
	if node.Capacity == to {
		t.Errorf("%s was resized", id)
	}
}

func customResources(t *testing.T, c *cluster) {
	nm, err := c.AddNodeManager(t.Context(), hadoop.NodeOptions{
		Properties: map[string]string{"yarn.nodemanager.resource-type." + customResource: "2"},
	})
	check(t, err)
	defer nm.Kill()
	checkRefused(t, c, "custom-resources", nm.ID(), yarn.ErrCustomResources)

	to := size(1024, 2)
	c.rawResize(t, nm.ID(), to, -1)
	awaitCapacity(t, nm.Client(), to)
	node, err := c.rm.Node(t.Context(), nm.ID())
	check(t, err)
	equal(t, "custom resources after a resize", node.CustomResources, nil)

	check(t, nm.Stop())
	c.awaitState(t, nm.ID(), yarn.Shutdown)
	checkRefused(t, c, "gone", nm.ID(), yarn.ErrNodeGone)
}

// addNode adds a node for the length of a test, and resizes it.
func (c *cluster) addNode(t *testing.T, to wire.Size) *hadoop.NodeManager {
	t.Helper()
	nm, err := c.AddNodeManager(t.Context(), hadoop.NodeOptions{})
	check(t, err)
	t.Cleanup(func() { check(t, nm.Stop()) })
	c.rawResize(t, nm.ID(), to, -1)
	awaitCapacity(t, nm.Client(), to)
	return nm
}

func resourceManagerRestart(t *testing.T, c *cluster) {
	app := c.submit(t, 1, slot)
	containers := c.awaitRunning(t, 2)
	c.resize(t, maxAllocation)
	awaitCapacity(t, c.nm, maxAllocation)
	smallest, parked := c.addNode(t, hadoop.MinAllocation), c.addNode(t, wire.Size{})

	before, err := c.rm.Info(t.Context())
	check(t, err)
	c.ResourceManager.Kill()
	check(t, c.ResourceManager.Start(t.Context()))
	after, err := c.rm.Info(t.Context())
	check(t, err)
	if !after.StartedAt.After(before.StartedAt) {
		t.Errorf("the start time went from %v to %v", before.StartedAt, after.StartedAt)
	}

	c.awaitState(t, c.NodeManager.ID(), yarn.Running)
	equal(t, "capacity", c.node(t).Capacity, maxAllocation)
	c.awaitState(t, smallest.ID(), yarn.Running)
	awaitCapacity(t, smallest.Client(), hadoop.MinAllocation)
	equal(t, "containers", c.awaitRunning(t, 2), containers)
	eventually(t, func() error {
		status, err := app.Status(t.Context())
		if err == nil && status.State != "RUNNING" {
			err = fmt.Errorf("the job is %s", status.State)
		}
		return err
	})

	select {
	case <-parked.Done():
	case <-time.After(waitTimeout):
		t.Fatal("the NodeManager of size 0 still runs")
	}
	log, err := os.ReadFile(parked.LogFile())
	check(t, err)
	if !strings.Contains(string(log), "doesn't satisfy minimum allocations") {
		t.Error("the NodeManager of size 0 ended for another reason")
	}
}

func nodeManagerRestart(t *testing.T, c *cluster) {
	grown := size(6144, 12)
	c.resize(t, grown)
	awaitCapacity(t, c.nm, grown)
	before, err := c.nm.Info(t.Context())
	check(t, err)

	c.NodeManager.Kill()
	check(t, c.NodeManager.Start(t.Context()))
	after, err := c.nm.Info(t.Context())
	check(t, err)
	if after.ID == before.ID || !after.StartedAt.After(before.StartedAt) {
		t.Errorf("the NodeManager went from %+v to %+v", before, after)
	}
	equal(t, "the NodeManager's capacity", after.Capacity, baseline)
	equal(t, "capacity", c.node(t).Capacity, baseline)

	// Until it expires, the old id keeps its size.
	old, err := c.rm.Node(t.Context(), before.ID)
	check(t, err)
	equal(t, "capacity of the old id", old.Capacity, grown)
}

func decommissioning(t *testing.T, c *cluster) {
	c.submit(t, 1, slot)
	c.awaitRunning(t, 2)
	check(t, c.NodeManager.Decommission(t.Context()))
	c.awaitState(t, c.NodeManager.ID(), yarn.Decommissioning)
	eventually(t, func() error {
		if node := c.node(t); node.Capacity != node.Allocated {
			return fmt.Errorf("the capacity is %v, and the allocation %v", node.Capacity, node.Allocated)
		}
		return nil
	})
	checkRefused(t, c, "decommissioning", c.NodeManager.ID(), yarn.ErrDecommissioning)
}
