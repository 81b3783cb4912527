package process

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/containerd/cgroups/v3"
	"github.com/moby/sys/mountinfo"
)

var (
	v1Files = cgroupFiles{limit: "memory.limit_in_bytes", noSwap: "memory.swappiness", events: "memory.oom_control"}
	v2Files = cgroupFiles{limit: "memory.max", noSwap: "memory.swap.max", events: "memory.events"}
)

func findOwnCgroup() (*Cgroup, error) {
	v1Paths, v2Path, err := cgroups.ParseCgroupFileUnified("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	if path, ok := v1Paths["memory"]; ok {
		dir, err := mountedAt(path, hasV1("memory"))
		return &Cgroup{path: path, dir: dir, files: v1Files}, err
	}
	dir, err := mountedAt(v2Path, func(m *mountinfo.Info) bool { return m.FSType == "cgroup2" })
	if err != nil {
		return nil, err
	}
	own := &Cgroup{path: v2Path, dir: dir, files: v2Files}
	if err := own.delegateMemory(); err != nil {
		return nil, fmt.Errorf("%s cannot have memory cgroups beneath it: %w; "+
			"run a built binary under `systemd-run --user --scope -p Delegate=yes`", v2Path, err)
	}
	return own, nil
}

// ownCPUAccount returns this process's v1 cpuacct cgroup, or nil if CPU time is
// accounted wherever memory is.
func ownCPUAccount() (*Cgroup, error) {
	v1Paths, _, err := cgroups.ParseCgroupFileUnified("/proc/self/cgroup")
	if _, isV1 := v1Paths["memory"]; err != nil || !isV1 {
		return nil, err
	}
	path, ok := v1Paths["cpuacct"]
	if !ok {
		return nil, errors.New("the kernel has no cpuacct hierarchy")
	}
	dir, err := mountedAt(path, hasV1("cpuacct"))
	if memoryDir, _ := mountedAt(path, hasV1("memory")); err != nil || dir == memoryDir {
		return nil, err
	}
	return &Cgroup{path: path, dir: dir}, nil
}

func hasV1(controller string) func(*mountinfo.Info) bool {
	return func(m *mountinfo.Info) bool {
		return m.FSType == "cgroup" && slices.Contains(strings.Split(m.VFSOptions, ","), controller)
	}
}

// mountedAt finds a cgroup's directory. In a container the mount starts part of the way down.
func mountedAt(cgroup string, matches func(*mountinfo.Info) bool) (string, error) {
	mounts, err := mountinfo.GetMounts(nil)
	if err != nil {
		return "", err
	}
	for _, mount := range mounts {
		if rest, err := filepath.Rel(mount.Root, cgroup); matches(mount) && err == nil && filepath.IsLocal(rest) {
			return filepath.Join(mount.Mountpoint, rest), nil
		}
	}
	return "", fmt.Errorf("this process's cgroup %q is not mounted", cgroup)
}

// delegateMemory gives a v2 cgroup's children the memory controller. The kernel
// refuses while the cgroup has processes of its own, so this process steps down
// into a leaf. It moves no other.
func (c *Cgroup) delegateMemory() error {
	if c.write("cgroup.subtree_control", "+memory") == nil {
		return nil
	}
	pids, err := c.pids()
	if err != nil {
		return err
	}
	if !slices.Equal(pids, []int{os.Getpid()}) {
		return errors.New("other processes share it")
	}
	leaf := &Cgroup{dir: filepath.Join(c.dir, "supervisor")}
	if err := os.MkdirAll(leaf.dir, 0o755); err != nil {
		return err
	}
	if err := leaf.write("cgroup.procs", strconv.Itoa(os.Getpid())); err != nil {
		return err
	}
	return c.write("cgroup.subtree_control", "+memory")
}
