package host

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/kernelfile"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

var (
	nodeV1 = hostV1.with(memoryV1("memory/pod/nm", 8<<30), cpuacctV1("cpu,cpuacct/pod/nm", 7))
	nodeV2 = hostV2.with(groupV2("unified/pod", "max"), groupV2("unified/pod/nm", "8589934592"))

	wholeMachine = Reading{Memory: 16 * wire.GiB, CPUs: 4, Used: 5 * wire.GiB, Dirty: 300, CPUTime: 20 * time.Second}
)

func inCgroup(memory wire.MiB, cpus float64) Reading {
	return Reading{Memory: memory, CPUs: cpus, Used: 1200, Dirty: 40, CPUTime: 7 * time.Second}
}

func TestNode(t *testing.T) {
	const v1, v2 = "cgroup /pod/nm (cgroups v1)", "cgroup /pod/nm (cgroups v2)"
	lessHugepages := Reading{Memory: 14 * wire.GiB, CPUs: 4, Used: 3 * wire.GiB, Dirty: 300, CPUTime: 20 * time.Second}
	members := processes(fake{pid: 10, cpu: 3, reaped: 2}, fake{pid: 11, cpu: 2}, fake{pid: 12, cpu: 500})

	tests := []struct {
		name   string
		files  files
		cgroup string
		env    string
		want   Reading
	}{
		{"meminfo and stat are enough for a host", machine.with(files{"proc/uptime": absent}), "", "host", wholeMachine},
		{"a limit below the top of v1 is not the node's", nodeV1.with(files{"proc/self/cgroup": "4:memory:/pod/nm\n"}), "", "host (cgroups v1)", wholeMachine},
		{"a limit below the top of v2 is not the node's", nodeV2.with(files{"proc/self/cgroup": "0::/pod/nm\n"}), "", "host (cgroups v2)", wholeMachine},
		{"a container with a limit above the machine's memory is the host", hostV2.with(groupV2("unified", "99999999999")), "", "host (cgroups v2)", wholeMachine},
		{
			"hugepages of every size are neither usable nor used",
			machine.with(files{"proc/meminfo": meminfo + "HugePages_Total: 1\nHugepagesize: 2048 kB\nHugetlb: 2097152 kB\n"}),
			"", "host", lessHugepages,
		},
		{
			"an old kernel gives hugepages as a count",
			machine.with(files{"proc/meminfo": meminfo + "HugePages_Total: 1024\nHugepagesize: 2048 kB\n"}),
			"", "host", lessHugepages,
		},
		{"a v2 container is the node", hostV2.with(groupV2("unified", "2147483648")), "", "cgroup / (cgroups v2)", inCgroup(2048, 4)},
		{
			"a v1 container, whose mounts are rooted at it, is the node",
			hostV1.with(mounted(mountV1("/docker/a", "memory"), mountV1("/docker/a", "cpu,cpuacct")), memoryV1("memory", 2<<30), cpuacctV1("cpu,cpuacct", 7), files{
				"cpu,cpuacct/cpu.cfs_quota_us": "150000\n", "cpu,cpuacct/cpu.cfs_period_us": "100000\n",
			}),
			"", "cgroup /docker/a (cgroups v1)", inCgroup(2048, 1.5),
		},
		{"a v1 cgroup leaves out page cache and counts shmem", nodeV1, "/pod/nm", v1, inCgroup(8192, 4)},
		{"a v2 cgroup in the same state reads the same", nodeV2, "pod//nm/", v2, inCgroup(8192, 4)},
		{
			"a hybrid machine is v1",
			nodeV1.with(mounted(mountV2("/"), mountV1("/", "cpu,cpuacct"), mountV1("/", "memory")), files{"unified/pod/nm/cgroup.procs": ""}),
			"/pod/nm", v1, inCgroup(8192, 4),
		},
		{
			"a path is taken from the root of the mount, spaces and all",
			nodeV2.with(mounted(mountV2(`/my\040pods`))),
			"/my pods/pod/nm", "cgroup /my pods/pod/nm (cgroups v2)", inCgroup(8192, 4),
		},
		{"a mount that another covers is ignored", nodeV2.with(mounted(mountV2("/"), mountV2("/a"))), "/a/pod/nm", "cgroup /a/pod/nm (cgroups v2)", inCgroup(8192, 4)},
		{
			"a mount from outside the namespace is passed over",
			nodeV2.with(mounted("1 1 0:27 /.. $ROOT/host rw - cgroup2 none rw\n", mountV2("/kubepods"))),
			"/kubepods/pod/nm", "cgroup /kubepods/pod/nm (cgroups v2)", inCgroup(8192, 4),
		},
		{"a tighter limit above wins", nodeV2.with(groupV2("unified/pod", "4294967296")), "/pod/nm", v2, inCgroup(4096, 4)},
		{"memory.high is a limit", nodeV2.with(files{"unified/pod/memory.high": "3221225472\n"}), "/pod/nm", v2, inCgroup(3072, 4)},
		{
			"v1 follows a tighter limit above",
			nodeV1.with(memoryV1("memory/pod/nm", 4<<30), files{"memory/pod/nm/memory.limit_in_bytes": "8589934592\n"}),
			"/pod/nm", v1, inCgroup(4096, 4),
		},
		{"a cgroup is no bigger than the machine", nodeV1.with(memoryV1("memory/pod/nm", noLimitV1)), "/pod/nm", v1, inCgroup(16384, 4)},
		{
			"a v2 quota above wins",
			nodeV2.with(files{"unified/pod/cpu.max": "125000 50000\n", "unified/pod/nm/cpu.max": "max 100000\n"}),
			"/pod/nm", v2, inCgroup(8192, 2.5),
		},
		{"a v2 cpuset is inherited", nodeV2.with(files{"unified/pod/cpuset.cpus.effective": "0-1,3\n"}), "/pod/nm", v2, inCgroup(8192, 3)},
		{
			"a v1 cpuset limits a cgroup without a quota",
			nodeV1.with(files{"cpuset/pod/cpuset.cpus": "2\n", "cpu,cpuacct/pod/cpu.cfs_quota_us": "-1\n", "cpu,cpuacct/pod/cpu.cfs_period_us": "100000\n"}),
			"/pod/nm", v1, inCgroup(8192, 1),
		},
		{
			"a cgroup only in the memory hierarchy takes CPU time from its members, at any depth",
			hostV1.with(memoryV1("memory/pod/nm", 8<<30), members, files{"memory/pod/nm/cgroup.procs": "10\n99\n", "memory/pod/nm/a/cgroup.procs": "", "memory/pod/nm/a/b/cgroup.procs": "11\n"}),
			"/pod/nm", v1, inCgroup(8192, 4),
		},
		{
			"a namespace whose cpuacct is the machine's does not take its CPU time",
			hostV1.with(memoryV1("memory", 8<<30), members, files{"memory/cgroup.procs": "10\n11\n", "cpu,cpuacct/release_agent": ""}),
			"", "cgroup / (cgroups v1)", inCgroup(8192, 4),
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			node := newFixture(t, tt.files).open(Options{Cgroup: tt.cgroup})
			if got := node.Environment().String(); got != tt.env {
				t.Errorf("Environment() = %s, want %s", got, tt.env)
			}
			if got := read(t, node); got != tt.want {
				t.Errorf("Read() = %+v, want %+v", got, tt.want)
			}
		})
	}
}

