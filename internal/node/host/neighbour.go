package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"
)

const nodeManagerClass = "org.apache.hadoop.yarn.server.nodemanager.NodeManager"

// A Neighbour is one run of the NodeManager, in another container of this process's pod.
// Each container sees only its own cgroup, but a pod that shares its pids lets one look
// through another's root directory. The kernel allows that only to the same user, and only with
// every capability that the other has. Anyone may see its processes.
type Neighbour struct {
	proc      procDir
	pid       int
	started   time.Duration
	container string // as containerOf gives it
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
		container, err := containerOf(&files, table.proc.ofPID(pid, "mountinfo"))
		if vanished(err) || errors.Is(err, syscall.EINVAL) { // the answer for a process that is exiting
			continue
		} else if err != nil {
			return nil, fmt.Errorf("look for the NodeManager's container: %w", err)
		}
		// The others are its forks, or jobs that it has started.
		if containers[container] = true; found == nil || p.started < found.started {
			found = &Neighbour{proc: table.proc, pid: pid, started: p.started, container: container}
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

// containerOf names a process's mount namespace by the id of its first mount, which no other has.
// Its link in ns would do too, but is guarded like its root directory.
func containerOf(files *reader, mountinfo string) (string, error) {
	text, err := files.read(mountinfo)
	id, _ := cutField(text)
	return string(id), err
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

// useNeighbour makes the node the NodeManager's container: its cgroup if that can be seen, and else its processes.
func (n *Node) useNeighbour(b *Neighbour) error {
	if ours, _ := containerOf(&n.files, n.proc.file("self/mountinfo")); ours == b.container {
		return fmt.Errorf("%w: it runs beside this process; give the agent a container of its own", ErrNoSuchCgroup)
	}
	cgroups, err := b.ownCgroups(&n.files)
	if err != nil {
		return err
	}
	if n.neighbour, n.cgroups = b, cgroups; cgroups == nil {
		n.env.Scope, n.scope = scopeProcesses, newNeighbourScope(b, n.proc)
		return nil
	}
	group, _ := cgroups.find(cgroups.top())
	n.env.CgroupVersion = cgroups.version()
	n.useCgroup(cgroups.top(), group)
	return nil
}

// ownCgroups returns the hierarchy whose top is the container's own cgroup. It is nil if the container
// has none mounted, if it is privileged and so sees the host's, or if we may not look into it.
func (b *Neighbour) ownCgroups(files *reader) (hierarchy, error) {
	// The kernel prints another process's mounts and cgroups as our own cgroup namespace names them.
	mounts, err := readMounts(b.proc.ofPID(b.pid, "mountinfo"))
	if err != nil {
		return nil, err
	}
	for i := range mounts {
		mounts[i].point = b.proc.ofPID(b.pid, "root") + mounts[i].point
	}
	cgroups := memoryHierarchy(mounts)
	if cgroups == nil {
		return nil, nil
	}
	ours, err := cgroupOf(files, b.proc, cgroups, "self")
	if err != nil {
		return nil, err
	}
	if _, holdsUs := cgroups.find(ours); holdsUs || strings.Trim(cgroups.top(), "/.") == "" {
		return nil, nil
	}
	group, _ := cgroups.find(cgroups.top())
	if _, _, err = group.memory(files); errors.Is(err, fs.ErrPermission) {
		return nil, nil
	}
	return cgroups, err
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
