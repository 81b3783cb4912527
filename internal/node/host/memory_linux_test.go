package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
)

func pressure(full string) string {
	return "some avg10=99.00 avg60=1.00 avg300=1.00 total=5\nfull avg10=" + full + " avg60=1.00 avg300=1.00 total=5\n"
}

func TestLoadAndStalls(t *testing.T) {
	ofHost := files{
		"proc/loadavg":         "3.50 1.00 1.00 2/300 999\n",
		"proc/pressure/cpu":    "some avg10=99.00 avg60=1.00 avg300=1.00 total=5\n",
		"proc/pressure/memory": pressure("25.00"), "proc/pressure/io": pressure("50.00"),
	}
	ofCgroup := files{"unified/pod/nm/memory.pressure": pressure("12.50"), "unified/pod/nm/cpu.pressure": pressure("75.00")}
	for name, test := range map[string]struct {
		files  files
		cgroup string
		load   *float64
		stalls *capacitywire.Stalls
	}{
		"a host has both":              {machine.with(ofHost), "", new(3.5), &capacitywire.Stalls{Memory: 0.25, IO: 0.5}},
		"a v2 cgroup has its own":      {nodeV2.with(ofHost, ofCgroup), "/pod/nm", nil, &capacitywire.Stalls{Memory: 0.125, CPU: 0.75}},
		"a v1 cgroup has none":         {nodeV1.with(ofHost), "/pod/nm", nil, nil},
		"nonsense is unknown, not bad": {machine.with(files{"proc/loadavg": "NaN 1 1 2/300 999", "proc/pressure/memory": pressure("-1")}), "", nil, nil},
	} {
		got := read(t, newFixture(t, test.files).open(Options{Cgroup: test.cgroup}))
		if !cmp.Equal(got.Load, test.load) || !cmp.Equal(got.Stalls, test.stalls) {
			t.Errorf("%s: Load = %v and Stalls = %v", name, got.Load, got.Stalls)
		}
	}
}

// The fixtures' memory.stat explains 1,900 MiB, of which 1,200 are used.
func TestMemoryStatThatStandsStill(t *testing.T) {
	for name, counters := range map[string]func(charged, hits int) files{
		"v1": func(charged, hits int) files {
			return nodeV1.with(files{"memory/pod/nm/memory.usage_in_bytes": fmt.Sprint(charged * mib), "memory/pod/nm/memory.failcnt": fmt.Sprint(hits)})
		},
		"v2": func(charged, hits int) files {
			return nodeV2.with(files{"unified/pod/nm/memory.current": fmt.Sprint(charged * mib), "unified/pod/nm/memory.events": fmt.Sprint("high 0\nmax ", hits)})
		},
	} {
		f := newFixture(t, counters(1950, 0))
		node := f.open(Options{Cgroup: "/pod/nm"})
		watched := node.Copy()
		for _, step := range []struct {
			what          string
			charged, hits int
			used          wire.MiB
			lagging       bool
		}{
			{"at first", 1950, 0, 1200, false},
			{"idle", 1950, 0, 1200, false},
			{"more is charged, which may be cache", 2500, 0, 1200, true},
			{"idle again", 2500, 0, 1200, false},
			{"cache makes way for something", 2500, 9, 1200, true},
			{"memory has been freed", 1000, 9, 300, true},
		} {
			f.write(counters(step.charged, step.hits))
			got, err := watched.ReadMemory()
			if check(t, err); got.Used != step.used || read(t, node).Used != step.used || got.Lagging != step.lagging {
				t.Errorf("%s, %s: Read() = %+v", name, step.what, got)
			}
			if step.what == "at first" && !got.Unsettled {
				t.Errorf("%s: a new copy trusts the file", name)
			}
		}
		f.write(counters(1950, 9))
		if got, _ := watched.ReadMemory(); got.Used != 300 {
			t.Errorf("%s: used = %v once page cache has taken the place of what was freed", name, got.Used)
		}
	}
}

