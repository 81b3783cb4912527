package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/headroom-scheduler/headroom/internal/node/cgroup"
)

const (
	scopeHost      = "host"
	scopeCgroup    = "cgroup"
	scopeProcesses = "processes"
)

// Environment says what a node consists of.
type Environment struct {
	// Scope is "host", "cgroup" or "processes".
	Scope string `json:"scope"`
	// CgroupVersion is that of the memory controller, or 0 if none is mounted.
	CgroupVersion int `json:"cgroup_version,omitempty"`
	// Cgroup is the node's path, when Scope is "cgroup".
	Cgroup string `json:"cgroup,omitempty"`
}

func (e Environment) String() string {
	what := e.Scope
	if e.Cgroup != "" {
		what += " " + e.Cgroup
	}
	if e.CgroupVersion == 0 {
		return what
	}
	return fmt.Sprintf("%s (cgroups v%d)", what, e.CgroupVersion)
}

// detect looks at the top of the visible hierarchy, which has a limit only inside
// a container. This process's own cgroup would not do: on a host that is the
// agent's systemd unit, whose limit says nothing about the node.
func (n *Node) detect(machineMemory int64) error {
	n.env.Scope = scopeHost
	if n.cgroups == nil {
		return nil
	}
	name := n.cgroups.Top()
	top, _ := n.cgroups.Find(name)
	limit, err := top.MemoryLimit()
	if err != nil {
		return fmt.Errorf("tell a container from a host: %w; name the node's cgroup instead", err)
	}
	if limit < machineMemory {
		n.useCgroup(name, top)
	}
	return nil
}

func (n *Node) useNamedCgroup(name string) error {
	missing := func(why string) error { return fmt.Errorf("open %q: %w: %s", name, ErrNoSuchCgroup, why) }
	if slices.Contains(strings.Split(name, "/"), "..") {
		return missing(`a path with ".." leads out of this cgroup namespace; give one without`)
	}
	if n.cgroups == nil {
		return missing(n.procfs.File("self/mountinfo") + " lists no memory hierarchy; mount one")
	}
	name = path.Clean("/" + name)
	group, visible := n.cgroups.Find(name)
	if !visible {
		return missing("only " + n.cgroups.Top() + " is mounted here; name a cgroup within it")
	}
	switch info, err := os.Stat(group.Dir()); {
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("open cgroup %s: %w; run as a user who may read it", name, err)
	case err != nil || !info.IsDir():
		return missing(group.Dir() + " is not a directory; give the path as /proc/<pid>/cgroup prints it")
	}
	if _, err := cgroup.ReadOnce(group); err != nil {
		return fmt.Errorf("open cgroup %s: %w; it needs the memory controller", name, err)
	}
	n.useCgroup(name, group)
	return nil
}

func (n *Node) useCgroup(name string, group cgroup.Group) {
	n.env.Scope, n.env.Cgroup, n.group = scopeCgroup, name, group
}

// SumsProcesses reports whether the node is a process tree. Then a reading stops counting a
// process as soon as it begins to exit, and OOM kills are the whole machine's.
func (n *Node) SumsProcesses() bool { return n.env.Scope == scopeProcesses }

// SharesPIDs reports whether procfs numbers processes as this one does. If not, none can be signalled.
func (n *Node) SharesPIDs() bool { return n.procfs.OwnPIDs }
