package host

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/rig/ramp"
)

const (
	childEnv = "HOST_TEST_CHILD"
	chunk    = 64 * mib
	spinTime = 200 * time.Millisecond
)

func init() {
	// Keep main on the main thread, for the "exit-main-thread" order.
	runtime.LockOSThread()
}

func TestMain(m *testing.M) {
	ramp.Main()
	if os.Getenv(childEnv) == "" {
		os.Exit(m.Run())
	}
	for orders := bufio.NewScanner(os.Stdin); orders.Scan(); {
		verb, argument, _ := strings.Cut(orders.Text(), " ")
		fmt.Println(obey(verb, argument))
	}
}

func obey(verb, argument string) error {
	switch verb {
	case "anon":
		return touch(-1, syscall.MAP_ANON|syscall.MAP_PRIVATE, syscall.PROT_WRITE)
	case "shmem":
		return touch(-1, syscall.MAP_ANON|syscall.MAP_SHARED, syscall.PROT_WRITE)
	case "cache":
		return fillCache(argument)
	case "holes": // Page cache that never waits for a disk.
		if err := errors.Join(os.WriteFile(argument, nil, 0o600), os.Truncate(argument, chunk)); err != nil {
			return err
		}
		file, err := os.Open(argument)
		if err == nil {
			_, err = io.Copy(io.Discard, file)
		}
		return err
	case "spin":
		for start := ownCPUTime(); ownCPUTime() < start+spinTime; {
			runtime.Gosched()
		}
		return nil
	case "delegate": // Later orders go to a child in a new session.
		next := childCommand()
		next.Stdin, next.Stdout = os.Stdin, os.Stdout
		if err := next.Start(); err != nil {
			return err
		}
		fmt.Println(nil)
		return next.Wait()
	case "exit-main-thread":
		go func() {
			for self, _ := procfs.Self(); ; time.Sleep(time.Millisecond) {
				if stat, _ := self.Stat(); stat.State == "Z" {
					break
				}
			}
			fmt.Println(nil)
			_, _ = io.Copy(io.Discard, os.Stdin)
			os.Exit(0)
		}()
		_, _, errno := syscall.Syscall(syscall.SYS_EXIT, 0, 0, 0)
		return errno
	}
	return errors.ErrUnsupported
}

var sink byte

// touch maps a chunk and makes it resident.
func touch(fd, flags, protection int) error {
	pages, err := syscall.Mmap(fd, 0, chunk, syscall.PROT_READ|protection, flags)
	for i := 0; i < len(pages); i += os.Getpagesize() {
		if protection == syscall.PROT_WRITE {
			pages[i] = 1
		}
		sink += pages[i]
	}
	return err
}

// fillCache writes a file, reads it twice so that its pages are active, and maps it.
func fillCache(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	block := make([]byte, mib)
	for _, transfer := range []func([]byte, int64) (int, error){file.WriteAt, file.ReadAt, file.ReadAt} {
		for offset := int64(0); offset < chunk; offset += mib {
			if _, err := transfer(block, offset); err != nil {
				return err
			}
		}
	}
	return touch(int(file.Fd()), syscall.MAP_SHARED, syscall.PROT_READ)
}

func ownCPUTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func childCommand() *exec.Cmd {
	// It is not killed, but ends when its input closes, and takes its own children with it.
	cmd := exec.CommandContext(context.Background(), os.Args[0])
	cmd.Env = append(os.Environ(), childEnv+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// A child is a real process that leads a session, and lives until its input closes.
type child struct {
	t       testing.TB
	cmd     *exec.Cmd
	orders  io.WriteCloser
	replies *bufio.Reader
}

func startChild(t testing.TB, cmd *exec.Cmd) child {
	t.Helper()
	orders, err := cmd.StdinPipe()
	check(t, err)
	replies, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	c := child{t, cmd, orders, bufio.NewReader(replies)}
	t.Cleanup(c.stop)
	return c
}

func (c child) pid() string { return strconv.Itoa(c.cmd.Process.Pid) }

func (c child) order(order string) {
	c.t.Helper()
	_, err := fmt.Fprintln(c.orders, order)
	check(c.t, err)
	if reply, err := c.replies.ReadString('\n'); reply != "<nil>\n" {
		c.t.Fatalf("order %q: reply %q, error %v", order, reply, err)
	}
}

func (c child) stop() {
	_ = c.orders.Close()
	_ = c.cmd.Wait()
}

// A realCgroup is a memory cgroup beneath this process's own.
type realCgroup struct {
	t         testing.TB
	name, dir string
}

func newRealCgroup(t testing.TB) realCgroup {
	t.Helper()
	prereq.Privileged(t)
	cgroups := open(t, Options{}).cgroups
	if cgroups == nil {
		prereq.Missing(t, "a mounted memory hierarchy")
	}
	own, err := cgroups.NameIn("/proc/self/cgroup")
	check(t, err)
	group, visible := cgroups.Find(own)
	if !visible {
		prereq.Missing(t, fmt.Sprintf("this process's cgroup, %s, to be visible", own))
	}
	return realCgroup{t, own, group.Dir()}.below(fmt.Sprint("headroom-test-", os.Getpid()))
}

func (g realCgroup) below(name string) realCgroup {
	g.t.Helper()
	sub := realCgroup{g.t, path.Join(g.name, name), filepath.Join(g.dir, name)}
	_ = os.WriteFile(g.dir+"/cgroup.subtree_control", []byte("+memory"), 0) // Only v2 has it, and needs it.
	if err := os.Mkdir(sub.dir, 0o755); err != nil {
		prereq.Missing(g.t, fmt.Sprintf("the right to make a cgroup: %v", err))
	}
	g.t.Cleanup(func() { check(g.t, os.Remove(sub.dir)) })
	if _, err := os.Stat(sub.dir + "/memory.stat"); err != nil {
		prereq.Missing(g.t, fmt.Sprintf("the memory controller to be delegated: %v", err))
	}
	return sub
}

func (g realCgroup) set(file, value string) {
	g.t.Helper()
	check(g.t, os.WriteFile(filepath.Join(g.dir, file), []byte(value), 0))
}

// hierarchy is the cgroup's path as YARN's configuration would give it.
func (g realCgroup) hierarchy(node *Node) string {
	return strings.TrimPrefix(g.name, node.cgroups.Top())
}
