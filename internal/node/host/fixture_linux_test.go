package host

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const mib = 1 << 20

// files maps paths under a fixture's root to their contents.
type files map[string]string

// absent, as contents, removes a file or directory.
const absent = "\x00absent"

func (f files) with(more ...files) files {
	all := maps.Clone(f)
	for _, m := range more {
		maps.Copy(all, m)
	}
	return all
}

// A fixture is a directory that stands for the root of a machine. Its name has a
// space in it, which mountinfo escapes.
type fixture struct {
	t    testing.TB
	root string
}

func newFixture(t testing.TB, contents files) fixture {
	f := fixture{t, filepath.Join(t.TempDir(), "a machine")}
	f.write(contents)
	return f
}

func (f fixture) path(name string) string { return filepath.Join(f.root, name) }

// write replaces $ROOT with the root, as mountinfo would spell it.
func (f fixture) write(contents files) {
	f.t.Helper()
	for name, text := range contents {
		if text == absent {
			check(f.t, os.RemoveAll(f.path(name)))
			continue
		}
		text = strings.ReplaceAll(text, "$ROOT", strings.ReplaceAll(f.root, " ", `\040`))
		check(f.t, os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
		check(f.t, os.WriteFile(f.path(name), []byte(text), 0o644))
	}
}

func (f fixture) open(opts Options) *Node {
	f.t.Helper()
	opts.Procfs = f.path("proc")
	return open(f.t, opts)
}

func open(t testing.TB, opts Options) *Node {
	t.Helper()
	node, err := Open(opts)
	check(t, err)
	return node
}

func read(t testing.TB, node *Node) Reading {
	t.Helper()
	reading, err := node.Read()
	check(t, err)
	return reading
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("error = %v, want one that mentions %q", err, text)
	}
}

// meminfo has 16 GiB, of which 5 are used and 300 MiB dirty.
const meminfo = `MemTotal:       16777216 kB
MemFree:         4194304 kB
Cached:          7340032 kB
Active(file):    4194304 kB
Inactive(file):  2097152 kB
Dirty:            204800 kB
WritebackTmp:       9999 kB
Writeback:        102400 kB
Shmem:           1048576 kB
SReclaimable:    1048576 kB
`

// machine has four CPUs, which have been busy for 20 s of the 1,000 since boot.
var machine = files{
	"proc/meminfo": meminfo,
	"proc/stat":    "cpu  1000 200 500 90000 7000 100 150 50 400 30\ncpu0 1\ncpu1 1\ncpu2 1\ncpu3 1\nintr 5\n",
	"proc/uptime":  "1000.00 3600.00\n",
}

func mountV1(root, controllers string) string {
	return fmt.Sprintf("30 25 0:26 %s $ROOT/%s rw shared:9 - cgroup cgroup rw,%[2]s\n", root, controllers)
}

func mountV2(root string) string {
	return fmt.Sprintf("31 25 0:27 %s $ROOT/unified rw - cgroup2 cgroup2 rw,nsdelegate\n", root)
}

func mounted(lines ...string) files { return files{"proc/self/mountinfo": strings.Join(lines, "")} }

const noLimitV1 = 9223372036854771712

var (
	hostV1 = machine.with(
		mounted(mountV1("/", "memory"), mountV1("/", "cpuset"), mountV1("/", "cpu,cpuacct")),
		memoryV1("memory", noLimitV1),
		cpuacctV1("cpu,cpuacct", 999),
		files{"cpuset/cpuset.cpus": "0-3\n"},
	)
	hostV2 = machine.with(mounted(mountV2("/")), files{"unified/cpu.stat": "usage_usec 999000000\n"})
)

// memoryV1 and groupV2 describe one state: 1,000 MiB anonymous, 200 of shmem, and
// 700 of page cache, of which 30 are dirty and 10 under writeback.
func memoryV1(dir string, limit int64) files {
	return files{
		dir + "/cgroup.procs":              "",
		dir + "/memory.limit_in_bytes":     fmt.Sprintln(limit),
		dir + "/memory.usage_in_bytes":     fmt.Sprintln(1900 * mib),
		dir + "/memory.max_usage_in_bytes": fmt.Sprintln(1900 * mib),
		dir + "/memory.failcnt":            "0\n",
		dir + "/memory.oom_control":        "oom_kill 0\n",
		dir + "/memory.stat": fmt.Sprintf("rss 1\nshmem 1\ndirty 1\nhierarchical_memory_limit %d\ntotal_cache %d\n"+
			"total_rss_huge 1\ntotal_rss %d\ntotal_shmem %d\ntotal_dirty %d\ntotal_writeback %d\ntotal_active_file %d\ntotal_inactive_file %d\n",
			limit, 900*mib, 1000*mib, 200*mib, 30*mib, 10*mib, 400*mib, 300*mib),
	}
}

func cpuacctV1(dir string, seconds int) files {
	usage := fmt.Sprintln(seconds * int(time.Second))
	return files{dir + "/cpuacct.usage": usage, dir + "/cpuacct.usage_percpu": usage, dir + "/cpuacct.stat": "user 1\nsystem 1\n"}
}

func groupV2(dir, limit string) files {
	return files{
		dir + "/cgroup.procs": "",
		dir + "/memory.max":   limit + "\n",
		dir + "/memory.high":  "max\n",
		dir + "/cpu.stat":     "usage_usec 7000000\nuser_usec 5000000\n",
		dir + "/memory.stat": fmt.Sprintf("inactive_anon 1\nanon_thp 1\nanon %d\nfile %d\nshmem %d\n"+
			"file_dirty %d\nfile_writeback %d\nactive_file %d\nslab_reclaimable %d\n",
			1000*mib, 900*mib, 200*mib, 30*mib, 10*mib, 700*mib, 50*mib),
	}
}

// A fake is a process in a fixture. Times are in seconds, and memory in MiB.
type fake struct {
	pid, parent, session int
	started, cpu, reaped int
	anon, shmem          int
	zombie               bool
}

func processes(fakes ...fake) files {
	all := files{}
	for _, p := range fakes {
		state := "S"
		status := fmt.Sprintf("Name:\tjava\nRssAnon:\t%8d kB\nRssFile:\t  999999 kB\nRssShmem:\t%8d kB\n", p.anon<<10, p.shmem<<10)
		if p.zombie {
			state, status = "Z", "Name:\tjava\n"
		}
		dir := fmt.Sprint("proc/", p.pid)
		all[dir+"/status"] = status
		all[dir+"/stat"] = fmt.Sprintf("%d (a) S 9 (b\n) %s %d 0 %d 0 -1 4194304 1 1 1 1 %d %d %d %d 20 0 1 0 %d 1 1 18446744073709551615\n",
			p.pid, state, p.parent, p.session, p.cpu*70, p.cpu*30, p.reaped*60, p.reaped*40, p.started*100)
	}
	return all
}
