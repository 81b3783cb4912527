package cgroup

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/containerd/cgroups/v3"
	"github.com/containerd/cgroups/v3/cgroup2"
	"github.com/containerd/cgroups/v3/cgroup2/stats"
	"github.com/containerd/log"

	"github.com/headroom-scheduler/headroom/internal/node/kernelfile"
)

type hierarchyV2 struct{ unified mount }

func (hierarchyV2) Version() int              { return 2 }
func (h hierarchyV2) Top() string             { return h.unified.root }
func (h hierarchyV2) Below(name string) Group { return &groupV2{at: h.unified.below(name)} }

func (hierarchyV2) NameIn(file string) (string, error) {
	_, name, err := cgroups.ParseCgroupFileUnified(file)
	return requireName(file, name, err)
}

func (h hierarchyV2) Find(name string) (Group, bool) {
	at, visible := h.unified.find(name)
	return &groupV2{at: at}, visible
}

// The library logs some failed reads to standard error. The guard must not wait for a log before a kill.
func init() { log.L.Logger.SetOutput(io.Discard) }

type groupV2 struct{ at location }

func (g *groupV2) Dir() string { return g.at.dir }

func (g *groupV2) load() (*cgroup2.Manager, error) {
	return cgroup2.Load("/", cgroup2.WithMountpoint(g.at.dir))
}

func (g *groupV2) stat(parts cgroup2.StatMask) (*stats.Metrics, error) {
	group, err := g.load()
	if err != nil {
		return nil, err
	}
	return group.StatFiltered(parts)
}

// sample reads memory.stat again for what the library leaves out: the kernel's own memory, and whether each key is there.
func (g *groupV2) sample() (sample, error) {
	metrics, err := g.stat(cgroup2.StatMemory)
	if err != nil {
		return sample{}, err
	}
	m, stat := metrics.Memory, kernelfile.ReadKeyed(g.at.dir+"/memory.stat")
	return sample{
		used: int64(m.Anon + m.Shmem), dirty: int64(m.FileDirty + m.FileWriteback),
		charged: int64(m.Usage), explained: int64(m.Anon+m.File) + kernelMemoryV2(&stat),
	}, stat.Require("anon", "shmem", "file", "file_dirty", "file_writeback")
}

func (g *groupV2) look(files kernelfile.Kept) (sample, error) {
	stat := files.ReadKeyed(g.at.dir + "/memory.stat")
	s := sample{
		used: stat.Get("anon") + stat.Get("shmem"), dirty: stat.Get("file_dirty") + stat.Get("file_writeback"),
		explained: stat.Get("anon") + stat.Get("file") + kernelMemoryV2(&stat), text: stat.Text,
	}
	// The root has neither of these files. Without them, memory.stat goes unchecked.
	s.charged, _ = files.Number(g.at.dir + "/memory.current")
	events := files.ReadKeyed(g.at.dir + "/memory.events")
	s.limitHits = events.Get("high") + events.Get("max")
	return s, stat.Err
}

// kernelMemoryV2 prefers the sum of Linux 5.18, which includes page tables: 500 MiB on a full node of 256 GiB.
func kernelMemoryV2(stat *kernelfile.Keyed) int64 {
	switch {
	case stat.Has("kernel"):
		return stat.Get("kernel")
	case stat.Has("slab") && stat.Has("kernel_stack"):
		return stat.Get("slab") + stat.Get("kernel_stack")
	}
	return 0
}

func (g *groupV2) ContainerMemory() (int64, error) {
	return kernelfile.Sum(g.at.dir+"/memory.stat", "anon", "shmem")
}

func (g *groupV2) ownLimit() (int64, error) { return memoryLimitV2(g.at.dir) }

func (g *groupV2) MemoryLimit() (int64, error) {
	tightest := int64(unlimited)
	for dir := range g.at.lineage() {
		limit, err := memoryLimitV2(dir)
		if errors.Is(err, fs.ErrNotExist) && !canHaveLimitV2(dir) {
			continue
		}
		if err != nil {
			return 0, err
		}
		tightest = min(tightest, limit)
	}
	return tightest, nil
}

// canHaveLimitV2 is false for the root, and for a cgroup without the memory
// controller. Neither has any of these files.
func canHaveLimitV2(dir string) bool {
	for _, name := range []string{"/memory.current", "/memory.max", "/memory.high"} {
		if _, err := os.Stat(dir + name); err == nil {
			return true
		}
	}
	return false
}

func (g *groupV2) CPULimit() (float64, error) {
	quota, quotaErr := tightestCPUs(g.at, quotaV2)
	set, setErr := tightestCPUs(g.at, func(dir string) (float64, error) { return countCPUs(dir + "/cpuset.cpus.effective") })
	return min(quota, set), errors.Join(quotaErr, setErr)
}

// CPUTime works with or without the cpu controller.
func (g *groupV2) CPUTime() (time.Duration, error) {
	used, err := kernelfile.Sum(g.at.dir+"/cpu.stat", "usage_usec")
	return time.Duration(used) * time.Microsecond, err
}

// ooms includes the counts of the cgroups beneath, also of those that have been removed.
func (g *groupV2) ooms() (ranOut, kills int64, err error) {
	metrics, err := g.stat(cgroup2.StatMemoryEvents)
	events := metrics.GetMemoryEvents()
	if err == nil && events == nil {
		err = fmt.Errorf("read %s/memory.events: %w", g.at.dir, fs.ErrNotExist)
	}
	return int64(events.GetOom()), int64(events.GetOomKill()), err
}

// ranOutItself counts the times that the cgroup at dir has run out at its own limit.
// The file is new in Linux 5.2, and unknown to the library.
func ranOutItself(dir string) (int64, error) {
	return kernelfile.Sum(dir+"/memory.events.local", "oom")
}

func (g *groupV2) CountOOMs(last Counters) (kills int, ranOut bool) {
	_, count, err := g.ooms()
	kills = last.Rise("kills", count, err)
	for dir := range g.at.lineage() {
		times, err := ranOutItself(dir)
		ranOut = last.Rise(dir, times, err) > 0 || ranOut
	}
	return kills, ranOut
}

// Notifiers has one for any limit being reached, if only by page cache.
func (g *groupV2) Notifiers(int64) ([]Notifier, error) {
	fd, err := g.listen()
	if err != nil {
		return nil, err
	}
	return []Notifier{{FD: fd}}, nil
}

// listen returns an inotify descriptor for memory.events.
func (g *groupV2) listen() (int, error) {
	group, err := g.load()
	if err != nil {
		return -1, err
	}
	fd, _, err := group.MemoryEventFD()
	return nonblocking(fd, err)
}