// Beside the fixture's 1,900 MiB, memory.stat has 100 of slab and stacks, and 400 of page tables.
func TestKernelMemoryDoesNotHideWhatWasFreed(t *testing.T) {
	const path = "unified/pod/nm/memory.stat"
	stat := nodeV2[path] + fmt.Sprintf("kernel_stack %d\nslab %d\npagetables %d\n", 20*mib, 80*mib, 400*mib)
	for name, test := range map[string]struct {
		sum     string
		charged int
		used    wire.MiB
	}{
		"the kernel's sum has the page tables":     {fmt.Sprintln("kernel", 500*mib), 2100, 900},
		"without that sum, slab and stacks count":  {"", 1700, 900},
		"nothing is freed while the figures agree": {fmt.Sprintln("kernel", 500*mib), 2400, 1200},
	} {
		f := newFixture(t, nodeV2.with(files{path: stat + test.sum, "unified/pod/nm/memory.current": fmt.Sprint(test.charged * mib)}))
		node := f.open(Options{Cgroup: "/pod/nm"})
		look, err := node.ReadMemory()
		if check(t, err); look.Used != test.used || read(t, node).Used != test.used {
			t.Errorf("%s: ReadMemory() = %+v and Read() = %+v, want %v used", name, look, read(t, node), test.used)
		}
	}
}

func TestALookAtUnknownMemoryFails(t *testing.T) {
	for path, contents := range map[string]files{
		"memory/pod/nm/memory.stat": nodeV1, "memory/pod/nm/memory.usage_in_bytes": nodeV1, "memory/pod/nm/memory.failcnt": nodeV1,
		"unified/pod/nm/memory.stat": nodeV2,
	} {
		f := newFixture(t, contents)
		node := f.open(Options{Cgroup: "/pod/nm"})
		got, err := node.ReadMemory()
		if check(t, err); got.Used != 1200 || got.Dirty != 40 {
			t.Errorf("ReadMemory() = %+v", got)
		}
		f.write(files{path: ""})
		_, err = node.ReadMemory()
		wantError(t, err, path)
	}
}

// A look keeps its files open, and those of a removed cgroup never answer again.
func TestAsRootALookFollowsACgroupThatIsMadeAnew(t *testing.T) {
	group := newRealCgroup(t).below("node")
	node := open(t, Options{Cgroup: group.name})
	look := func() error {
		_, err := node.ReadMemory()
		return err
	}
	check(t, look())
	check(t, os.Remove(group.dir))
	check(t, os.Mkdir(group.dir, 0o755))
	check(t, look())
	check(t, os.Remove(group.dir))
	gone := look()
	check(t, os.Mkdir(group.dir, 0o755))
	if !errors.Is(gone, fs.ErrNotExist) {
		t.Errorf("without the cgroup, error = %v", gone)
	}
}

func TestMemoryOfHostAndOfTree(t *testing.T) {
	f := newFixture(t, machine.with(processes(fake{pid: 10, anon: 70}, fake{pid: 11, parent: 10, shmem: 30}), files{"pid": "10"}))
	for opts, want := range map[Options][2]wire.MiB{{}: {5 * wire.GiB, 300}, {PIDFile: f.path("pid")}: {100, 0}} {
		if got, err := f.open(opts).ReadMemory(); err != nil || [2]wire.MiB{got.Used, got.Dirty} != want {
			t.Errorf("with %+v, Read() = %+v, %v, want %v", opts, got, err, want)
		}
	}
}

func TestAsRootAlarmHearsTheKernelAndItsBell(t *testing.T) {
	group := newRealCgroup(t)
	node := open(t, Options{Cgroup: group.name})
	group.set(map[int]string{1: "memory.limit_in_bytes", 2: "memory.high"}[node.Environment().CgroupVersion], "48M")
	alarm, err := NewAlarm()
	check(t, err)
	if granted, err := alarm.Set(node, 32); !granted || err != nil {
		t.Fatalf("Set() = %v, %v", granted, err)
	}
	defer alarm.Forget(node)
	alarm.Ring()
	if wake := alarm.Wait(time.Hour, true); wake.Hinted {
		t.Errorf("Wait() = %+v in an empty cgroup", wake)
	}

	c := startChild(t, childCommand())
	group.set("cgroup.procs", c.pid())
	c.order("holes " + t.TempDir() + "/holes")
	if wake := alarm.Wait(0, false); wake.Hinted {
		t.Errorf("Wait() = %+v without hints", wake)
	}
	for deadline := time.Now().Add(time.Minute); !alarm.Wait(time.Second, true).Hinted; {
		if time.Now().After(deadline) {
			t.Fatal("the kernel said nothing")
		}
	}
}
