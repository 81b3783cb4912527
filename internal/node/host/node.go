// Package host puts packages cgroup and proc together for a YARN node. It reads how big the
// node is, how much of it is in use and how much each YARN container uses, waits
// for memory to run short, and signals containers and sets their OOM scores.
//
// It finds every file through one procfs, so it reads as well from a directory of
// fixtures. Unknown is not idle: a file or key that is missing or garbled is an
// error, never a zero. It acts only on a process that is proven to be a container's.
package host

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/cgroup"
	"github.com/headroom-scheduler/headroom/internal/node/kernelfile"
	"github.com/headroom-scheduler/headroom/internal/node/proc"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
)

// Procfs is where procfs is mounted.
const Procfs = "/proc"

// Options say where the node is. With only Procfs, it is the
// container that this process runs in if that has a memory limit, and otherwise
// the whole host.
type Options struct {
	// Procfs is where procfs is mounted, /proc by default. Cgroups are found
	// through its self/mountinfo; the whole host needs only meminfo and stat.
	Procfs string
	// Cgroup makes the node this cgroup, a path as /proc/self/cgroup prints it.
	Cgroup string
	// PIDFile makes the node the process tree under the pid in this file, which
	// needs no root. The file may appear later, and may be rewritten.
	PIDFile string
	// NodeManager makes the node the container that this NodeManager runs in. It is for a sidecar.
	NodeManager *NodeManager
	// Hierarchy is the cgroup beneath which YARN puts containers, such as "/hadoop-yarn". It need not exist.
	Hierarchy string
}

// Reading is the state of a node at one moment.
type Reading struct {
	// Memory is the usable size: the tightest limit at or above the node, and at
	// most the machine's memory less hugepages.
	Memory wire.MiB
	// CPUs is the tightest of online CPUs, cpuset and quota.
	CPUs float64
	// YARNMemory and YARNCPUs are the limits on all containers together, or 0 unless they are
	// tighter. YARN sets them for elastic memory control and percentage-physical-cpu-limit.
	YARNMemory wire.MiB
	YARNCPUs   float64
	// Used includes shmem, and excludes page cache and reclaimable slab.
	Used wire.MiB
	// Dirty is page cache that is waiting for, or under, writeback. The kernel
	// does not count it by process, so a process tree reports the machine's.
	Dirty wire.MiB
	// CPUTime is cumulative and never decreases. Only differences have meaning.
	CPUTime time.Duration
	// Load is the load average over a minute. It is nil unless the node is a whole host.
	Load *float64
	// Stalls is nil where the kernel keeps none for the node: for a v1 cgroup, for a
	// process tree, and when it is built or booted without them.
	Stalls *capacitywire.Stalls
}

// Node is the part of a machine that one NodeManager has to itself.
type Node struct {
	env         Environment
	procfs      proc.FS
	cgroups     cgroup.Hierarchy // nil if none is mounted
	group       cgroup.Group     // nil unless the node is one
	yarn        cgroup.Group     // where YARN's own would be; nil if it can have none
	nodeManager *NodeManager     // nil unless this process is its sidecar
	pidFile     string           // "" unless the node is a process tree
	scope       scope
	cpu         counter
}

