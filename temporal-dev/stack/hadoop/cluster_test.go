package hadoop

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
	"github.com/headroom-scheduler/headroom/tests/prereq"
)

// TestCluster takes one cluster through its life. What YARN itself does is the
// subject of tests/contract.
func TestCluster(t *testing.T) {
	prereq.YARN(t)
	ctx, cancel := context.WithTimeout(t.Context(), 9*time.Minute)
	defer cancel()
	dir := filepath.Join(t.TempDir(), `it's "odd", $really`)
	hog, err := BuildHog(ctx, dir)
	check(t, err)
	options := Options{Dir: dir, NodeSize: wire.Size{Memory: 4 * wire.GiB, VCores: 8}}
	if options.Cgroup, err = process.NewCgroup("headroom-test", 2*wire.GiB); err == nil {
		defer func() { check(t, options.Cgroup.Remove()) }()
	}
	c, err := Start(ctx, options)
	check(t, err)
	defer c.Close() //nolint:errcheck // Checked in the last step.

	t.Run("a second cluster cannot take the directory", func(t *testing.T) {
		if _, err := Start(ctx, options); err == nil || !strings.Contains(err.Error(), "another cluster") {
			t.Fatalf("Start returned %v", err)
		}
	})

	t.Run("a backlog drains, and its command arrives word for word", func(t *testing.T) {
		const containers, word = 200, `a 'b' "c" $HOME {{PWD}} <LOG_DIR> \`
		output := filepath.Join(dir, "output")
		app, err := c.Submit(ctx, Job{Containers: containers, Command: []string{"sh", "-c", `printf '%s\n' "$0" >>"$1"`, word, output}})
		check(t, err)
		status, err := app.Wait(ctx)
		check(t, err)
		finished, err := app.Finished()
		check(t, err)
		if status.Outcome != "SUCCEEDED" || finished != containers {
			t.Fatalf("%d containers finished, and the job ended as %+v\n%s", finished, status, process.Tail(app.MasterLog()))
		}
		if got, _ := os.ReadFile(output); string(got) != strings.Repeat(word+"\n", containers) {
			t.Errorf("the containers wrote %q", got)
		}
	})

	app, err := c.Submit(ctx, Job{Containers: 2, Command: []string{hog, "-memory", "10"}})
	check(t, err)
	var sessions []session
	for len(sessions) != 3 {
		if status, err := app.Status(ctx); err != nil || status.Ended() {
			t.Fatalf("the job ended as %+v (%v)\n%s", status, err, process.Tail(app.MasterLog()))
		}
		time.Sleep(pollInterval)
		sessions = findContainers(c.NodeManager.LocalDir())
	}

	t.Run("containers listen on nothing, and are in the cgroup", func(t *testing.T) {
		for _, s := range sessions {
			if addresses, err := process.Listeners(s.leader); err != nil || len(addresses) > 0 {
				t.Errorf("process %d listens on %v (%v)", s.leader, addresses, err)
			}
			if options.Cgroup != nil && !inCgroup(t, s.leader, options.Cgroup.Path()) {
				t.Errorf("process %d is outside %s", s.leader, options.Cgroup.Path())
			}
		}
	})

	t.Run("Close ends the containers of a NodeManager that was killed", func(t *testing.T) {
		before, err := os.ReadFile(c.NodeManager.PIDFile())
		check(t, err)
		c.NodeManager.Kill()
		check(t, c.NodeManager.Start(ctx))
		if after, _ := os.ReadFile(c.NodeManager.PIDFile()); len(after) == 0 || string(after) == string(before) {
			t.Errorf("the pid file went from %q to %q", before, after)
		}
		if orphans, _ := members(sessions); len(orphans) < 2 {
			t.Fatalf("only %v outlived the NodeManager, which leaves nothing to test", orphans)
		}
		check(t, c.Close())
		if left, err := members(sessions); err != nil || len(left) > 0 {
			t.Errorf("processes %v are left (%v)", left, err)
		}
		if err := c.NodeManager.Start(ctx); err == nil {
			t.Error("a NodeManager started after Close")
		}
	})
}

func inCgroup(t *testing.T, pid int, path string) bool {
	t.Helper()
	proc, err := procfs.NewProc(pid)
	check(t, err)
	cgroups, err := proc.Cgroups()
	check(t, err)
	for _, cgroup := range cgroups {
		if cgroup.Path == path {
			return true
		}
	}
	return false
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
