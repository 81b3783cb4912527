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
