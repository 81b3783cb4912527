package contract

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/procfs"

	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
)

func (c *cluster) site(t *testing.T) yarn.Site {
	t.Helper()
	site, err := yarn.LoadSite(c.ConfDir())
	check(t, err)
	return site
}

// idleNode checks that the files, the NodeManager and the ResourceManager agree.
func idleNode(t *testing.T, c *cluster) {
	site := c.site(t)
	equal(t, "ResourceManagers", site.ResourceManagers(), []string{c.ResourceManager.URL()})
	equal(t, "NodeManager", site.NodeManager(), c.NodeManager.URL())
	configured, err := site.Baseline()
	check(t, err)
	equal(t, "baseline in the files", configured, baseline)

	c.recorded(t, "idle", func(rm *yarn.ResourceManager, nm *yarn.NodeManager) {
		cluster, err := rm.Info(t.Context())
		check(t, err)
		equal(t, "version", cluster.Version, hadoop.Version())
		check(t, yarn.CheckVersion(cluster.Version))

		info, err := nm.Info(t.Context())
		check(t, err)
		equal(t, "the NodeManager's capacity", info.Capacity, baseline)
		containers, err := nm.Containers(t.Context())
		check(t, err)
		equal(t, "containers", len(containers), 0)

		node, err := rm.Node(t.Context(), info.ID)
		check(t, err)
		equal(t, "node", node, yarn.Node{
			ID: info.ID, Host: "localhost", State: yarn.Running, Capacity: baseline,
			HTTPAddress: strings.Replace(c.NodeManager.URL(), "http://127.0.0.1", "localhost", 1),
		})
		nodes, err := rm.Nodes(t.Context())
		check(t, err)
		equal(t, "nodes", nodes, []yarn.Node{node})

		if _, err := rm.Node(t.Context(), "localhost:1"); !errors.Is(err, yarn.ErrUnknownNode) {
			t.Errorf("reading a node that does not exist gave %v", err)
		}
	})
}

func resizeLands(t *testing.T, c *cluster) {
	grown := size(6144, 12)
	c.recorded(t, "resize", func(rm *yarn.ResourceManager, nm *yarn.NodeManager) {
		node, err := rm.Resize(t.Context(), c.NodeManager.ID(), grown)
		check(t, err)
		equal(t, "capacity", node.Capacity, grown)

		awaitCapacity(t, c.nm, grown)
		info, err := nm.Info(t.Context())
		check(t, err)
		equal(t, "the NodeManager's capacity", info.Capacity, grown)
		configured, err := nm.Baseline(t.Context())
		check(t, err)
		equal(t, "the NodeManager's baseline", configured, baseline)
	})
}

// containersAreListed also shows that growing a node admits a waiting container.
func containersAreListed(t *testing.T, c *cluster) {
	request := size(512, 1)
	c.resize(t, size(512, 8))
	app := c.submit(t, 1, request)
	c.awaitRunning(t, 1)
	c.recorded(t, "one-container", func(_ *yarn.ResourceManager, nm *yarn.NodeManager) {
		containers, err := nm.Containers(t.Context())
		check(t, err)
		equal(t, "containers", len(containers), 1)
	})

	c.resize(t, baseline)
	containers := c.awaitRunning(t, 2)
	c.recorded(t, "two-containers", func(rm *yarn.ResourceManager, nm *yarn.NodeManager) {
		_, err := nm.Containers(t.Context())
		check(t, err)
		node, err := rm.Node(t.Context(), c.NodeManager.ID())
		check(t, err)
		equal(t, "allocation", node.Allocated, hadoop.MasterRequest.Plus(request))
	})
	equal(t, "the master's request", containers[0].Request, hadoop.MasterRequest)
	equal(t, "the container's request", containers[1].Request, request)

	for _, container := range containers {
		equal(t, "application", container.App, app.ID)
		text, err := os.ReadFile(pidFile(c.site(t).LocalDirs()[0], container))
		check(t, err)
		pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
		check(t, err)
		proc, err := procfs.NewProc(pid)
		check(t, err)
		eventually(t, func() error { // The pid is written just before setsid runs.
			stat, err := proc.Stat()
			if err == nil && (stat.Session != pid || stat.PGRP != pid) {
				err = errors.New("the process in the pid file does not lead its session and group")
			}
			return err
		})
	}
}
