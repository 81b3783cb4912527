package host

import (
	"bytes"
	"errors"
	"math"
	"os"
	"syscall"
	"time"
)

// unlimited is the value of a limit that is not set.
const unlimited = math.MaxInt64

// errNoCPUAccounting means that only a cgroup's processes can tell its CPU time.
var errNoCPUAccounting = errors.New("no CPU accounting")

// A hierarchy finds cgroups, whether or not they exist.
type hierarchy interface {
	version() int
	// top is the path of the highest cgroup that is visible.
	top() string
	// find takes a path as /proc/<pid>/cgroup prints it. If that is not visible,
	// it returns the top and false.
	find(name string) (cgroup, bool)
	// below takes a path from the mount points, as YARN's configuration does.
	below(name string) cgroup
	// holdsMemory picks the memory controller's line in /proc/<pid>/cgroup.
	holdsMemory(controllers string) bool
}

// A cgroup reads the files of one cgroup. Memory is in bytes.
type cgroup interface {
	// dir is its directory in the memory hierarchy.
	dir() string
	// memory counts anonymous memory and shmem as used. Kernel memory is left
	// out, because v1 does not say how much of it is reclaimable.
	memory(*reader) (used, dirty int64, err error)
	// tally is memory with what it takes to check it, for a cgroup that has children.
	tally(*reader) (tally, error)
	// memoryLimit is the limit on this very cgroup.
	memoryLimit(*reader) (int64, error)
	// memoryCeiling is the tightest limit at or above it.
	memoryCeiling(*reader) (int64, error)
	// oomKills counts the processes that the kernel has killed in it, for whatever limit.
	oomKills(*reader) (int64, error)
	// cpuCeiling is the tightest quota or cpuset at or above it, or +Inf.
	cpuCeiling(*reader) (float64, error)
	// cpuTime may fail with errNoCPUAccounting.
	cpuTime(*reader) (time.Duration, error)
}

// memoryHierarchy is the one mode check. A controller serves one version at a
// time, so on a hybrid machine the unified mount has no memory files.
func memoryHierarchy(mounts mountTable) hierarchy {
	if memory := mounts.widest("cgroup", "memory"); memory.exists() {
		return hierarchyV1{
			memory:  memory,
			cpu:     mounts.widest("cgroup", "cpu"),
			cpuacct: mounts.widest("cgroup", "cpuacct"),
			cpuset:  mounts.widest("cgroup", "cpuset"),
		}
	}
	if unified := mounts.widest("cgroup2", ""); unified.exists() {
		return hierarchyV2{unified}
	}
	return nil
}

// appendMembers appends the pids in the cgroup at dir and in all beneath it.
func appendMembers(pids []int, files *reader, dir string) ([]int, error) {
	path := dir + "/cgroup.procs"
	text, err := files.read(path)
	if err != nil {
		return pids, err
	}
	for line := range bytes.Lines(text) {
		pid, err := parseNumber(path, line)
		if err != nil {
			return pids, err
		}
		pids = append(pids, int(pid))
	}

	if isLeaf(dir) {
		return pids, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return pids, err
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		if pids, err = appendMembers(pids, files, dir+"/"+entry.Name()); err != nil && !vanished(err) {
			return pids, err
		}
	}
	return pids, nil
}

// walkCgroups visits the cgroup at dir and each beneath it, parents first.
func walkCgroups(dir string, visit func(dir string)) {
	visit(dir)
	if isLeaf(dir) {
		return
	}
	entries, _ := os.ReadDir(dir) // It may have gone.
	for _, entry := range entries {
		if entry.IsDir() {
			walkCgroups(dir+"/"+entry.Name(), visit)
		}
	}
}

// isLeaf knows that a directory with two links has no subdirectories. That is the usual
// case, and listing its dozens of files would cost more than all the rest.
func isLeaf(dir string) bool {
	var info syscall.Stat_t
	return syscall.Stat(dir, &info) == nil && info.Nlink == 2
}
