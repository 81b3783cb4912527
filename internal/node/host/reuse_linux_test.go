package host_test

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/tinynode"
)

const namespaceEnv = "HOST_TEST_NAMESPACE"

// inNamespace reports whether the test runs as init of a pid namespace, where it may choose
// pids and can reach no stranger. If not, it runs the test again in one.
func inNamespace(t *testing.T) bool {
	if os.Getenv(namespaceEnv) != "" {
		return true
	}
	prereq.Privileged(t)
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), namespaceEnv+"=1")
	// Go makes the mounts of an unshared namespace private.
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID, Unshareflags: syscall.CLONE_NEWNS}
	if out, err := cmd.CombinedOutput(); cmd.Process == nil {
		prereq.Missing(t, fmt.Sprintf("the right to make a pid namespace: %v", err))
	} else if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return false
}

func mountOwnProc(t *testing.T) { check(t, syscall.Mount("proc", "/proc", "proc", 0, "")) }

// startAs starts a process with a pid that has been used before.
func startAs(t *testing.T, pid int) *tinynode.Process {
	time.Sleep(200 * time.Millisecond) // Real pids take far longer to come round.
	// A new thread of ours may take it first.
	for range 20 {
		check(t, os.WriteFile("/proc/sys/kernel/ns_last_pid", []byte(strconv.Itoa(pid-1)), 0))
		p := tinynode.Start(t, os.Args[0])
		if p.PID() == pid {
			return p
		}
		p.Remove()
	}
	t.Logf("pid %d went to a thread", pid)
	return nil
}

func TestAsRootReusedPIDIsNeverSignalled(t *testing.T) {
	if !inNamespace(t) {
		return
	}
	mountOwnProc(t)
	// Each lets a container end, and returns what is then tried on the stranger that has its pid.
	for name, prepare := range map[string]func(*host.Containers, int) func(){
		"it was never seen": func(c *host.Containers, _ int) func() {
			return func() { _, _ = c.Signal(first, syscall.SIGKILL) }
		},
		"it was seen": func(c *host.Containers, _ int) func() {
			c.Read([]host.ContainerRef{first})
			return func() {
				_ = c.SetOOMScore(first, 777)
				_, _ = c.Signal(first, syscall.SIGKILL)
			}
		},
		"its handle was open": func(_ *host.Containers, pid int) func() { return wholeHost(t).KillLater(pid) },
	} {
		t.Run(name, func(t *testing.T) {
			withAndWithoutPIDFDs(t, func(t *testing.T) {
				for stranger := (*tinynode.Process)(nil); stranger == nil; {
					dir, container := t.TempDir(), tinynode.Start(t, os.Args[0])
					tinynode.WritePIDFile(t, dir, first.ID, container.PID())
					attempt := prepare(wholeHost(t).Containers([]string{dir}, ""), container.PID())
					container.Remove()
					if stranger = startAs(t, container.PID()); stranger != nil {
						attempt()
						if stranger.Do("ping"); score(t, stranger.PID()) == "777" {
							t.Error("the stranger was given the container's OOM score")
						}
					}
				}
			})
		})
	}
}

// A daemon's parent starts a session and exits, just as a container's shell may.
func TestAsRootSessionOfAReusedPIDIsNotSignalled(t *testing.T) {
	if !inNamespace(t) {
		return
	}
	mountOwnProc(t)
	for _, reused := range []bool{false, true} {
		var parent *tinynode.Process
		var containers *host.Containers
		for parent == nil {
			dir := t.TempDir()
			parent, containers = tinynode.Start(t, os.Args[0]), wholeHost(t).Containers([]string{dir}, "")
			tinynode.WritePIDFile(t, dir, first.ID, parent.PID())
			if !reused {
				parent.Do("child")
			}
			if containers.Read([]host.ContainerRef{first}); reused {
				parent.Remove()
				if parent = startAs(t, parent.PID()); parent != nil {
					parent.Do("child")
				}
			}
		}
		parent.Remove()
		if _, err := containers.Signal(first, syscall.SIGKILL); (err != nil) != reused {
			t.Errorf("with reused = %v, Signal() = %v", reused, err)
		}
	}
}

func TestAsRootNoSignalInAnotherNumberingOrToOurselves(t *testing.T) {
	if !inNamespace(t) {
		return
	}
	// Signal 0 does nothing, should it be sent.
	refused := func(pid int, why string) {
		t.Helper()
		dir := t.TempDir()
		tinynode.WritePIDFile(t, dir, first.ID, pid)
		if _, err := wholeHost(t).Containers([]string{dir}, "").Signal(first, 0); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("Signal() = %v, want a refusal with %q", err, why)
		}
	}
	refused(tinynode.Start(t, os.Args[0]).PID(), "another namespace")
	mountOwnProc(t)
	refused(1, "above 1")
}
