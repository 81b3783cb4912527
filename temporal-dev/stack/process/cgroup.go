package process

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Cgroup is a memory cgroup that this process made.
type Cgroup struct {
	path  string // as /proc/self/cgroup prints it
	dir   string
	files cgroupFiles
	// cpuDirs are the directories that AccountCPU made, each inside the one before.
	cpuDirs []string
}

// cgroupFiles names the files that differ between cgroup v1 and v2.
type cgroupFiles struct{ limit, noSwap, events string }

// ownCgroup is where new cgroups go. It is found once, since on v2 finding it moves this process.
var ownCgroup = sync.OnceValues(findOwnCgroup)

// NewCgroup makes a cgroup with a memory limit and no swap. It lies beneath this
// process's own, so it escapes no limit, and its name is name with a unique suffix.
// It takes root on cgroup v1, and a delegated cgroup on v2.
func NewCgroup(name string, limit wire.MiB) (*Cgroup, error) {
	if limit <= 0 {
		return nil, fmt.Errorf("make cgroup %s: its limit is %v, and must be positive", name, limit)
	}
	parent, err := ownCgroup()
	if err != nil {
		return nil, fmt.Errorf("make cgroup %s: %w", name, err)
	}
	dir, err := os.MkdirTemp(parent.dir, name+"-")
	if err != nil {
		return nil, fmt.Errorf("make cgroup %s: %w; it takes root or a delegated cgroup", name, err)
	}
	c := &Cgroup{path: path.Join(parent.path, filepath.Base(dir)), dir: dir, files: parent.files}
	if err := c.write(c.files.limit, strconv.FormatInt(limit.Bytes(), 10)); err != nil {
		return nil, errors.Join(fmt.Errorf("limit cgroup %s: %w", name, err), c.Remove())
	}
	_ = c.write(c.files.noSwap, "0") // The file is absent on a kernel without swap.
	return c, nil
}

// Path returns the cgroup's path as /proc/self/cgroup prints it.
func (c *Cgroup) Path() string { return c.path }

// OOMKills counts the processes in the cgroup that the kernel has killed for memory.
func (c *Cgroup) OOMKills() (int, error) {
	events, err := os.ReadFile(filepath.Join(c.dir, c.files.events))
	if err != nil {
		return 0, fmt.Errorf("count OOM kills: %w", err)
	}
	for line := range strings.Lines(string(events)) {
		if count, ok := strings.CutPrefix(line, "oom_kill "); ok {
			return strconv.Atoi(strings.TrimSpace(count))
		}
	}
	return 0, fmt.Errorf("count OOM kills: %s has no oom_kill line; it takes Linux 4.13", c.files.events)
}

// Remove kills whatever is left in the cgroup and removes it. It may be gone already.
func (c *Cgroup) Remove() error {
	// Processes fork while they are being killed, and take a moment to leave.
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		pids, _ := c.pids() // If the list or a kill fails, Rmdir reports what is left.
		for _, pid := range pids {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		err := syscall.Rmdir(c.dir)
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			return c.removeCPUDirs()
		}
		if !errors.Is(err, syscall.EBUSY) || time.Now().After(deadline) {
			return fmt.Errorf("remove cgroup %s: %w", c.dir, err)
		}
	}
}

// enter wraps a command so that it joins the cgroup before it runs. Moving it
// after the start would leave its first memory and children outside.
func (c *Cgroup) enter(argv []string) []string {
	if len(c.cpuDirs) > 0 {
		argv = joining(c.cpuDirs[len(c.cpuDirs)-1], argv)
	}
	return joining(c.dir, argv)
}

func joining(dir string, argv []string) []string {
	return append([]string{"/bin/sh", "-c", `echo $$ >"$0" && exec "$@"`, filepath.Join(dir, "cgroup.procs")}, argv...)
}

func (c *Cgroup) pids() ([]int, error) {
	text, err := os.ReadFile(filepath.Join(c.dir, "cgroup.procs"))
	var pids []int
	for field := range strings.FieldsSeq(string(text)) {
		// A process of another pid namespace reads as 0, which kill takes for our own group.
		if pid, _ := strconv.Atoi(field); pid > 0 {
			pids = append(pids, pid)
		}
	}
	return pids, err
}

func (c *Cgroup) write(file, value string) error {
	return os.WriteFile(filepath.Join(c.dir, file), []byte(value), 0)
}
