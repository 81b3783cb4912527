// Package host holds all of Headroom's dealings with the kernel. It reads how big
// a node is, how much of it is in use and how much each YARN container uses, waits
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
	// Neighbour makes the node the container that it runs in.
	Neighbour *Neighbour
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
	env       Environment
	proc      procDir
	cgroups   hierarchy  // nil if none is mounted
	group     cgroup     // nil unless the node is one
	yarn      cgroup     // where YARN's own would be; nil if it can have none
	neighbour *Neighbour // nil unless the node is its container
	scope     scope
	files     reader
	cpu       counter
}

// A scope turns a reading of the whole machine into one of the node.
type scope interface {
	narrow(files *reader, machine Reading) (Reading, error)
}

type hostScope struct{}

func (hostScope) narrow(_ *reader, machine Reading) (Reading, error) { return machine, nil }

// Open finds the node. It holds no file open, so there is nothing to close.
func Open(opts Options) (*Node, error) {
	if opts.Cgroup != "" && opts.PIDFile != "" {
		return nil, fmt.Errorf("the node cannot be both cgroup %s and the processes under %s; set only one", opts.Cgroup, opts.PIDFile)
	}
	n := &Node{proc: procDir{path: cmp.Or(opts.Procfs, Procfs)}}
	memory, err := readMeminfo(&n.files, n.proc)
	if err != nil {
		return nil, fmt.Errorf("measure this machine: %w; a node must run Linux, with procfs mounted at %s", err, n.proc.path)
	}
	mounts, err := readMounts(n.proc.file("self/mountinfo"))
	if err != nil {
		return nil, fmt.Errorf("find the cgroup mounts: %w", err)
	}
	n.proc.hidepid = mounts.hidePIDs(n.proc.path)
	n.proc.ownPIDs = n.proc.showsOwnPIDs()
	if n.cgroups = memoryHierarchy(mounts); n.cgroups != nil {
		n.env.CgroupVersion = n.cgroups.version()
	}

	switch {
	case opts.Neighbour != nil:
		if err := n.useNeighbour(opts.Neighbour); err != nil {
			return nil, fmt.Errorf("find the NodeManager's cgroup: %w", err)
		}
	case opts.PIDFile != "":
		n.env.Scope = scopeProcesses
		n.scope = &treeScope{pidFile: opts.PIDFile, cgroups: n.cgroups, table: processTable{proc: n.proc}}
	case opts.Cgroup != "":
		err = n.useNamedCgroup(opts.Cgroup)
	default:
		err = n.detect(memory.total)
	}
	if err != nil {
		return nil, err
	}
	if n.cgroups != nil && opts.Hierarchy != "" {
		n.yarn = n.cgroups.below(opts.Hierarchy)
	}
	return n, nil
}

// Environment says what Open found.
func (n *Node) Environment() Environment { return n.env }

// Read measures the node, limits included, since they can change while it runs.
// It must not be called from two goroutines at once.
func (n *Node) Read() (Reading, error) {
	reading, err := readMachine(&n.files, n.proc)
	if err == nil {
		reading, err = n.scope.narrow(&n.files, reading)
	}
	if err == nil {
		reading, err = n.readYARNLimits(reading)
	}
	if err != nil {
		return Reading{}, fmt.Errorf("measure the node: %w", err)
	}
	reading.CPUTime = n.cpu.advance(reading.CPUTime)
	reading.Stalls = readStalls(&n.files, n.pressureFiles())
	if n.env.Scope == scopeHost {
		reading.Load = readLoad(&n.files, n.proc)
	}
	return reading, nil
}

var (
	// ErrNoSuchCgroup means that Options.Cgroup names no cgroup that is visible here.
	ErrNoSuchCgroup = errors.New("no such cgroup")
	// ErrNoProcess means that a process has not started yet, or has exited.
	ErrNoProcess = errors.New("no process")
)
