package host

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"
)

// hierarchyV1 has a mount for each controller. Only memory's is sure to exist.
type hierarchyV1 struct{ memory, cpu, cpuacct, cpuset mount }

func (hierarchyV1) version() int  { return 1 }
func (h hierarchyV1) top() string { return h.memory.root }

func (hierarchyV1) holdsMemory(controllers string) bool {
	return slices.Contains(strings.Split(controllers, ","), "memory")
}

func (h hierarchyV1) find(name string) (cgroup, bool) {
	memory, visible := h.memory.find(name)
	group := cgroupV1{memoryDir: memory.dir}
	group.cpu, _ = h.cpu.find(name)
	group.cpuset, _ = h.cpuset.find(name)
	// A wider cgroup's limits apply to this one, but its CPU time does not. In a
	// cgroup namespace, "/" can be a container in one hierarchy and the whole
	// machine in another.
	if cpuacct, ok := h.cpuacct.find(name); ok && isRootV1(cpuacct.dir) == isRootV1(memory.dir) {
		group.cpuacctDir = cpuacct.dir
	}
	return group, visible
}

func (h hierarchyV1) below(name string) cgroup {
	return cgroupV1{
		memoryDir:  h.memory.below(name).dir,
		cpuacctDir: h.cpuacct.below(name).dir,
		cpu:        h.cpu.below(name),
		cpuset:     h.cpuset.below(name),
	}
}

// isRootV1 looks for a file that only the true root of a hierarchy has.
func isRootV1(dir string) bool {
	_, err := os.Stat(dir + "/release_agent")
	return err == nil
}

type cgroupV1 struct {
	memoryDir, cpuacctDir string
	cpu, cpuset           location
}

func (g cgroupV1) dir() string { return g.memoryDir }

func (g cgroupV1) memory(files *reader) (used, dirty int64, err error) {
	stat := files.keyed(g.memoryDir + "/memory.stat")
	used, dirty = memoryOfV1(&stat)
	return used, dirty, stat.err
}

func memoryOfV1(stat *keyedFile) (used, dirty int64) {
	used = stat.get("total_rss") + stat.get("total_shmem") // total_shmem is new in Linux 4.12.
	return used, stat.get("total_dirty") + stat.get("total_writeback")
}

func (g cgroupV1) memoryLimit(files *reader) (int64, error) {
	limit, err := files.limit(g.memoryDir + "/memory.limit_in_bytes")
	// No limit reads as the largest int64, rounded down to the kernel's page size.
	if limit > unlimited/2 {
		limit = unlimited
	}
	return limit, err
}

// memoryCeiling asks the kernel, which also knows the cgroups above the mount.
func (g cgroupV1) memoryCeiling(files *reader) (int64, error) {
	stat := files.keyed(g.memoryDir + "/memory.stat")
	limit := stat.get("hierarchical_memory_limit")
	return limit, stat.err
}

func (g cgroupV1) oomKills(files *reader) (int64, error) {
	counts := files.keyed(g.memoryDir + "/memory.oom_control")
	kills := counts.get("oom_kill")
	return kills, counts.err
}

func (g cgroupV1) cpuCeiling(files *reader) (float64, error) {
	quota, quotaErr := tightestCPUs(files, g.cpu, quotaV1)
	cpuset, cpusetErr := tightestCPUs(files, g.cpuset, cpusetV1)
	return min(quota, cpuset), errors.Join(quotaErr, cpusetErr)
}

func quotaV1(files *reader, dir string) (float64, error) {
	quota, err := files.limit(dir + "/cpu.cfs_quota_us")
	if err != nil {
		return 0, err
	}
	path := dir + "/cpu.cfs_period_us"
	period, err := files.number(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, garbled(path, nil, "the period that goes with the quota")
	}
	if err != nil {
		return 0, err
	}
	return quotaCPUs(dir, quota, period)
}

func cpusetV1(files *reader, dir string) (float64, error) {
	return countCPUs(files, dir+"/cpuset.cpus")
}

func (g cgroupV1) cpuTime(files *reader) (time.Duration, error) {
	if g.cpuacctDir == "" {
		return 0, errNoCPUAccounting
	}
	nanoseconds, err := files.number(g.cpuacctDir + "/cpuacct.usage")
	if errors.Is(err, fs.ErrNotExist) {
		return 0, errNoCPUAccounting
	}
	return time.Duration(nanoseconds), err
}