func TestOpenRefuses(t *testing.T) {
	tests := []struct {
		name         string
		files        files
		opts         Options
		mention      string
		noSuchCgroup bool
	}{
		{"a machine without procfs", files{}, Options{}, "must run Linux", false},
		{"two nodes at once", nodeV2, Options{Cgroup: "/pod", PIDFile: "nm.pid"}, "only one", false},
		{"a garbled mountinfo", machine.with(mounted("nonsense\n")), Options{}, "mountinfo", false},
		{"a garbled limit at the top", hostV2.with(groupV2("unified", "lots")), Options{}, "memory.max", false},
		{"a cgroup without the memory controller", hostV2.with(files{"unified/a/cpu.stat": ""}), Options{Cgroup: "/a"}, "memory controller", false},
		{"a cgroup that does not exist", nodeV1, Options{Cgroup: "/pod/other"}, "/pod/other", true},
		{"a file in place of a cgroup", nodeV2, Options{Cgroup: "/pod/memory.max"}, "not a directory", true},
		{"a path with .., even to a real cgroup", nodeV2, Options{Cgroup: "/pod/nm/.."}, `".."`, true},
		{"a cgroup that only shares a prefix with the mount", nodeV2.with(mounted(mountV2("/a"))), Options{Cgroup: "/apod"}, "only /a is mounted", true},
		{"a cgroup when none are mounted", machine, Options{Cgroup: "/pod"}, "no memory hierarchy", true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			tt.opts.Procfs = newFixture(t, tt.files).path("proc")
			_, err := Open(tt.opts)
			wantError(t, err, tt.mention)
			if errors.Is(err, ErrNoSuchCgroup) != tt.noSuchCgroup {
				t.Errorf("error = %v, want ErrNoSuchCgroup to be %v", err, tt.noSuchCgroup)
			}
		})
	}
}

