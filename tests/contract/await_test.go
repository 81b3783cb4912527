package contract

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
)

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
	deadline := time.Now().Add(waitTimeout)
	for err := condition(); err != nil; err = condition() {
		if time.Now().After(deadline) {
			t.Fatalf("after %v: %v", waitTimeout, err)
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
