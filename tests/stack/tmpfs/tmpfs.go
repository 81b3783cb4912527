// Package tmpfs gives a test a small filesystem of its own, which it can fill.
package tmpfs

import (
	"fmt"
	"os"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/tests/prereq"
)

// Mount returns the directory of an empty filesystem that lasts as long as the test.
// With 0 inodes it has no limit on them. What a process writes there counts as
// memory of its cgroup.
func Mount(tb testing.TB, size wire.MiB, inodes int) string {
	tb.Helper()
	// Not TempDir, whose path holds the test's name: Hadoop takes only plain paths.
	dir, err := os.MkdirTemp("", "headroom-disk-")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := os.Remove(dir); err != nil {
			tb.Error(err)
		}
	})
	MountAt(tb, dir, size, inodes)
	return dir
}

// MountAt is Mount on a directory that the test has made.
func MountAt(tb testing.TB, dir string, size wire.MiB, inodes int) {
	tb.Helper()
	prereq.Privileged(tb)
	if err := mount(dir, fmt.Sprintf("size=%d,nr_inodes=%d,mode=755", size.Bytes(), inodes)); err != nil {
		prereq.Missing(tb, "the right to mount a tmpfs ("+err.Error()+")")
	}
	tb.Cleanup(func() {
		if err := unmount(dir); err != nil {
			tb.Errorf("unmount %s: %v", dir, err)
		}
	})
}
