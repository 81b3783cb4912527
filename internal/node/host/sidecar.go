package host

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/headroom-scheduler/headroom/internal/node/cgroup"
	"github.com/headroom-scheduler/headroom/internal/node/kernelfile"
	"github.com/headroom-scheduler/headroom/internal/node/proc"
)

const nodeManagerClass = "org.apache.hadoop.yarn.server.nodemanager.NodeManager"

// A NodeManager is one run of the NodeManager, in another container of this process's pod.
// Each container sees only its own cgroup, but a pod that shares its pids lets one look
// through another's root directory. The kernel allows that only to the same user, and only with
// every capability that the other has. Anyone may see its processes.
type NodeManager struct {
	procfs    proc.FS
	process   proc.Process
	container string // as containerOf gives it
}

// FindNodeManager looks for the NodeManager among the processes in a procfs. The error
// wraps ErrNoProcess if there is none.
func FindNodeManager(mountPoint string) (*NodeManager, error) {
	procfs, err := proc.Open(mountPoint)
	table := proc.Table{FS: procfs}
	if err == nil {
		err = table.Scan()
	}
	if err != nil {
		return nil, fmt.Errorf("look for the NodeManager: %w", err)
	}
	var found *NodeManager
	containers := map[string]bool{}
	for pid, p := range table.ByPID {
		if !p.Alive() || !runsNodeManager(procfs, pid) {
			continue
		}
		container, err := containerOf(procfs.FileOf(pid, "mountinfo"))
		if kernelfile.Vanished(err) || errors.Is(err, syscall.EINVAL) { // the answer for a process that is exiting
			continue
		} else if err != nil {
			return nil, fmt.Errorf("look for the NodeManager's container: %w", err)
		}
		// The others are its forks, or jobs that it has started.
		if containers[container] = true; found == nil || p.Started < found.process.Started {
			found = &NodeManager{procfs: procfs, process: p, container: container}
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
func containerOf(mountinfo string) (string, error) {
	text, err := kernelfile.Read(mountinfo)
	id, _, _ := strings.Cut(text, " ")
	return id, err
}

func runsNodeManager(procfs proc.FS, pid int) bool {
	argv, _ := procfs.Command(pid) // It may have gone.
	return len(argv) > 0 && path.Base(argv[0]) == "java" && slices.Contains(argv, nodeManagerClass)
}

// Running reports whether this run of the NodeManager goes on.
func (m *NodeManager) Running() bool {
	p, err := m.procfs.Process(m.process.PID)
	if err != nil {
		return !kernelfile.Vanished(err)
	}
	return p.Started == m.process.Started && p.Alive()
}

// useContainerOf makes the node the NodeManager's container: its cgroup if that can be seen, and else its processes.
func (n *Node) useContainerOf(m *NodeManager) error {
	// A procfs without mountinfo is a fixture, and in no container.
	if ours, _ := containerOf(n.procfs.File("self/mountinfo")); ours == m.container {
		return fmt.Errorf("%w: it runs beside this process; give the agent a container of its own", ErrNoSuchCgroup)
	}
	cgroups, err := m.ownCgroups()
	if err != nil {
		return err
	}
	if n.nodeManager, n.cgroups = m, cgroups; cgroups == nil {
		n.env.Scope = scopeProcesses
		return nil
	}
	group, _ := cgroups.Find(cgroups.Top())
	n.env.CgroupVersion = cgroups.Version()
	n.useCgroup(cgroups.Top(), group)
	return nil
}

// ownCgroups returns the hierarchy whose top is the container's own cgroup. It is nil if the container
// has none mounted, if it is privileged and so sees the host's, or if we may not look into it.
func (m *NodeManager) ownCgroups() (cgroup.Hierarchy, error) {
	// The kernel prints another process's mounts and cgroups as our own cgroup namespace names them.
	cgroups, err := cgroup.Mounted(m.procfs.FileOf(m.process.PID, "mountinfo"), m.procfs.FileOf(m.process.PID, "root"))
	if cgroups == nil {
		return nil, err
	}
	ours, err := cgroups.NameIn(m.procfs.File("self/cgroup"))
	if err != nil {
		return nil, err
	}
	if _, holdsUs := cgroups.Find(ours); holdsUs || strings.Trim(cgroups.Top(), "/.") == "" {
		return nil, nil
	}
	group, _ := cgroups.Find(cgroups.Top())
	if _, err = cgroup.ReadOnce(group); errors.Is(err, fs.ErrPermission) {
		return nil, nil
	}
	return cgroups, err
}

// Limited reports whether the kernel limits the node to less memory than the machine has.
// Any goroutine may call it.
func (n *Node) Limited() bool {
	if n.group == nil {
		return false
	}
	machine, machineErr := n.procfs.Memory(nil)
	limit, err := n.group.MemoryLimit()
	return machineErr == nil && err == nil && limit < machine.Total
}