func TestUnknownIsNotIdle(t *testing.T) {
	tests := []struct {
		name       string
		node       files
		path, text string
	}{
		{"meminfo is empty", nodeV2, "proc/meminfo", ""},
		{"meminfo lacks a key", nodeV2, "proc/meminfo", strings.Replace(meminfo, "Dirty", "Dusty", 1)},
		{"meminfo has another unit", nodeV2, "proc/meminfo", strings.Replace(meminfo, "kB", "MB", 1)},
		{"meminfo has more free than there is", nodeV2, "proc/meminfo", strings.Replace(meminfo, "16777216", "1024", 1)},
		{"meminfo is endless", nodeV2, "proc/meminfo", meminfo + strings.Repeat("\n", 2*kernelfile.MaxSize)},
		{"stat is cut short", nodeV2, "proc/stat", "cpu  1 2 3\ncpu0 1\n"},
		{"stat lists no CPU", nodeV2, "proc/stat", "cpu  1 2 3 4 5 6 7 8\n"},
		{"the v1 cgroup is gone", nodeV1, "memory/pod/nm", absent},
		{"the v2 cgroup is gone", nodeV2, "unified/pod/nm", absent},
		{"v1 memory.stat lacks a key", nodeV1, "memory/pod/nm/memory.stat", "hierarchical_memory_limit 5\ntotal_rss 5\n"},
		{"v1 usage is missing", nodeV1, "memory/pod/nm/memory.usage_in_bytes", absent},
		{"v2 memory.stat is negative", nodeV2, "unified/pod/nm/memory.stat", "anon -5\nshmem 0\nfile_dirty 0\nfile_writeback 0\n"},
		{"memory.max is missing", nodeV2, "unified/pod/nm/memory.max", absent},
		{"memory.high above is empty", nodeV2, "unified/pod/memory.high", ""},
		{"cpu.stat is missing", nodeV2, "unified/pod/nm/cpu.stat", absent},
		{"cpu.max has no period", nodeV2, "unified/pod/cpu.max", "50000\n"},
		{"the cpuset runs backwards", nodeV2, "unified/pod/cpuset.cpus.effective", "3-1\n"},
		{"cpuacct.usage is garbled", nodeV1, "cpu,cpuacct/pod/nm/cpuacct.usage", "7e9\n"},
		{
			"the v1 quota has no period",
			nodeV1.with(files{"cpu,cpuacct/cpu.cfs_quota_us": "5000\n", "cpu,cpuacct/cpu.cfs_period_us": "5000\n"}),
			"cpu,cpuacct/cpu.cfs_period_us", absent,
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			f := newFixture(t, tt.node)
			node := f.open(Options{Cgroup: "/pod/nm"})
			read(t, node)
			f.write(files{tt.path: tt.text})
			_, err := node.Read()
			wantError(t, err, tt.path)
		})
	}
}

