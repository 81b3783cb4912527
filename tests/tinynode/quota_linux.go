package tinynode

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/containerd/cgroups/v3"

	"github.com/headroom-scheduler/headroom/tests/prereq"
)

// HoldToCPUs gives a cgroup a CPU quota, and puts a process under it. The process must end before
// the test does. The cgroup is one that the test made, by its path from the mount point.
func HoldToCPUs(tb testing.TB, cgroup string, cpus float64, pid int) {
	tb.Helper()
	const mount, period = "/sys/fs/cgroup/cpu", 100_000
	own, _, err := cgroups.ParseCgroupFileUnified("/proc/self/cgroup")
	Check(tb, err)
	rest, err := filepath.Rel(own["cpu"], cgroup)
	if own["cpu"] == "" || err != nil || !filepath.IsLocal(rest) {
		prereq.Missing(tb, "a v1 cpu cgroup at or above this process's memory cgroup")
	}
	dir := filepath.Join(mount, own["cpu"])
	for name := range strings.SplitSeq(rest, "/") {
		made := filepath.Join(dir, name)
		if dir = made; os.Mkdir(made, 0o755) == nil {
			tb.Cleanup(func() { _ = os.Remove(made) }) // Another test's cgroup may have come to lie in it.
		}
	}
	Check(tb, os.WriteFile(dir+"/cpu.cfs_quota_us", fmt.Append(nil, int(cpus*period)), 0))
	Check(tb, os.WriteFile(dir+"/cgroup.procs", []byte(strconv.Itoa(pid)), 0))
}
