package sidecar

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/prometheus/procfs"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// runtime stands in for a container runtime. Like a restricted pod's container, the command gets the pod's
// pids, a read-only view of its own cgroup alone, and no capability but those in $CAPABILITIES.
const runtime = `set -e
mount -t proc proc /proc
umount --recursive --lazy /sys/fs/cgroup
show() { mount "$@" && mount -o remount,bind,ro "$2"; }
if grep -Eq '^[0-9]+:([^:]*,)?memory[,:]' /proc/self/cgroup; then
	mount -t tmpfs tmpfs /sys/fs/cgroup
	for controllers in $(cut -d: -f2 /proc/self/cgroup | grep -E 'memory|cpu'); do
		mkdir "/sys/fs/cgroup/$controllers"
		show cgroup "/sys/fs/cgroup/$controllers" -t cgroup -o "$controllers"
	done
else
	show cgroup2 /sys/fs/cgroup -t cgroup2
fi
exec setpriv --bounding-set="-all$CAPABILITIES" --inh-caps=-all --no-new-privs "$@"`

// pod is a pid namespace. Everything in it dies with its first process.
type pod struct {
	pause *process.Process
	pids  string
}

func newPod(t *testing.T, s *stack.Stack) *pod {
	t.Helper()
	pause := stack.Must(process.Start(process.Spec{
		Name: "pause", Path: "unshare", Args: []string{"--pid", "--fork", "--kill-child", "bash", "-c", "while :; do sleep 3600 & wait; done"},
	}))(t)
	t.Cleanup(pause.Kill)
	p := &pod{pause, fmt.Sprintf("/proc/%d/ns/pid_for_children", pause.PID())}
	s.Eventually("the pod has its first process", func() bool { return childOf(t, pause) != 0 })
	return p
}

// container is a command in a pod.
type container struct {
	*process.Process
	log string
}

func (p *pod) run(t *testing.T, spec process.Spec) container {
	t.Helper()
	spec.Args = append([]string{"--pid=" + p.pids, "unshare", "--mount", "--cgroup", "sh", "-c", runtime, "sh", spec.Path}, spec.Args...)
	spec.Path, spec.LogFile = "nsenter", filepath.Join(t.TempDir(), "log")
	c := container{stack.Must(process.Start(spec))(t), spec.LogFile}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the end of the %s's log:\n%s", spec.Name, process.Tail(c.log))
		}
	})
	return c
}

// stop sends SIGTERM to the command itself, which nsenter has forked, and returns how it ended.
func (c container) stop(tb testing.TB) error {
	tb.Helper()
	pid := childOf(tb, c.Process)
	if pid == 0 {
		tb.Fatalf("it has ended already: %v", c.Wait())
	}
	stack.Check(tb, syscall.Kill(pid, syscall.SIGTERM))
	return c.Wait()
}

func childOf(tb testing.TB, parent *process.Process) int {
	tb.Helper()
	for _, p := range stack.Must(procfs.AllProcs())(tb) {
		if stat, err := p.Stat(); err == nil && stat.PPID == parent.PID() {
			return p.PID
		}
	}
	return 0
}

// specOf returns what it takes to run a process again.
func specOf(tb testing.TB, name string, pid int) process.Spec {
	tb.Helper()
	p := stack.Must(procfs.NewProc(pid))(tb)
	argv := stack.Must(p.CmdLine())(tb)
	return process.Spec{Name: name, Path: argv[0], Args: argv[1:], Env: stack.Must(p.Environ())(tb), Dir: stack.Must(p.Cwd())(tb)}
}

func needPods(t *testing.T) {
	t.Helper()
	prereq.Programs(t, "unshare", "nsenter", "setpriv", "curl")
	if os.Geteuid() != 0 {
		prereq.Missing(t, "root, to make namespaces")
	}
}
