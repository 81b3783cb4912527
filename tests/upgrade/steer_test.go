package upgrade

import (
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// steer has the nodes resized up and down by whichever agents and workers run, and checks each size with YARN.
// One version's command holds a node back, and the other version's command lifts the hold.
func (c *cluster) steer(holding, lifting version) {
	c.TB.Helper()
	job := c.overcommit()
	// Where YARN preempts, today's restore lowers a node only as the node's containers end.
	c.holdAndLift(holding, lifting, func() { stack.Check(c.TB, job.Kill(c.TB.Context())) })
}

// steerIdle ends the job before the restore. The release's worker cannot go on with a restore that today's has begun.
func (c *cluster) steerIdle(holding, lifting version) {
	c.TB.Helper()
	stack.Check(c.TB, c.overcommit().Kill(c.TB.Context()))
	c.awaitIdle()
	c.holdAndLift(holding, lifting, func() {})
}

func (c *cluster) awaitIdle() {
	c.TB.Helper()
	c.Eventually("the real node is idle", func() bool { return c.InYARN().Allocated.Memory == 0 })
}

func (c *cluster) holdAndLift(holding, lifting version, whileHeld func()) {
	c.TB.Helper()
	c.simulated.Eventually(steeredHost+" has grown", func() bool { return c.capacity(steeredHost) > c.simulatedBaseline })

	c.run(holding, "node", "taint", steeredHost, "HighLoadTaint")
	c.run(holding, "node", "restore", c.Host)
	whileHeld()
	c.simulated.Eventually("the taint has shrunk "+steeredHost, func() bool { return c.capacity(steeredHost) < c.simulatedBaseline })
	c.Eventually("the real node is restored", func() bool { return c.InYARN().Capacity.Memory == c.baseline })

	c.run(lifting, "node", "untaint", steeredHost)
	c.run(lifting, "node", "resume", c.Host)
	c.simulated.Eventually(steeredHost+" has grown again", func() bool { return c.capacity(steeredHost) > c.simulatedBaseline })
}

// overcommit starts a job that wants more than the real node's baseline, and waits until YARN has handed out more.
func (c *cluster) overcommit() *hadoop.Application {
	c.TB.Helper()
	job := c.Submit(10, wire.Size{Memory: 256, VCores: 1}, "-memory", "20")
	c.Eventually("the real node runs more than its baseline", func() bool { return c.InYARN().Allocated.Memory > c.baseline })
	return job
}
