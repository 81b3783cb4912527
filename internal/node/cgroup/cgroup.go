// Package cgroup reads cgroups, v1 and v2, with containerd/cgroups, and listens for the kernel's
// events in them. It changes none.
//
// The library reads a missing figure as 0, so package kernelfile checks that each is there. That package also reads
// the limits, most of which the library cannot, and what is read too often for the library: the guard's look at
// the node, and each container's figures. The library opens up to eight files for one, and costs five times as much.
package cgroup

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/kernelfile"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// ErrNoCPUAccounting means that only a cgroup's processes can tell its CPU time.
var ErrNoCPUAccounting = errors.New("no CPU accounting")

// A Hierarchy finds cgroups, whether or not they exist.
type Hierarchy interface {
	// Version is that of the memory controller.
	Version() int
	// Top is the path of the highest cgroup that is visible.
	Top() string
	// Find takes a path as /proc/<pid>/cgroup prints it. If that is not visible, it returns the top and false.
	Find(name string) (Group, bool)
	// Below takes a path from the mount points, as YARN's configuration does.
	Below(name string) Group
	// NameIn returns the path of the memory cgroup in a file such as /proc/self/cgroup.
	NameIn(file string) (string, error)
}

// A Group is one cgroup. It is safe for concurrent use.
type Group interface {
	// Dir is its directory in the memory hierarchy.
	Dir() string
	// ContainerMemory is its anonymous memory and shmem, in bytes. For a node, use a Meter.
	ContainerMemory() (int64, error)
	// MemoryLimit is the tightest limit at or above it, in bytes.
	MemoryLimit() (int64, error)
	// CPULimit is the tightest quota or cpuset at or above it, or +Inf.
	CPULimit() (float64, error)
	// CPUTime may fail with ErrNoCPUAccounting.
	CPUTime() (time.Duration, error)
	// CountOOMs returns what has happened since last was updated, and updates it. Kills are those at or beneath the
	// cgroup, for whatever limit. RanOut is true if the cgroup or one above it ran out; on v1 only a Notifier tells that.
	CountOOMs(last Counters) (kills int, ranOut bool)
	// Notifiers returns those that the kernel grants for memory nearing a level, in bytes. The caller closes them.
	// A refusal on v1 is no error: they take the right to write to the cgroup, which many agents lack.
	Notifiers(level int64) ([]Notifier, error)

	// sample reads the memory through the library, and look reads it for a Meter.
	sample() (sample, error)
	look(kernelfile.Kept) (sample, error)
	// ownLimit is the memory limit on this very cgroup.
	ownLimit() (int64, error)
	// ooms returns the kernel's counts. V1 does not count the times that a cgroup ran out.
	ooms() (ranOut, kills int64, err error)
}

// A Notifier is a descriptor that becomes readable at an event.
type Notifier struct {
	FD int
	// RanOut is true if the event is that the cgroup, or one above it, has run out. Any other is only a hint.
	RanOut bool
}

// A LimitKill is a kill by the kernel in a container that had reached its own memory limit.
type LimitKill struct {
	ID, App string
	// Limit is 0 if the container had gone before it could be read.
	Limit wire.MiB
}

// Counters holds some of the kernel's counters as they were last read.
type Counters map[string]int64

// Rise takes the result of reading a counter, and returns by how much it has grown. A read
// that failed counts nothing, and the next that succeeds makes up for it.
func (c Counters) Rise(name string, now int64, err error) int {
	if err != nil {
		return 0
	}
	before := c[name]
	c[name] = now
	return int(max(now-before, 0))
}

// PIDs lists the processes in a cgroup and in all beneath it. The library's own listing stats each
// of a cgroup's dozens of files, and fails as if the cgroup had gone when only a child has.
func PIDs(g Group) (pids []int, err error) {
	err = walk(g.Dir(), func(dir string) error {
		path := dir + "/cgroup.procs"
		text, err := kernelfile.Read(path)
		for line := range strings.Lines(text) {
			pid, err := kernelfile.ParseNumber(path, line)
			if err != nil {
				return err
			}
			pids = append(pids, int(pid))
		}
		return err
	})
	return pids, err
}

// walk visits the cgroup at dir and each beneath it, parents first. A child that vanishes is no error.
func walk(dir string, visit func(dir string) error) error {
	// A directory with two links has no subdirectories. Listing its files would cost more than all the rest.
	var info syscall.Stat_t
	if err := visit(dir); err != nil || syscall.Stat(dir, &info) == nil && info.Nlink == 2 {
		return err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		if childErr := walk(dir+"/"+entry.Name(), visit); !kernelfile.Vanished(childErr) {
			err = errors.Join(err, childErr)
		}
	}
	return err
}
