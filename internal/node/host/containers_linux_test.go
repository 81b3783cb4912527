package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

const pidFile = "disk2/nmPrivate/app/c1/c1.pid"

var (
	c1      = ContainerRef{ID: "c1", App: "app"}
	leader  = fake{pid: 100, parent: 10, session: 100, started: 400, cpu: 1, reaped: 2, anon: 10, shmem: 5}
	running = processes(leader, fake{pid: 10, parent: 1, session: 10, anon: 9000, cpu: 900}).with(files{pidFile: "100\n"})
	hidepid = mounted("26 1 0:24 / $ROOT/proc rw - proc proc rw,hidepid=invisible\n")
)

func (f fixture) containers() *Containers {
	return f.open(Options{}).Containers([]string{f.path("disk1"), f.path("disk2")}, "/hadoop-yarn")
}

func readOne(c *Containers) ContainerReading { return c.Read([]ContainerRef{c1})[0] }

func wantUsage(t *testing.T, got ContainerReading, used wire.MiB, cpuSeconds int) {
	t.Helper()
	if got.Err != nil || got.Used != used || got.CPUTime != time.Duration(cpuSeconds)*time.Second {
		t.Errorf("reading = %+v, want %v and %d s of CPU", got, used, cpuSeconds)
	}
}

func wantNoProcess(t *testing.T, got ContainerReading) {
	t.Helper()
	if !errors.Is(got.Err, ErrNoProcess) {
		t.Errorf("reading = %+v, want ErrNoProcess", got)
	}
}

func TestContainerUsage(t *testing.T) {
	inV1 := hostV1.with(running, memoryV1("memory/hadoop-yarn/c1", noLimitV1), files{"memory/hadoop-yarn/c1/cgroup.procs": "100\n"})
	inV2 := hostV2.with(running, groupV2("unified/hadoop-yarn/c1", "max"), files{"unified/hadoop-yarn/c1/cgroup.procs": "100\n"})
	cpuacct := cpuacctV1("cpu,cpuacct/hadoop-yarn/c1", 7)
	const age = 10 * time.Minute

	tests := []struct {
		name  string
		files files
		used  wire.MiB
		cpu   int // seconds
		age   time.Duration
	}{
		{"a v1 cgroup comes before the pid file", inV1.with(cpuacct), 1200, 7, age},
		{"a v2 cgroup comes before the pid file", inV2, 1200, 7, age},
		{"a v1 cgroup without cpuacct takes CPU time from its members", inV1, 1200, 3, age},
		{
			"a runtime may nest the processes deeper",
			inV2.with(files{"unified/hadoop-yarn/c1/cgroup.procs": "", "unified/hadoop-yarn/c1/docker/cgroup.procs": "100\n"}), 1200, 7, age,
		},
		{"a cgroup of hidden processes has no age", inV2.with(files{"unified/hadoop-yarn/c1/cgroup.procs": "0\n"}), 1200, 7, 0},
		{"a CPU-only v1 layout falls back to procfs", hostV1.with(running, cpuacct), 15, 3, age},
		{"a CPU-only v2 layout falls back to procfs", inV2.with(files{"unified/hadoop-yarn/c1/memory.stat": absent}), 15, 3, age},
		{
			"the session and every descendant count",
			machine.with(running, processes(
				fake{pid: 101, parent: 1, session: 100, started: 500, anon: 100, cpu: 10},  // an orphan
				fake{pid: 50, parent: 101, session: 50, started: 600, anon: 1000, cpu: 20}, // its child, after setsid
				fake{pid: 51, parent: 1, session: 50, started: 700, anon: 2000, cpu: 30},   // an orphan of that
				fake{pid: 102, parent: 100, session: 100, started: 700, cpu: 40, zombie: true},
			)), 3115, 103, age,
		},
		{"a process older than its supposed parent is not its child", machine.with(running, processes(fake{pid: 7, parent: 100, session: 7, started: 5, anon: 9000})), 15, 3, age},
		{"a session outlives its leader", machine.with(files{pidFile: "99"}, processes(fake{pid: 101, session: 99, started: 400, anon: 7})), 7, 0, age},
		{"a process that vanishes mid-scan is skipped", machine.with(running, files{"proc/101/cmdline": ""}), 15, 3, age},
		{"a process that vanishes after the scan holds no memory", machine.with(running, files{"proc/100/status": absent}), 0, 3, age},
		{"a failed disk does not hide the others", machine.with(running, files{"disk1": "not a directory"}), 15, 3, age},
		{"without uptime there is no age", machine.with(running, files{"proc/uptime": absent}), 15, 3, 0},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got := readOne(newFixture(t, tt.files).containers())
			wantUsage(t, got, tt.used, tt.cpu)
			if got.Age.Truncate(time.Minute) != tt.age {
				t.Errorf("Age = %v, want %v", got.Age, tt.age)
			}
		})
	}
}

func TestTheGuardsReadNeedsNoCPUTime(t *testing.T) {
	containers := newFixture(t, hostV2.with(running, groupV2("unified/hadoop-yarn/c1", "max"), files{
		"unified/hadoop-yarn/c1/cgroup.procs": "100\n", "unified/hadoop-yarn/c1/cpu.stat": "",
	})).containers()
	wantUsage(t, containers.ReadMemory([]ContainerRef{c1})[0], 1200, 0)
	wantError(t, readOne(containers).Err, "usage_usec")
}

