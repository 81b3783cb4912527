package host

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

const nodeManagerClass = "org.apache.hadoop.yarn.server.nodemanager.NodeManager"

// A Neighbour is one run of the NodeManager, in another container of this process's pod.
// Each container sees only its own cgroup, but a pod that shares its pids lets one look
// through another's root directory, which takes no privilege beyond being the same user.
type Neighbour struct {
	proc    procDir
	pid     int
	started time.Duration
}

// FindNeighbour looks for the NodeManager among the processes in a procfs. The error
// wraps ErrNoProcess if there is none.
func FindNeighbour(procfs string) (*Neighbour, error) {
	var files reader
	table := processTable{proc: procDir{path: procfs}}
	if err := table.scan(&files); err != nil {
		return nil, fmt.Errorf("look for the NodeManager: %w", err)
	}
	var found *Neighbour
	containers := map[string]bool{}
	for pid, p := range table.byPID {
		if !p.alive() || !runsNodeManager(table.proc, pid) {
			continue
		}
		mounts, err := os.Readlink(table.proc.ofPID(pid, "ns/mnt"))
		if vanished(err) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("look into the NodeManager's container: %w; run as its user and group", err)
		}
		// The others are its forks, or jobs that it has started.
		if containers[mounts] = true; found == nil || p.started < found.started {
			found = &Neighbour{proc: table.proc, pid: pid, started: p.started}
		}
	}
	switch {
	case found == nil:
		return nil, fmt.Errorf("%w is a NodeManager; if one runs, set the pod's shareProcessNamespace", ErrNoProcess)
	case len(containers) > 1:
		return nil, fmt.Errorf("%d containers run a NodeManager; a sidecar must see its own pod alone, so do not set hostPID", len(containers))
	}
	return found, nil
}

func runsNodeManager(proc procDir, pid int) bool {
	line, _ := os.ReadFile(proc.ofPID(pid, "cmdline")) // It may have gone.
	argv := strings.Split(string(line), "\x00")
	return path.Base(argv[0]) == "java" && slices.Contains(argv, nodeManagerClass)
}

// Running reports whether this run of the NodeManager goes on.
func (b *Neighbour) Running() bool {
	p, err := b.proc.process(new(reader), b.pid)
	if err != nil {
		return !vanished(err)
	}
	return p.started == b.started && p.alive()
}

// useNeighbour makes the node the NodeManager's container.
func (n *Node) useNeighbour(b *Neighbour) error {
	// The kernel prints another process's mounts and cgroups as our own cgroup namespace names them.
	mounts, err := readMounts(b.proc.ofPID(b.pid, "mountinfo"))
	if err != nil {
		return err
	}
	for i := range mounts {
		mounts[i].point = b.proc.ofPID(b.pid, "root") + mounts[i].point
	}
	if n.cgroups = memoryHierarchy(mounts); n.cgroups == nil {
		return fmt.Errorf("%w: pid %d has no memory hierarchy mounted", ErrNoSuchCgroup, b.pid)
	}
	ours, err := cgroupOf(&n.files, n.proc, n.cgroups, "self")
	if err != nil {
		return err
	}
	name := n.cgroups.top()
	if _, holdsUs := n.cgroups.find(ours); holdsUs || strings.Trim(name, "/.") == "" {
		return fmt.Errorf("%w: its container sees more cgroups than its own; do not make it privileged, and give the agent a container of its own", ErrNoSuchCgroup)
	}
	group, _ := n.cgroups.find(name)
	if _, _, err := group.memory(&n.files); err != nil {
		return err
	}
	n.neighbour, n.env.CgroupVersion = b, n.cgroups.version()
	n.useCgroup(name, group)
	return nil
}

// Limited reports whether the kernel holds the node to less memory than the machine has.
// Any goroutine may call it.
func (n *Node) Limited() bool {
	if n.group == nil {
		return false
	}
	var files reader
	machine, machineErr := readMeminfo(&files, n.proc)
	limit, err := n.group.memoryCeiling(&files)
	return machineErr == nil && err == nil && limit < machine.total
}