// The library reads each of these as 0, and the rest of the file would then pass for the whole.
func TestAKernelThatLacksAKeyIsRefused(t *testing.T) {
	for path, keys := range map[string][]string{
		"memory/pod/nm/memory.stat":  {"total_rss", "total_cache", "total_active_file", "total_inactive_file", "total_dirty", "total_writeback", "hierarchical_memory_limit"},
		"unified/pod/nm/memory.stat": {"anon", "shmem", "file_dirty", "file_writeback"},
	} {
		node := map[bool]files{true: nodeV1, false: nodeV2}[strings.HasPrefix(path, "memory/")]
		for _, key := range keys {
			f := newFixture(t, node.with(files{path: strings.Replace(node[path], "\n"+key+" ", "\nother ", 1)}))
			_, err := Open(Options{Procfs: f.path("proc"), Cgroup: "/pod/nm"})
			wantError(t, err, `no line for "`+key)
		}
	}
}

func TestNodeFollowsARecreatedCgroup(t *testing.T) {
	f := newFixture(t, nodeV2)
	node := f.open(Options{Cgroup: "/pod/nm"})
	read(t, node)

	f.write(files{"unified/pod/nm/memory.max": "2147483648\n", "unified/pod/nm/cpu.stat": "usage_usec 0\n"})
	if got, want := read(t, node), inCgroup(2048, 4); got != want {
		t.Errorf("with a new limit and counter, Read() = %+v, want %+v", got, want)
	}
	f.write(files{"unified/pod/nm/cpu.stat": "usage_usec 2000000\n"})
	if got := read(t, node).CPUTime; got != 9*time.Second {
		t.Errorf("2 s later, CPUTime = %v, want 9s", got)
	}
}

func TestProcessTreeOutlivesTheNodeManager(t *testing.T) {
	f := newFixture(t, nodeV2)
	node := f.open(Options{PIDFile: f.path("nm.pid")})
	if got := node.Environment().Scope; got != "processes" {
		t.Errorf("Scope = %s, want processes", got)
	}
	expect := func(when string, used wire.MiB, cpu time.Duration) {
		t.Helper()
		want := Reading{Memory: 8192, CPUs: 4, Used: used, Dirty: 300, CPUTime: cpu}
		if got := read(t, node); got != want {
			t.Errorf("%s, Read() = %+v, want %+v", when, got, want)
		}
	}
	expectUnknown := func(when string) {
		t.Helper()
		if _, err := node.Read(); !errors.Is(err, ErrNoProcess) {
			t.Errorf("%s, error = %v, want ErrNoProcess", when, err)
		}
	}
	expectUnknown("before it starts")

	f.write(processes(
		fake{pid: 5, parent: 1, session: 5, anon: 9000, cpu: 900}, // the shell that started it
		fake{pid: 10, parent: 5, session: 5, anon: 300, cpu: 4},
		fake{pid: 20, parent: 10, session: 20, anon: 50, cpu: 1},
	).with(files{"nm.pid": "10\n", "proc/10/cgroup": "1:name=systemd:/\n0::/pod/nm\n"}))
	expect("with one container", 350, 5*time.Second)

	f.write(processes(fake{pid: 20, parent: 1, session: 20, anon: 50, cpu: 2}).with(files{"proc/10": absent}))
	expectUnknown("while it is down")

	f.write(processes(fake{pid: 30, parent: 5, session: 5, anon: 200, cpu: 1}).with(files{"nm.pid": "30\n", "proc/30/cgroup": "0::/pod/nm\n"}))
	expect("after it restarts", 250, 7*time.Second)
}
