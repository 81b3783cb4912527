package contract

import (
	"testing"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
)

// TestStock runs on the default scheduler and calculator. ACLs are on, so each
// resize and signal in it also shows that an outsider may make them.
func TestStock(t *testing.T) {
	c := start(t, hadoop.Options{ACLs: true, Queues: []string{"etl"}})

	c.run(t, "IdleNode", idleNode)
	c.run(t, "ResizeLands", resizeLands)
	c.run(t, "Containers", containersAreListed)
	c.run(t, "VCoresIgnored", vcoresAreIgnored)
	c.run(t, "PreemptionOrder", preemptionOrder)
	c.run(t, "PreemptAndDisarm", preemptAndDisarm)
	c.run(t, "StickyDeadline", stickyDeadline)
	c.run(t, "MaximumAllocation", maximumAllocationFollowsTheLargestNode)
	c.run(t, "PreemptionLeavesTraces", preemptionLeavesTraces)
	c.run(t, "Signals", signals)
	c.run(t, "Applications", applications)
	c.run(t, "UnmanagedMaster", unmanagedMaster)
	c.run(t, "SparkSurvivesPreemption", sparkSurvivesPreemption)
	c.run(t, "SparkCountsSignals", sparkCountsSignals)
	c.run(t, "SparkFailsUnderTheFloor", sparkFailsUnderTheFloor)
	c.run(t, "ResourceManagerRestart", resourceManagerRestart)
	c.run(t, "NodeManagerRestart", nodeManagerRestart)
	c.run(t, "Decommissioning", decommissioning) // last, since the node does not come back
}

func TestDominantCalculator(t *testing.T) {
	c := start(t, hadoop.Options{Dominant: true, Properties: map[string]string{"yarn.resource-types": customResource}})

	c.run(t, "VCoresCounted", func(t *testing.T, c *cluster) { vcoresAreCounted(t, c, "dominant") })
	c.run(t, "PreemptAndDisarm", preemptAndDisarm)
	c.run(t, "CustomResources", customResources) // The default calculator refuses to start with any.
}

// TestFairScheduler has no allocation file, so its policy is "fair", which orders
// queues by memory alone.
func TestFairScheduler(t *testing.T) {
	c := start(t, hadoop.Options{Properties: map[string]string{
		"yarn.resourcemanager.scheduler.class":               "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler",
		"yarn.resource-types.memory-mb.increment-allocation": "128",
	}})

	c.run(t, "VCoresCounted", func(t *testing.T, c *cluster) { vcoresAreCounted(t, c, "fair") })
	c.run(t, "OnlyADeadlineMarks", onlyADeadlineMarks)
	c.run(t, "LocalDisk", localDisk)
}
