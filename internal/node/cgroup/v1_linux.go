package cgroup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"sync/atomic"
	"time"

	"github.com/containerd/cgroups/v3"
	"github.com/containerd/cgroups/v3/cgroup1"
	"github.com/containerd/cgroups/v3/cgroup1/stats"

	"github.com/headroom-scheduler/headroom/internal/node/kernelfile"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// hierarchyV1 has a mount for each controller. Only memory's is sure to exist.
type hierarchyV1 struct{ memory, cpu, cpuacct, cpuset mount }

func (hierarchyV1) Version() int  { return 1 }
func (h hierarchyV1) Top() string { return h.memory.root }

func (hierarchyV1) NameIn(file string) (string, error) {
	names, _, err := cgroups.ParseCgroupFileUnified(file)
	return requireName(file, names["memory"], err)
}

func (h hierarchyV1) Find(name string) (Group, bool) {
	memory, visible := h.memory.find(name)
	group := &groupV1{memoryDir: memory.dir}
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

func (h hierarchyV1) Below(name string) Group {
	return &groupV1{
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

type groupV1 struct {
	memoryDir, cpuacctDir string
	cpu, cpuset           location
	hasKeys               atomic.Bool // memory.stat was seen with every key that is used
}

// itself is the path of the cgroup whose directory a controller of the library was made with. The library
// appends the controller's name to that directory, but a controller can be mounted under any name.
const itself = ".."

func (g *groupV1) Dir() string { return g.memoryDir }

func (g *groupV1) sample() (sample, error) {
	// The counters beside memory.stat are left out, since each module of them takes four files.
	var metrics stats.Metrics
	if err := cgroup1.NewMemory(g.memoryDir, cgroup1.IgnoreModules("", "memsw", "kmem", "kmem.tcp")).Stat(itself, &metrics); err != nil {
		return sample{}, fmt.Errorf("read %s/memory.stat and the files beside it: %w", g.memoryDir, err)
	}
	m := metrics.Memory
	s := sample{
		used:  usedV1(int64(m.TotalRSS), int64(m.TotalCache), int64(m.TotalActiveFile+m.TotalInactiveFile)),
		dirty: int64(m.TotalDirty + m.TotalWriteback), explained: int64(m.TotalRSS + m.TotalCache),
	}
	// A kernel always prints the same keys, so they are checked only the first time, and whenever nothing seems in use.
	if !g.hasKeys.Load() || wire.MiBOf(s.used) == 0 {
		stat := kernelfile.ReadKeyed(g.memoryDir + "/memory.stat")
		err := stat.Require("total_rss", "total_cache", "total_active_file", "total_inactive_file", "total_dirty", "total_writeback", "hierarchical_memory_limit")
		if g.hasKeys.Store(err == nil); err != nil {
			return sample{}, err
		}
	}
	return g.withCharge(nil, s)
}

func (g *groupV1) look(files kernelfile.Kept) (sample, error) {
	stat := files.ReadKeyed(g.memoryDir + "/memory.stat")
	rss, cache := stat.Get("total_rss"), stat.Get("total_cache")
	s := sample{
		used:  usedV1(rss, cache, stat.Get("total_active_file")+stat.Get("total_inactive_file")),
		dirty: stat.Get("total_dirty") + stat.Get("total_writeback"), explained: rss + cache, text: stat.Text,
	}
	s, chargeErr := g.withCharge(files, s)
	hits, hitsErr := files.Number(g.memoryDir + "/memory.failcnt")
	s.limitHits = hits
	return s, cmp.Or(stat.Err, chargeErr, hitsErr)
}

// usedV1 does without total_shmem, which the library leaves out. Shmem is the part of the cache that is not on the
// file LRU lists. That part also has locked pages, which the kernel cannot drop either.
func usedV1(rss, cache, fileLRU int64) int64 { return rss + max(cache-fileLRU, 0) }

// withCharge adds the exact usage to a sample, and the part of it that is the kernel's own.
func (g *groupV1) withCharge(files kernelfile.Kept, s sample) (_ sample, err error) {
	s.charged, err = files.Number(g.memoryDir + "/memory.usage_in_bytes")
	// Without this file the kernel charges no memory of its own, so 0 is right.
	kernel, _ := files.Number(g.memoryDir + "/memory.kmem.usage_in_bytes")
	s.explained += kernel
	return s, err
}

func (g *groupV1) ContainerMemory() (int64, error) {
	return kernelfile.Sum(g.memoryDir+"/memory.stat", "total_rss", "total_shmem") // total_shmem is new in Linux 4.12.
}

// MemoryLimit asks the kernel, which also knows the cgroups above the mount.
func (g *groupV1) MemoryLimit() (int64, error) {
	return kernelfile.Sum(g.memoryDir+"/memory.stat", "hierarchical_memory_limit")
}

func (g *groupV1) ownLimit() (int64, error) { return readLimit(g.memoryDir + "/memory.limit_in_bytes") }

func (g *groupV1) CPULimit() (float64, error) {
	quota, quotaErr := tightestCPUs(g.cpu, quotaV1)
	set, setErr := tightestCPUs(g.cpuset, func(dir string) (float64, error) { return countCPUs(dir + "/cpuset.cpus") })
	return min(quota, set), errors.Join(quotaErr, setErr)
}

func (g *groupV1) CPUTime() (time.Duration, error) {
	if g.cpuacctDir == "" {
		return 0, ErrNoCPUAccounting
	}
	nanoseconds, err := kernelfile.Number(g.cpuacctDir + "/cpuacct.usage")
	if errors.Is(err, fs.ErrNotExist) {
		return 0, ErrNoCPUAccounting
	}
	return time.Duration(nanoseconds), err
}

func (g *groupV1) ooms() (ranOut, kills int64, err error) {
	kills, err = kernelfile.Sum(g.memoryDir+"/memory.oom_control", "oom_kill")
	return 0, kills, err
}

// CountOOMs adds up the subtree, since v1 counts a kill only in the victim's own cgroup.
func (g *groupV1) CountOOMs(last Counters) (kills int, ranOut bool) {
	present := map[string]bool{}
	err := walk(g.memoryDir, func(dir string) error {
		_, count, err := (&groupV1{memoryDir: dir}).ooms()
		present[dir], kills = true, kills+last.Rise(dir, count, err)
		return nil
	})
	if err == nil {
		maps.DeleteFunc(last, func(dir string, _ int64) bool { return !present[dir] })
	}
	return kills, false
}

// Notifiers has one for usage crossing the level, page cache included, and one for running out.
func (g *groupV1) Notifiers(level int64) (granted []Notifier, _ error) {
	if fd, err := g.listen(cgroup1.MemoryThresholdEvent(uint64(level), false)); err == nil {
		granted = append(granted, Notifier{FD: fd})
	}
	if fd, err := g.listen(cgroup1.OOMEvent()); err == nil {
		granted = append(granted, Notifier{FD: fd, RanOut: true})
	}
	return granted, nil
}

// listen returns an eventfd. It takes the right to write to the cgroup.
func (g *groupV1) listen(event cgroup1.MemoryEvent) (int, error) {
	group, err := cgroup1.Load(cgroup1.StaticPath(itself), cgroup1.WithHierarchy(func() ([]cgroup1.Subsystem, error) {
		return []cgroup1.Subsystem{cgroup1.NewMemory(g.memoryDir)}, nil
	}))
	if err != nil {
		return -1, err
	}
	fd, err := group.RegisterMemoryEvent(event)
	return nonblocking(int(fd), err)
}
