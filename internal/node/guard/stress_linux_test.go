package guard

import (
	"bufio"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/tinynode"
)

// An exit is drawn out here for as long as the test likes. The victim's memory is a file that the
// test holds too, and one of its threads cannot end until the test, which traces it, has waited for it.
func TestAsRootSlowVictimCausesOneKill(t *testing.T) {
	eachLayout(t, func(t *testing.T, node *tinynode.Node, layout tinynode.Layout) {
		fd, err := unix.MemfdCreate("ballast", unix.MFD_CLOEXEC)
		check(t, err)
		ballast := os.NewFile(uintptr(fd), "ballast")
		defer func() { _ = ballast.Close() }()
		slow := node.Container(layout).Do(fmt.Sprintf("map 100 /proc/%d/fd/%d", os.Getpid(), fd))
		other := node.Container(layout).Do("anon 80")
		letGo := holdThread(t, slow.PID())
		defer letGo()

		g := guarding(t, node)
		g.Configure(settings(true))
		g.wantVictims(slow.ID)
		other.Do("anon 20")
		g.wantVictims(slow.ID)
		if held := g.Dying().Held[slow.ID]; held < 95 || node.UsedBytes() < level.Bytes() {
			t.Errorf("the victim counts for %v, of the node's %d bytes", held, node.UsedBytes())
		}

		check(t, ballast.Truncate(0))
		letGo()
		g.waitUntilNobodyIsDying()
		g.wantVictims(slow.ID)
		wantAlive(t, other)
	})
}

// holdThread traces a thread of a process, other than its first.
func holdThread(t *testing.T, pid int) (letGo func()) {
	threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	check(t, err)
	tid := pid
	for i := 0; tid == pid; i++ {
		tid, _ = strconv.Atoi(threads[i].Name())
	}
	seized, done := make(chan error), make(chan struct{})
	go func() {
		runtime.LockOSThread() // The thread ends with the goroutine, and so does the tracing.
		seized <- unix.PtraceSeize(tid)
		<-done
		_, _ = unix.Wait4(tid, nil, unix.WALL|unix.WNOHANG, nil)
	}()
	letGo = sync.OnceFunc(func() { close(done) })
	if err := <-seized; err != nil {
		letGo()
		prereq.Missing(t, fmt.Sprintf("the right to trace a child: %v", err))
	}
	return letGo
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
	g.Configure(settings(true))
	go g.Run(context.Background())
	go func() {
		for e := range g.Events() {
			fmt.Println(e.Plan.Victims, e.KernelKills)
		}
	}()
	input.Scan()
}

func TestAsRootGuardInsideAFullNode(t *testing.T) {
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

	expendable, important := node.Container(tinynode.ByPIDFile).Do("anon 70"), node.Container(tinynode.ByPIDFile)
	holes := t.TempDir() + "/holes"
	important.Do("write 1 " + holes)
	check(t, os.Truncate(holes, nodeSize.Bytes()))
	important.Do(fmt.Sprint("read ", int(nodeSize), " ", holes)).Do("anon 100")
	expendable.Wait()
	if said := inside.Answer(); !strings.Contains(said, expendable.ID) {
		t.Errorf("the guard said %q", said)
	}
	wantAlive(t, important)
}
