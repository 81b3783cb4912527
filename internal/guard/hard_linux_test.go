package guard

import (
	"bufio"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/headroom-scheduler/headroom/internal/host"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/tests/tinynode"
)

// The kernel's reaper leaves shmem alone, so the victim has to free it, and it gets next to no CPU for that.
func TestSlowVictimCausesOneKill(t *testing.T) {
	eachLayout(t, func(t *testing.T, node *tinynode.Node, layout tinynode.Layout) {
		node.SharedSession = true // Otherwise the scheduler may give each session a fair share.
		slow, other, spinner := node.Container(layout).Do("shmem 100"), node.Container(layout).Do("anon 80"), node.Daemon().Do("spin")
		confine(t, spinner.PID(), unix.SCHED_NORMAL)
		confine(t, slow.PID(), unix.SCHED_IDLE)
		g := guarding(t, node)
		g.Brief(briefing(true))

		g.event(0)
		for began := time.Now(); time.Since(began) < 4*time.Second && node.UsedBytes() >= level.Bytes(); {
			time.Sleep(20 * time.Millisecond)
		}
		t.Logf("the node was over the level for %v after the kill", time.Since(g.event(0).Time))
		spinner.Remove()
		slow.Wait()
		g.wantVictims(slow.ID)
		wantAlive(t, other)
	})
}

// confine puts all threads of a process on one CPU, under a scheduling policy.
func confine(t *testing.T, pid int, policy uint32) {
	var allowed, one unix.CPUSet
	check(t, unix.SchedGetaffinity(0, &allowed))
	for cpu := 0; one.Count() == 0; cpu++ {
		if allowed.IsSet(cpu) {
			one.Set(cpu)
		}
	}
	threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	check(t, err)
	for _, thread := range threads {
		tid, _ := strconv.Atoi(thread.Name())
		check(t, unix.SchedSetaffinity(tid, &one))
		_ = unix.SchedSetAttr(tid, &unix.SchedAttr{Policy: policy}, 0) // It is refused if that lowers its nice value.
	}
}

const insideEnv = "HEADROOM_GUARD_INSIDE"

// guardFromInside is a whole agent in small. It starts when told to, and prints its victims.
func guardFromInside() {
	args := strings.Split(os.Getenv(insideEnv), "\n")
	input := bufio.NewScanner(os.Stdin)
	input.Scan()
	node, err := host.Open(host.Options{Cgroup: args[0]})
	if err != nil {
		panic(err)
	}
	g, err := New(node, args[1:], "", slog.Default())
	if err != nil {
		panic(err)
	}
	fmt.Printf("%+v\n", g.Harden())
	g.Brief(briefing(true))
	go g.Run(context.Background())
	go func() {
		for e := range g.Events() {
			fmt.Println(e.Plan.Victims, e.KernelKills)
		}
	}()
	input.Scan()
}

func TestGuardInsideAFullNode(t *testing.T) {
	t.Parallel()
	node := tinynode.New(t, nodeSize)
	inside := tinynode.Start(t, os.Args[0], func(cmd *exec.Cmd) {
		cmd.Env = append(cmd.Env, insideEnv+"="+node.Cgroup.Path()+"\n"+strings.Join(node.LocalDirs, "\n"))
	})
	node.Adopt(inside.PID())
	inside.Tell("start")
	privileges := inside.Answer()
	t.Log(privileges)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", inside.PID()))
	check(t, err)
	if locked := !strings.Contains(strings.Join(strings.Fields(string(status)), " "), "VmLck: 0 kB"); locked != strings.Contains(privileges, "LockMemory:true") {
		t.Errorf("it says %s, but its status is:\n%s", privileges, status)
	}

	cheap, dear := node.Container(tinynode.ByPIDFile).Do("anon 70"), node.Container(tinynode.ByPIDFile)
	holes := t.TempDir() + "/holes"
	dear.Do("write 1 " + holes)
	check(t, os.Truncate(holes, nodeSize.Bytes()))
	dear.Do(fmt.Sprint("read ", int(nodeSize), " ", holes)).Do("anon 100")
	cheap.Wait()
	if said := inside.Answer(); !strings.Contains(said, cheap.ID) {
		t.Errorf("the guard said %q", said)
	}
	wantAlive(t, dear)
}

