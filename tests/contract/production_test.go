package contract

import (
	"testing"

	"github.com/headroom-scheduler/headroom/internal/devstack/hadoop"
)

// TestProduction runs on clusters that are set up as most real ones are.
func TestProduction(t *testing.T) {
	for _, profile := range []hadoop.Profile{hadoop.Production, hadoop.FairProduction} {
		t.Run(string(profile), func(t *testing.T) {
			c := start(t, hadoop.Options{Profile: profile})
			c.nm = c.NodeManager.Client()

			c.run(t, "NodeManagerRecovers", nodeManagerRecovers)
		})
	}
}

func nodeManagerRecovers(t *testing.T, c *cluster) {
	c.submit(t, 1, hadoop.MinAllocation)
	c.submitJob(t, hadoop.Job{Containers: 1, Queue: hadoop.ETL})
	id, before := c.NodeManager.ID(), c.awaitRunning(t, 4)

	c.NodeManager.Kill()
	check(t, c.NodeManager.Start(t.Context()))
	equal(t, "the node's id", c.NodeManager.ID(), id)
	equal(t, "the containers", c.awaitRunning(t, 4), before)
}
