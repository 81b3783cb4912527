package contract

import (
	"fmt"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/disk"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/stack/tmpfs"
)

// localDisk shows why disk pressure costs an application, not a container.
func localDisk(t *testing.T, c *cluster) {
	const written = 2 * 8 << 20
	hog, err := hadoop.BuildHog(t.Context(), t.TempDir())
	check(t, err)
	nm, err := c.AddNodeManager(t.Context(), hadoop.NodeOptions{LocalDir: tmpfs.Mount(t, 64, 0)})
	check(t, err)
	t.Cleanup(func() { // while the pid files are still mounted
		nm.Kill()
		check(t, nm.KillOrphans())
	})
	c.resize(t, hadoop.MinAllocation) // Everything goes to the new node.
	app, err := c.Submit(t.Context(), hadoop.Job{Containers: 2, Request: slot, Command: []string{hog, "-write", "8"}})
	check(t, err)

	site, err := yarn.LoadSite(nm.ConfDir())
	check(t, err)
	awaitHeld := func(want bool) {
		t.Helper()
		eventually(t, func() error {
			volume, err := disk.Read(site.LocalDirs()[0])
			check(t, err)
			held, err := disk.Measure(t.Context(), volume, 10_000)
			check(t, err)
			holds := len(held) == 1 && held[0].App == app.ID && held[0].Bytes >= written
			if used := volume.Used.Bytes; holds != want || (used >= written) != want {
				return fmt.Errorf("%d bytes are used, and the holdings are %v", used, held)
			}
			return nil
		})
	}
	awaitHeld(true)

	launches, err := app.Launches()
	check(t, err)
	equal(t, "node", launches[0].Node, nm.ID())
	check(t, c.rm.Signal(t.Context(), launches[0].Container, yarn.Kill))
	awaitExits(t, app, map[string]int{launches[0].Container: 137})
	time.Sleep(quiet) // The NodeManager deletes in the background.
	awaitHeld(true)

	check(t, c.admin.KillApplication(t.Context(), app.ID, "it fills the disk"))
	awaitHeld(false)
}