func TestContainerHasNoProcess(t *testing.T) {
	for name, contents := range map[string]files{
		"before it has a pid file":             machine,
		"while its cgroup is empty":            hostV2.with(groupV2("unified/hadoop-yarn/c1", "max")),
		"after it has exited":                  machine.with(files{pidFile: "100\n"}),
		"when only a zombie is left":           machine.with(running, processes(fake{pid: 100, session: 100, zombie: true})),
		"when hidepid does not apply to us":    machine.with(hidepid, processes(fake{pid: 1}), files{pidFile: "100\n"}),
		"when hidden, but YARN noted its exit": machine.with(hidepid, files{pidFile: "100\n", pidFile + ".exitcode": "0\n"}),
	} {
		t.Run(name, func(t *testing.T) { wantNoProcess(t, readOne(newFixture(t, contents).containers())) })
	}
}

func TestContainerIsUnreadable(t *testing.T) {
	tests := []struct {
		name    string
		files   files
		ref     ContainerRef
		mention string
	}{
		{"its pid is init's", processes(fake{pid: 1, anon: 5}).with(files{pidFile: "1\n"}), c1, "above 1"},
		{"its pid is negative", files{pidFile: "-100\n"}, c1, "want a number"},
		{"its pid file is empty", files{pidFile: ""}, c1, "want a number"},
		{"its stat is cut short", files{"proc/100/stat": "100 (java) S 10 100"}, c1, "100/stat"},
		{"its status shows no memory", files{"proc/100/status": "Name:\tjava\n"}, c1, "RssAnon"},
		{"its memory.stat is garbled", hostV2.with(files{"unified/hadoop-yarn/c1/memory.stat": "anon\n"}), c1, "memory.stat"},
		{"hidepid may be hiding it", hidepid.with(files{pidFile: "200\n"}), c1, "hidepid"},
		{"its id is a path", nil, ContainerRef{ID: "../app/c1", App: "app"}, "plain file names"},
		{"its application is ..", nil, ContainerRef{ID: "c1", App: ".."}, "plain file names"},
		{"its id is empty", nil, ContainerRef{App: "app"}, "plain file names"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			err := newFixture(t, machine.with(running, tt.files)).containers().Read([]ContainerRef{tt.ref})[0].Err
			wantError(t, err, tt.mention)
			if errors.Is(err, ErrNoProcess) {
				t.Errorf("error = %v, which passes for an exit", err)
			}
		})
	}
}

func TestPrivateDirectoryIsUnreadable(t *testing.T) {
	f := newFixture(t, machine.with(running))
	containers := f.containers()
	check(t, os.Chmod(filepath.Dir(filepath.Dir(f.root)), 0o755))
	check(t, os.Chmod(f.path("disk2/nmPrivate"), 0))
	defer func() { check(t, os.Chmod(f.path("disk2/nmPrivate"), 0o700)) }()

	result := make(chan error)
	go func() {
		// Root may read anything, so read as nobody, on a thread that is then discarded.
		runtime.LockOSThread()
		_, _, _ = syscall.RawSyscall(syscall.SYS_SETFSUID, 65534, 0, 0)
		result <- readOne(containers).Err
	}()
	err := <-result
	wantError(t, err, "NodeManager's user")
	if !errors.Is(err, fs.ErrPermission) || errors.Is(err, ErrNoProcess) {
		t.Errorf("error = %v, want only a denial", err)
	}
}

func TestReusedPIDIsNotTheContainer(t *testing.T) {
	stranger := processes(fake{pid: 100, parent: 1, session: 100, started: 990, anon: 9000})

	t.Run("after its first process was seen", func(t *testing.T) {
		f := newFixture(t, machine.with(running))
		containers := f.containers()
		wantUsage(t, readOne(containers), 15, 3)
		f.write(stranger)
		wantNoProcess(t, readOne(containers))
		wantNoProcess(t, readOne(containers))
	})
	t.Run("when the pid file is older than the process", func(t *testing.T) {
		f := newFixture(t, machine.with(running, stranger))
		check(t, os.Chtimes(f.path(pidFile), time.Time{}, time.Now().Add(-10*time.Minute)))
		wantNoProcess(t, readOne(f.containers()))
	})
}

func TestContainerOverItsLife(t *testing.T) {
	daemon := fake{pid: 101, parent: 100, session: 101, started: 900, anon: 100, cpu: 10}
	f := newFixture(t, machine.with(running, processes(daemon)))
	containers := f.containers()
	wantUsage(t, readOne(containers), 115, 13)

	// Only the earlier reading now ties the daemon to the container.
	daemon.parent, daemon.cpu = 1, 11
	f.write(processes(daemon).with(files{"proc/100": absent, pidFile: absent}))
	got := readOne(containers)
	wantUsage(t, got, 100, 14)
	if got.Age < 10*time.Minute {
		t.Errorf("Age = %v, want that of the first process, 10m", got.Age)
	}

	f.write(files{"proc/101": absent})
	wantNoProcess(t, readOne(containers))

	// YARN relaunches it.
	f.write(processes(fake{pid: 200, session: 200, started: 999, anon: 20, cpu: 1}).with(files{pidFile: "200\n"}))
	wantUsage(t, readOne(containers), 20, 15)
}

func TestReadKeepsOrderAndForgetsTheRest(t *testing.T) {
	containers := newFixture(t, machine.with(running)).containers()
	for i := range 10_000 {
		got := containers.Read([]ContainerRef{{ID: fmt.Sprint("other", i), App: "app"}, c1})
		wantNoProcess(t, got[0])
		wantUsage(t, got[1], 15, 3)
	}
	if len(containers.known) != 2 {
		t.Errorf("%d containers are remembered, want 2", len(containers.known))
	}
}
