package host

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/containerd/cgroups/v3/cgroup1"
	statsv1 "github.com/containerd/cgroups/v3/cgroup1/stats"
	"github.com/containerd/cgroups/v3/cgroup2"
	"github.com/prometheus/procfs"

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
			grows := func(what string, want wire.MiB, orders ...string) {
				t.Helper()
				before, _ := measure()
				for _, order := range orders {
					c.order(order)
				}
				const slack = 20 // The children's runtimes, and the kernel's batching.
				if after, _ := measure(); after-before < want-slack || after-before > want+slack {
					t.Errorf("%s took Used from %v to %v, want %v more", what, before, after, want)
				}
			}
			grows("anonymous memory", chunk/mib, "anon")
			grows("shmem", chunk/mib, "shmem")
			grows("a grandchild in its own session", chunk/mib, "delegate", "delegate", "anon")
			if isTmpfs(t, filepath.Dir(cacheFile)) {
				grows("a file on tmpfs", chunk/mib, "cache "+cacheFile)
			} else {
				grows("page cache", 0, "cache "+cacheFile)
			}

			_, before := measure()
			c.order("spin")
			if _, after := measure(); after-before < spinTime-2*tick {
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

func TestRealCPUClockIsThatOfTheProcess(t *testing.T) {
	if !open(t, Options{}).proc.ownPIDs {
		t.Error("/proc was not recognized as our own, so sleeping processes will be read again")
	}
	c := startChild(t, childCommand())
	c.order("spin")
	got := cpuClock(c.cmd.Process.Pid)
	c.stop()
	if total := c.cmd.ProcessState.UserTime() + c.cmd.ProcessState.SystemTime(); got < spinTime || got > total+tick {
		t.Errorf("cpuClock() = %v, want between %v and %v", got, spinTime, total)
	}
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

// frozenProcfs copies files from the real procfs, so that two readers see the same.
func frozenProcfs(t *testing.T, names ...string) (procDir, procfs.FS) {
	contents := files{}
	for _, name := range names {
		text, err := os.ReadFile("/proc/" + name)
		check(t, err)
		contents[name] = string(text)
	}
	root := newFixture(t, contents).root
	oracle, err := procfs.NewFS(root)
	check(t, err)
	return procDir{path: root}, oracle
}

func TestMachineAgreesWithProcfsLibrary(t *testing.T) {
	proc, oracle := frozenProcfs(t, "meminfo", "stat")
	m, err := oracle.Meminfo()
	check(t, err)
	stat, err := oracle.Stat()
	check(t, err)
	cpu := stat.CPUTotal
	busy := cpu.User + cpu.Nice + cpu.System + cpu.IRQ + cpu.SoftIRQ + cpu.Steal

	got := read(t, open(t, Options{Procfs: proc.path}))
	want := Reading{
		Memory:  got.Memory, // The library does not know Hugetlb.
		Used:    got.Used,
		CPUs:    float64(len(stat.CPU)),
		Dirty:   wire.MiB((*m.Dirty + *m.Writeback) >> 10),
		CPUTime: time.Duration(busy * float64(time.Second)).Round(tick),
	}
	if got != want {
		t.Errorf("Read() = %+v, want %+v", got, want)
	}
	unused := wire.MiB((*m.MemFree + *m.ActiveFile + *m.InactiveFile + *m.SReclaimable) >> 10)
	if left := got.Memory - got.Used; left != unused && left != unused+1 {
		t.Errorf("Memory - Used = %v, want %v", left, unused)
	}
}

func TestProcessAgreesWithProcfsLibrary(t *testing.T) {
	c := startChild(t, childCommand())
	c.order("shmem")
	c.order("spin")
	pid := c.cmd.Process.Pid
	proc, oracle := frozenProcfs(t, c.pid()+"/stat", c.pid()+"/status")
	p, err := oracle.Proc(pid)
	check(t, err)
	stat, err := p.Stat()
	check(t, err)
	status, err := p.NewStatus()
	check(t, err)

	want := process{
		pid: pid, parent: stat.PPID, session: stat.Session, threads: stat.NumThreads,
		started:   time.Duration(stat.Starttime) * tick,
		cpu:       time.Duration(stat.UTime+stat.STime) * tick,
		reapedCPU: time.Duration(stat.CUTime+stat.CSTime) * tick,
	}
	if got, err := proc.process(new(reader), pid); got != want {
		t.Errorf("process() = %+v, %v, want %+v", got, err, want)
	}
	if got, err := proc.memory(new(reader), pid); got != int64(status.RssAnon+status.RssShmem) {
		t.Errorf("memory() = %d, %v, want %d + %d", got, err, status.RssAnon, status.RssShmem)
	}
}

func TestAsRootV1AgreesWithCgroupsLibrary(t *testing.T) {
	group := newRealCgroup(t)
	if open(t, Options{}).Environment().CgroupVersion != 1 {
		prereq.Missing(t, "the memory controller on cgroup v1")
	}
	c := startChild(t, childCommand())
	group.set("cgroup.procs", c.pid())
	c.order("anon")
	c.order("shmem")

	frozen := files{}
	for _, name := range []string{"stat", "usage_in_bytes", "max_usage_in_bytes", "failcnt", "limit_in_bytes", "oom_control"} {
		text, err := os.ReadFile(group.dir + "/memory." + name)
		check(t, err)
		frozen["memory/memory."+name] = string(text)
	}
	f := newFixture(t, frozen)
	var metrics statsv1.Metrics
	check(t, cgroup1.NewMemory(f.root, cgroup1.IgnoreModules("memsw", "kmem", "kmem.tcp")).Stat("/", &metrics))

	// The library does not know total_shmem, but here that is all of the cache.
	m := metrics.Memory
	used, dirty, err := cgroupV1{memoryDir: f.path("memory")}.memory(new(reader))
	check(t, err)
	if off := int64(m.TotalRSS+m.TotalCache) - used; off < -4*mib || off > 4*mib || dirty != int64(m.TotalDirty+m.TotalWriteback) {
		t.Errorf("memory() = %d, %d, but the library read %v", used, dirty, m)
	}
}

func TestV2AgreesWithCgroupsLibrary(t *testing.T) {
	f := newFixture(t, nodeV2)
	manager, err := cgroup2.Load("/pod/nm", cgroup2.WithMountpoint(f.path("unified")))
	check(t, err)
	metrics, err := manager.StatFiltered(cgroup2.StatCPU | cgroup2.StatMemory)
	check(t, err)
	m := metrics.Memory
	want := Reading{
		Memory:  wire.MiBOf(int64(m.UsageLimit)),
		CPUs:    4,
		Used:    wire.MiBOf(int64(m.Anon + m.Shmem)),
		Dirty:   wire.MiBOf(int64(m.FileDirty + m.FileWriteback)),
		CPUTime: time.Duration(metrics.CPU.UsageUsec) * time.Microsecond,
	}
	if got := read(t, f.open(Options{Cgroup: "/pod/nm"})); got != want {
		t.Errorf("Read() = %+v, want %+v", got, want)
	}
}
