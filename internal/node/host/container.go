package host

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/cgroup"
	"github.com/headroom-scheduler/headroom/internal/node/kernelfile"
	"github.com/headroom-scheduler/headroom/internal/node/proc"
)

var errExited = fmt.Errorf("%w: it has exited", ErrNoProcess)

// A container is what is remembered of one from each Read to the next.
type container struct {
	ref     ContainerRef
	round   uint64        // of the last Read that asked for it
	started time.Duration // since boot; 0 until known
	members proc.Set

	group     cgroup.Group // where its cgroup would be; nil if YARN has none
	cgroupCPU counter
	inCgroup  bool  // it has been measured by its cgroup
	pids      []int // those last seen there
	exiting   []int // those that are no longer listed, and still exiting

	pidFile string
	tree    proc.Tree

	hasProcesses bool // the last Read found its processes
	score        int
	scoredFor    map[int]time.Duration // the start of each process that was given score
}

// measure returns a container's memory in bytes, and updates its processes and its start.
func (c *Containers) measure(known *container) (int64, error) {
	if known.group != nil && !known.tree.RootAlive { // YARN makes a container's cgroup before its first process.
		// With only the cpu controller, there is no memory.stat.
		switch used, err := known.group.ContainerMemory(); {
		case err == nil:
			known.inCgroup = true
			return used, c.followCgroup(known)
		case errors.Is(err, fs.ErrPermission):
			return 0, fmt.Errorf("%w; run as the NodeManager's user or as root", err)
		case !kernelfile.Vanished(err):
			return 0, err
		case known.inCgroup:
			return 0, errExited
		}
	}
	if err := c.followTree(known); err != nil {
		return 0, err
	}
	return known.members.Memory(c.procfs)
}

func (c *Containers) followCgroup(known *container) error {
	err := c.listCgroup(known)
	if kernelfile.Vanished(err) || err == nil && len(known.pids) == 0 {
		return fmt.Errorf("%w: %s is empty", ErrNoProcess, known.group.Dir())
	}
	if err != nil {
		return err
	}
	// Hidden processes merely leave the age unknown.
	if known.started == 0 && known.members.Update(c.procfs, known.pids) == nil {
		_ = known.noteStart() // So it stays if none is alive.
	}
	return nil
}

// cpuTime follows measure, which has already counted the time of a container without a cgroup.
func (c *Containers) cpuTime(known *container) (time.Duration, error) {
	if known.inCgroup {
		used, err := known.group.CPUTime()
		if err == nil {
			known.cgroupCPU.advance(used)
		} else if errors.Is(err, cgroup.ErrNoCPUAccounting) {
			err = cmp.Or(known.members.Update(c.procfs, known.pids), known.noteStart())
		}
		if err != nil {
			return 0, err
		}
	}
	return max(known.cgroupCPU.total, known.members.CPUTime()), nil
}

func (c *Containers) followTree(known *container) error {
	// The pid file changes only when YARN relaunches a container that has exited.
	// If it is gone, processes that are known may still be holding memory.
	if !known.tree.RootAlive {
		err := c.findPIDFile(known)
		if err != nil && (!errors.Is(err, ErrNoProcess) || known.tree.Root == 0) {
			return err
		}
	}
	if !c.scanned {
		c.scanned, c.scanErr = true, c.table.Scan()
	}
	if c.scanErr != nil {
		return c.scanErr
	}
	if err := known.tree.Gather(&c.table, &known.members); err != nil {
		// Under hidepid, only this file tells an exited process from a hidden one.
		if _, statErr := os.Stat(known.pidFile + ".exitcode"); statErr == nil {
			return errExited
		}
		return err
	}
	return known.noteStart()
}

// findPIDFile tries every local directory, since YARN picks one for each container,
// and a failed disk should not hide the containers on the others.
func (c *Containers) findPIDFile(known *container) error {
	if len(c.localDirs) == 0 {
		return errors.New("it has no memory cgroup, and no local directory is known to hold its pid file; set yarn.nodemanager.local-dirs")
	}
	var unreadable error
	for _, dir := range c.localDirs {
		path := filepath.Join(dir, "nmPrivate", known.ref.App, known.ref.ID, known.ref.ID+".pid")
		err := known.tree.ReadPIDFile(path)
		if err == nil {
			known.pidFile = path
			return nil
		}
		if !errors.Is(err, ErrNoProcess) {
			unreadable = cmp.Or(unreadable, err)
		}
	}
	if unreadable != nil {
		return unreadable
	}
	return fmt.Errorf("%w: it has no memory cgroup, and no pid file in %v", ErrNoProcess, c.localDirs)
}

// noteStart fails if no member was alive at the last update.
func (k *container) noteStart() error {
	oldest, found := k.members.Oldest()
	if !found {
		return errExited
	}
	k.started = cmp.Or(k.started, oldest.Started)
	return nil
}
