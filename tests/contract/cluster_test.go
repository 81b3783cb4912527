package contract

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-scheduler/headroom/internal/devstack/hadoop"
	"github.com/headroom-scheduler/headroom/internal/devstack/process"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/tests/prereq"
)

const (
	// outsider administers nothing and owns no job, like the user of an agent.
	outsider = "headroom"
	// patience bounds a wait for something that must happen.
	patience = 2 * time.Minute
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
}

func start(t *testing.T, options hadoop.Options) *cluster {
	t.Helper()
	prereq.YARN(t)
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
	c := &cluster{Cluster: started, dir: options.Dir}
	c.rm, c.nm = clients(t, c.ResourceManager.URL(), c.NodeManager.URL())
	return c
}

func clients(t *testing.T, rmURL, nmURL string) (*yarn.ResourceManager, *yarn.NodeManager) {
	t.Helper()
	rm, err := yarn.NewResourceManager([]string{rmURL}, outsider)
	check(t, err)
	nm, err := yarn.NewNodeManager(nmURL, outsider)
	check(t, err)
	return rm, nm
}

// run runs a subtest, which finds the first node empty and at its baseline.
func (c *cluster) run(t *testing.T, name string, test func(*testing.T, *cluster)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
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

func (c *cluster) node(t *testing.T) yarn.Node {
	t.Helper()
	node, err := c.rm.Node(t.Context(), c.NodeManager.ID())
	check(t, err)
	return node
}

// submit starts a job whose containers sleep until the test ends.
func (c *cluster) submit(t *testing.T, containers int, request wire.Size) *hadoop.Application {
	t.Helper()
	app, err := c.Submit(t.Context(), hadoop.Job{Containers: containers, Request: request, Command: []string{"sleep", "600"}})
	check(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the log of %s ends with:\n%s", app.ID, process.Tail(app.MasterLog()))
		}
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		check(t, app.Kill(ctx))
	})
	return app
}

// awaitRunning waits until the first node has just count containers, masters
// included, each with its process started. It returns them oldest first.
func (c *cluster) awaitRunning(t *testing.T, count int) []yarn.Container {
	t.Helper()
	var containers []yarn.Container
	eventually(t, func() (err error) {
		if containers, err = c.nm.Containers(t.Context()); err != nil {
			return err
		}
		unready := slices.ContainsFunc(containers, func(container yarn.Container) bool {
			_, err := os.Stat(pidFile(c.NodeManager.LocalDir(), container))
			return !container.State.Running() || err != nil
		})
		if node := c.node(t); unready || len(containers) != count || node.Containers != count {
			return fmt.Errorf("want %d running containers; the ResourceManager counts %d, and the node has %v", count, node.Containers, containers)
		}
		return nil
	})
	slices.SortFunc(containers, func(a, b yarn.Container) int { return strings.Compare(a.ID, b.ID) })
	return containers
}

func pidFile(localDir string, c yarn.Container) string {
	return filepath.Join(localDir, "nmPrivate", c.App, c.ID, c.ID+".pid")
}

// awaitCapacity waits until a NodeManager has heard of its size.
func awaitCapacity(t *testing.T, nm *yarn.NodeManager, want wire.Size) {
	t.Helper()
	eventually(t, func() error {
		info, err := nm.Info(t.Context())
		if err == nil && info.Capacity != want {
			err = fmt.Errorf("the NodeManager has %v, want %v", info.Capacity, want)
		}
		return err
	})
}

func (c *cluster) awaitState(t *testing.T, id string, want yarn.NodeState) {
	t.Helper()
	eventually(t, func() error {
		node, err := c.rm.Node(t.Context(), id)
		if err == nil && node.State != want {
			err = fmt.Errorf("%s is %s, want %s", id, node.State, want)
		}
		return err
	})
}

// awaitExits waits until a job's master has heard of as many exits as want has,
// and compares them. Containers that the master handed back unused do not count.
func awaitExits(t *testing.T, app *hadoop.Application, want map[string]int) {
	t.Helper()
	got := map[string]int{}
	eventually(t, func() error {
		exits, err := app.Exits()
		for _, exit := range exits {
			if exit.Status != hadoop.ExitAborted {
				got[exit.Container] = exit.Status
			}
		}
		if err == nil && len(got) < len(want) {
			err = fmt.Errorf("the exits are %v, want %v", got, want)
		}
		return err
	})
	equal(t, "exit statuses", got, want)
}

func eventually(t *testing.T, condition func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := condition(); err != nil; err = condition() {
		if time.Now().After(deadline) {
			t.Fatalf("after %v: %v", patience, err)
		}
		time.Sleep(200 * time.Millisecond)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
