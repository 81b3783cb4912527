package contract

import (
	"context"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
	"github.com/headroom-scheduler/headroom/tests/prereq"
)

const (
	// outsider administers nothing and owns no job, like the user of an agent.
	outsider = "headroom"
	// waitTimeout bounds a wait for something that must happen.
	waitTimeout = 2 * time.Minute
	// quiet is how long something that must not happen is given: six heartbeats.
	quiet = 3 * time.Second
)

var (
	baseline      = size(4096, 8)
	maxAllocation = size(1024, 2)
)

func size(memory wire.MiB, vcores int) wire.Size { return wire.Size{Memory: memory, VCores: vcores} }

// cluster is a real cluster, and the product's clients of it.
type cluster struct {
	*hadoop.Cluster
	dir string
	rm  *yarn.ResourceManager
	nm  *yarn.NodeManager
	// admin may view and kill every application.
	admin *yarn.ResourceManager
	// armed is true if a subtest may have left the node a deadline that has passed.
	armed bool
}

func start(t *testing.T, options hadoop.Options) *cluster {
	t.Helper()
	prereq.YARN(t)
	prereq.LongRun(t)
	options.Dir, options.NodeSize, options.MaxAllocation = t.TempDir(), baseline, maxAllocation
	options.Progress = t.Output()
	started, err := hadoop.Start(t.Context(), options)
	check(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the ResourceManager's log ends with:\n%s", process.Tail(started.ResourceManager.LogFile()))
		}
		check(t, started.Close())
	})
	c := &cluster{Cluster: started, dir: options.Dir, admin: started.ResourceManager.Client()}
	c.rm, c.nm = clients(t, c.ResourceManager.URL(), c.NodeManager.URL())
	return c
}

func clients(t *testing.T, rmURL, nmURL string) (*yarn.ResourceManager, *yarn.NodeManager) {
	t.Helper()
	access, err := yarn.Open(config.YARN{ResourceManagers: []string{rmURL}, NodeManager: nmURL, User: outsider})
	check(t, err)
	rm, err := access.ResourceManager()
	check(t, err)
	nm, err := access.NodeManager()
	check(t, err)
	return rm, nm
}

// run runs a subtest, which finds the first node empty and at its baseline.
func (c *cluster) run(t *testing.T, name string, test func(*testing.T, *cluster)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		if c.armed {
			c.disarm(t, baseline.Plus(size(1, 0)))
		}
		c.armed = false
		c.resize(t, baseline)
		c.awaitRunning(t, 0)
		test(t, c)
	})
}

func (c *cluster) resize(t *testing.T, to wire.Size) yarn.Node {
	t.Helper()
	node, err := c.rm.Resize(t.Context(), c.NodeManager.ID(), to)
	check(t, err)
	return node
}

func (c *cluster) disarm(t *testing.T, to wire.Size) yarn.Node {
	t.Helper()
	node, err := c.rm.Disarm(t.Context(), c.NodeManager.ID(), to)
	check(t, err)
	return node
}

func (c *cluster) node(t *testing.T) yarn.Node {
	t.Helper()
	node, err := c.rm.Node(t.Context(), c.NodeManager.ID())
	check(t, err)
	return node
}

// submit starts a job whose containers sleep until the test ends.
func (c *cluster) submit(t *testing.T, containers int, request wire.Size) *hadoop.Application {
	t.Helper()
	return c.submitJob(t, hadoop.Job{Containers: containers, Request: request})
}

func (c *cluster) submitJob(t *testing.T, job hadoop.Job) *hadoop.Application {
	t.Helper()
	job.Command = []string{"sleep", "600"}
	app, err := c.Submit(t.Context(), job)
	check(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the log of %s ends with:\n%s", app.ID, process.Tail(app.MasterLog()))
		}
		ctx, cancel := context.WithTimeout(context.Background(), waitTimeout)
		defer cancel()
		check(t, app.Kill(ctx))
	})
	return app
}