// Open finds the node. It holds no file open, so there is nothing to close.
func Open(opts Options) (*Node, error) {
	if opts.Cgroup != "" && opts.PIDFile != "" {
		return nil, fmt.Errorf("the node cannot be both cgroup %s and the processes under %s; set only one", opts.Cgroup, opts.PIDFile)
	}
	procfs, err := proc.Open(cmp.Or(opts.Procfs, Procfs))
	var memory proc.Memory
	if err == nil {
		memory, err = procfs.Memory(nil)
	}
	if err != nil {
		return nil, fmt.Errorf("measure this machine: %w; a node must run Linux, with procfs mounted at %s", err, cmp.Or(opts.Procfs, Procfs))
	}
	n := &Node{procfs: procfs}
	if n.cgroups, err = cgroup.Mounted(procfs.File("self/mountinfo"), ""); err != nil {
		return nil, fmt.Errorf("find the cgroup mounts: %w", err)
	}
	if n.cgroups != nil {
		n.env.CgroupVersion = n.cgroups.Version()
	}

	switch {
	case opts.NodeManager != nil:
		if err := n.useContainerOf(opts.NodeManager); err != nil {
			return nil, fmt.Errorf("find the NodeManager's cgroup: %w", err)
		}
	case opts.PIDFile != "":
		n.env.Scope, n.pidFile = scopeProcesses, opts.PIDFile
	case opts.Cgroup != "":
		err = n.useNamedCgroup(opts.Cgroup)
	default:
		err = n.detect(memory.Total)
	}
	if err != nil {
		return nil, err
	}
	if n.cgroups != nil && opts.Hierarchy != "" {
		n.yarn = n.cgroups.Below(opts.Hierarchy)
	}
	n.scope = n.newScope()
	return n, nil
}

func (n *Node) newScope() scope {
	switch {
	case n.group != nil:
		return &cgroupScope{meter: cgroup.Meter{Group: n.group, Files: kernelfile.Kept{}}, procfs: n.procfs}
	case n.nodeManager != nil:
		return &sidecarScope{nodeManager: n.nodeManager, table: proc.Table{FS: n.procfs}}
	case n.pidFile != "":
		return &treeScope{pidFile: n.pidFile, cgroups: n.cgroups, table: proc.Table{FS: n.procfs}}
	}
	return hostScope{n.procfs, kernelfile.Kept{}}
}

// Environment says what Open found.
func (n *Node) Environment() Environment { return n.env }

// Copy returns the same node for another goroutine to read. Its readings leave out YARN's own limits.
func (n *Node) Copy() *Node {
	return &Node{env: n.env, procfs: n.procfs, group: n.group, scope: n.newScope()}
}

// Read measures the node, limits included, since they can change while it runs.
// It must not be called from two goroutines at once.
func (n *Node) Read() (Reading, error) {
	reading, err := n.readMachine()
	if err == nil {
		reading, err = n.scope.narrow(reading)
	}
	if err == nil {
		reading, err = n.readYARNLimits(reading)
	}
	if err != nil {
		return Reading{}, fmt.Errorf("measure the node: %w", err)
	}
	reading.CPUTime, reading.Stalls = n.cpu.advance(reading.CPUTime), n.Stalls()
	return reading, nil
}

// ReadMemory reads only Used and Dirty, cheaply enough to do so many times a second, from the same
// goroutine as Read. For a process tree, whose dirty pages cannot be told from the machine's, Dirty is 0.
func (n *Node) ReadMemory() (cgroup.Memory, error) {
	memory, err := n.scope.memory()
	if err != nil {
		return cgroup.Memory{}, fmt.Errorf("measure the node: %w", err)
	}
	return memory, nil
}

func (n *Node) readMachine() (Reading, error) {
	memory, err := n.procfs.Memory(nil)
	if err != nil {
		return Reading{}, err
	}
	online, busy, err := n.procfs.CPUs()
	return Reading{Memory: wire.MiBOf(memory.Usable), CPUs: float64(online), Used: wire.MiBOf(memory.Used), Dirty: wire.MiBOf(memory.Dirty), CPUTime: busy}, err
}

// A counter keeps CPU time from decreasing when its source starts again, as that
// of a recreated cgroup does.
type counter struct{ last, total time.Duration }

func (c *counter) advance(now time.Duration) time.Duration {
	c.total += max(now-c.last, 0)
	c.last = now
	return c.total
}

var (
	// ErrNoSuchCgroup means that Options.Cgroup names no cgroup that is visible here.
	ErrNoSuchCgroup = errors.New("no such cgroup")
	// ErrNoProcess means that a process has not started yet, or has exited.
	ErrNoProcess = proc.ErrNoProcess
)
