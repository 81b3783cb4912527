package process

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/headroom-scheduler/headroom/tests/prereq"
)

// shell starts a script, and returns it with the path of its log.
func shell(t *testing.T, script string, cgroup *Cgroup) (*Process, string) {
	t.Helper()
	log := filepath.Join(t.TempDir(), "log")
	p, err := Start(Spec{Name: "script", Path: "sh", Args: []string{"-c", script}, LogFile: log, Cgroup: cgroup})
	check(t, err)
	t.Cleanup(p.Kill)
	return p, log
}

// loggedPID waits for a log that ends with a pid.
func loggedPID(t *testing.T, log string) (pid int) {
	t.Helper()
	eventually(t, "a pid is logged", func() bool {
		pid, _ = strconv.Atoi(Tail(log))
		return pid > 0
	})
	return pid
}

func awaitDeath(t *testing.T, pid int) {
	t.Helper()
	eventually(t, fmt.Sprintf("process %d dies", pid), func() bool {
		proc, err := procfs.NewProc(pid)
		if err != nil {
			return true
		}
		stat, err := proc.Stat()
		return err != nil || stat.State == "Z"
	})
}

func TestErrorsQuoteTheEndOfTheLog(t *testing.T) {
	p, _ := shell(t, "echo first; seq 5000; echo last >&2; exit 3", nil)
	err := p.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 3 {
		t.Fatalf("Wait gave %v", err)
	}
	if text := err.Error(); !strings.HasSuffix(text, "5000\nlast") || strings.Contains(text, "first") {
		t.Errorf("the error is %q", text)
	}
	if _, err := Start(Spec{Name: "ghost", Path: "headroom-no-such-program"}); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("starting a missing program gave %v", err)
	}
}

func TestStopLetsTheProcessEndAndKillsItsGroup(t *testing.T) {
	prereq.Linux(t)
	p, log := shell(t, "trap 'exit 0' TERM; sleep 600 & echo $!; wait", nil)
	child := loggedPID(t, log)
	if group, _ := syscall.Getpgid(child); group != p.PID() {
		t.Errorf("the child is in group %d, want %d", group, p.PID())
	}
	check(t, p.Stop())
	check(t, p.Wait())
	awaitDeath(t, child)
	check(t, p.Stop())
}

func TestDiesWithItsParent(t *testing.T) {
	prereq.Linux(t)
	const roleVariable = "HEADROOM_TEST_IS_PARENT"
	if os.Getenv(roleVariable) != "" {
		p, err := Start(Spec{Name: "child", Path: "sleep", Args: []string{"600"}})
		check(t, err)
		fmt.Println(p.PID())
		<-p.Done()
		return
	}
	log := filepath.Join(t.TempDir(), "log")
	parent, err := Start(Spec{
		Name: "parent", Path: os.Args[0], Args: []string{"-test.run=" + t.Name()},
		Env: []string{roleVariable + "=1"}, LogFile: log,
	})
	check(t, err)
	t.Cleanup(parent.Kill)
	child := loggedPID(t, log)
	parent.Kill()
	awaitDeath(t, child)
}

func TestPorts(t *testing.T) {
	prereq.Linux(t)
	ports, err := FreePorts(50)
	check(t, err)
	from, to := ephemeralRange()
	if slices.ContainsFunc(ports, func(port int) bool { return from <= port && port <= to }) {
		t.Errorf("%v are not all outside %d-%d", ports, from, to)
	}
	address := netip.MustParseAddrPort("127.0.0.1:" + strconv.Itoa(ports[0]))
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(address))
	check(t, err)
	if got, err := Listeners(os.Getpid()); err != nil || !slices.Equal(got, []netip.AddrPort{address}) {
		t.Errorf("Listeners gave %v (%v), want %v", got, err, address)
	}
	check(t, listener.Close())
}

func TestAsRootCgroup(t *testing.T) {
	cgroup, err := NewCgroup("headroom-test", 32)
	if err != nil {
		prereq.Missing(t, "a memory cgroup: "+err.Error())
	}
	t.Cleanup(func() { check(t, cgroup.Remove()) })

	p, log := shell(t, "cat /proc/self/cgroup", cgroup)
	check(t, p.Wait())
	if !strings.Contains(Tail(log)+"\n", ":"+cgroup.Path()+"\n") {
		t.Errorf("%s is not among\n%s", cgroup.Path(), Tail(log))
	}

	p, _ = shell(t, "exec dd if=/dev/zero of=/dev/null bs=128M count=1", cgroup)
	if p.Wait() == nil {
		t.Error("a process used 128 MiB under a limit of 32")
	}
	if kills, err := cgroup.OOMKills(); err != nil || kills != 1 {
		t.Errorf("counted %d OOM kills (%v), want 1", kills, err)
	}

	_, log = shell(t, "echo $$; exec sleep 600", cgroup)
	pid := loggedPID(t, log)
	check(t, cgroup.Remove())
	awaitDeath(t, pid)
	if _, err := os.Stat(cgroup.dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("after Remove, %s gives %v", cgroup.dir, err)
	}
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