func TestKernelTakesTheCheapContainerAndIsNoticed(t *testing.T) {
	eachLayout(t, func(t *testing.T, node *tinynode.Node, layout tinynode.Layout) {
		g := guarding(t, node)
		g.Brief(briefing(false))
		cheap, master := node.Container(layout).Do("anon 90"), node.Container(layout).Do("anon 200")
		containers := node.Containers(node.LocalDirs, node.Hierarchy)
		containers.Read([]host.ContainerRef{cheap.Ref(), master.Ref()})
		check(t, containers.Prefer(cheap.Ref(), 1000))
		check(t, containers.Prefer(master.Ref(), 100))

		// By size alone, the kernel would take the master.
		master.Do("anon 40")
		cheap.Wait()
		if e := g.kernelKill(); !e.Short {
			t.Errorf("event = %+v, want it Short", e)
		}
	})
}

func TestContainerAtItsOwnLimitDoesNotMakeTheNodeShort(t *testing.T) {
	t.Parallel()
	node := tinynode.New(t, nodeSize)
	g := guarding(t, node)
	g.Brief(briefing(true))
	node.Limited(32).Try("anon 64")
	if e := g.kernelKill(); e.Short {
		t.Errorf("event = %+v, want it not Short", e)
	}
}

// Usage never reaches the level, as when the kernel itself holds the memory, so only the kernel can say.
func TestNodeThatRunsOutUnseenIsShort(t *testing.T) {
	t.Parallel()
	node := tinynode.New(t, 64)
	g := guarding(t, node)
	b := briefing(false)
	b.Rules.Eviction.Critical = 2
	g.Brief(b)
	g.waitUntilItListens()
	node.Daemon().Try("anon 100")
	if e := g.kernelKill(); !e.Short {
		t.Errorf("event = %+v, want it Short", e)
	}
}

// waitUntilItListens relies on a claim being dropped by one look, and on the alarm being set by the look before.
func (r *rig) waitUntilItListens() {
	for range 3 {
		r.Claim(r.Dying().Generation, []wire.Victim{{Container: "container_1_1_1_1", App: "application_1_1"}})
		r.waitUntilNobodyIsDying()
	}
}

func (r *rig) kernelKill() Event {
	r.t.Helper()
	for i := 0; ; i++ {
		if e := r.event(i); e.KernelKills > 0 {
			return e
		}
	}
}

func TestWholeHost(t *testing.T) {
	if os.Getenv("HEADROOM_TEST_GUEST") == "" {
		t.Skip("it guards the whole machine, so it runs only in the one that tests/vm boots")
	}
	node := tinynode.New(t, nodeSize)
	machine, err := host.Open(host.Options{})
	check(t, err)
	reading, err := machine.Read()
	check(t, err)
	if reading.Load == nil || reading.Stalls == nil {
		t.Errorf("reading = %+v, want load and stalls", reading)
	}
	g := start(t, machine, node.LocalDirs, node.Hierarchy)
	b := briefing(true)
	b.Physical = 2 * (reading.Used + 200)
	b.Baseline.Memory = 200
	g.Brief(b)
	if limits := g.Harden().Limits(); len(limits) > 0 {
		t.Errorf("as root: %q", limits)
	}
	check(t, os.WriteFile("/proc/self/oom_score_adj", []byte("0"), 0)) // The other tests' children would inherit it.

	cheap, dear := node.Container(tinynode.ByPIDFile).Do("anon 130"), node.Container(tinynode.ByCgroup).Do("anon 130")
	g.wantVictims(cheap.ID)
	wantAlive(t, dear)
}
