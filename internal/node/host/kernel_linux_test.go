package host

import (
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/kernelfile"
	"github.com/headroom-scheduler/headroom/internal/node/proc"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/tests/prereq"
)

// A gauge measures one child.
type gauge func() (wire.MiB, time.Duration)

func nodeGauge(t *testing.T, node *Node) gauge {
	return func() (wire.MiB, time.Duration) {
		reading := read(t, node)
		return reading.Used, reading.CPUTime
	}
}

func containerGauge(t *testing.T, containers *Containers) gauge {
	return func() (wire.MiB, time.Duration) {
		reading := readOne(containers)
		check(t, reading.Err)
		return reading.Used, reading.CPUTime
	}
}

func realContainer(t *testing.T) (child, *Containers) {
	c := startChild(t, childCommand())
	return c, open(t, Options{}).Containers([]string{newFixture(t, files{pidFile: c.pid()}).path("disk2")}, "")
}

func TestAsRootRealUsage(t *testing.T) {
	for name, start := range map[string]func(*testing.T) (child, gauge){
		"a node that is a process tree": func(t *testing.T) (child, gauge) {
			c := startChild(t, childCommand())
			return c, nodeGauge(t, open(t, Options{PIDFile: newFixture(t, files{"pid": c.pid()}).path("pid")}))
		},
		"a node that is a cgroup": func(t *testing.T) (child, gauge) {
			group := newRealCgroup(t)
			c := startChild(t, childCommand())
			group.set("cgroup.procs", c.pid())
			return c, nodeGauge(t, open(t, Options{Cgroup: group.name}))
		},
		"a container with a pid file": func(t *testing.T) (child, gauge) {
			c, containers := realContainer(t)
			return c, containerGauge(t, containers)
		},
		"a container with a cgroup": func(t *testing.T) (child, gauge) {
			parent, node := newRealCgroup(t), open(t, Options{})
			group := parent.below(c1.ID)
			c := startChild(t, childCommand())
			group.set("cgroup.procs", c.pid())
			return c, containerGauge(t, node.Containers(nil, parent.hierarchy(node)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			cacheFile := filepath.Join(t.TempDir(), "cache")
			c, measure := start(t)
			grows := func(what string, want wire.MiB, order string) {
				t.Helper()
				before, _ := measure()
				c.order(order)
				const slack = 20 // The children's runtimes, and the kernel's batching.
				if after, _ := measure(); after-before < want-slack || after-before > want+slack {
					t.Errorf("%s took Used from %v to %v, want %v more", what, before, after, want)
				}
			}
			grows("anonymous memory", chunk/mib, "anon")
			grows("shmem", chunk/mib, "shmem")
			// The grandchild answers an order first, so that what it takes to start is not measured. The race detector adds much to that.
			for _, order := range []string{"delegate", "delegate", "spin"} {
				c.order(order)
			}
			grows("a grandchild in its own session", chunk/mib, "anon")
			if isTmpfs(t, filepath.Dir(cacheFile)) {
				grows("a file on tmpfs", chunk/mib, "cache "+cacheFile)
			} else {
				grows("page cache", 0, "cache "+cacheFile)
			}

			_, before := measure()
			c.order("spin")
			if _, after := measure(); after-before < spinTime-2*proc.Tick {
				t.Errorf("CPUTime went from %v to %v, want %v more", before, after, spinTime)
			}
		})
	}
}

func isTmpfs(t *testing.T, dir string) bool {
	const magic = 0x01021994
	var info syscall.Statfs_t
	check(t, syscall.Statfs(dir, &info))
	return info.Type == magic
}

func TestRealContainerLastsUntilItsLastThread(t *testing.T) {
	c, containers := realContainer(t)
	c.order("anon")
	c.order("exit-main-thread")
	if got := readOne(containers); got.Err != nil || got.Used < chunk/mib-4 {
		t.Errorf("reading = %+v, want about %d MiB", got, chunk/mib)
	}
	c.stop()
	wantNoProcess(t, readOne(containers))
}

func TestAsRootRealLimitIsInheritedAndFollowed(t *testing.T) {
	parent := newRealCgroup(t)
	inner := parent.below("node")
	node := open(t, Options{Cgroup: inner.name})
	machine := open(t, Options{Hierarchy: inner.hierarchy(node)})
	file := map[int]string{1: "memory.limit_in_bytes", 2: "memory.max"}[node.Environment().CgroupVersion]
	for text, want := range map[string]wire.MiB{"128M": 128, "256M": 256} {
		parent.set(file, text)
		if asNode, asYARN := read(t, node).Memory, read(t, machine).YARNMemory; asNode != want || asYARN != want {
			t.Errorf("Memory = %v and YARNMemory = %v, want %v", asNode, asYARN, want)
		}
	}
}

// The library leaves out total_shmem, so on v1 shmem is worked out from the other figures.
func TestAsRootV1AgreesWithTheKernelsOwnShmem(t *testing.T) {
	group := newRealCgroup(t)
	node := open(t, Options{Cgroup: group.name})
	if node.Environment().CgroupVersion != 1 {
		prereq.Missing(t, "the memory controller on cgroup v1")
	}
	c := startChild(t, childCommand())
	group.set("cgroup.procs", c.pid())
	for _, order := range []string{"anon", "shmem", "cache " + t.TempDir() + "/cache"} {
		c.order(order)
	}
	got := read(t, node).Used
	stat := kernelfile.ReadKeyed(group.dir + "/memory.stat")
	want := wire.MiBOf(stat.Get("total_rss") + stat.Get("total_shmem"))
	if check(t, stat.Err); want < 2*chunk/mib-4 || got < want-4 || got > want+4 {
		t.Errorf("Used = %v, and the kernel has %v", got, want)
	}
}
