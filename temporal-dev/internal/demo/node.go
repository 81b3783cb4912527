package demo

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
)

// node is the demo's part of this machine: a cgroup where one can be made, and else
// the NodeManager's process tree against a stated size.
type node struct {
	cgroup *process.Cgroup
	// machineKills is the machine's count of OOM kills at the start, for a node without a cgroup.
	machineKills int
}

func newNode(out io.Writer) (*node, error) {
	cgroup, err := process.NewCgroup("headroom-demo", physical)
	if err == nil {
		fmt.Fprintf(out, "the node is a cgroup of %v\n", physical)
		return &node{cgroup: cgroup}, nil
	}
	fmt.Fprintf(out, "the node is the NodeManager's processes, against a stated %v (%v)\n", physical, err)
	kills, err := machineOOMKills()
	return &node{machineKills: kills}, err
}

func (n *node) scope() string {
	if n.cgroup == nil {
		return "processes"
	}
	return "cgroup"
}

// settings are the keys of the config's node section.
func (n *node) settings(pidFile string) string {
	if n.cgroup == nil {
		return fmt.Sprintf("pid_file: %q, physical: {memory: %dMiB}", pidFile, int64(physical))
	}
	return fmt.Sprintf("cgroup: %q", n.cgroup.Path())
}

// oomKills counts the kernel's kills in the cgroup, or without one on the whole machine.
func (n *node) oomKills() (int, error) {
	if n.cgroup != nil {
		return n.cgroup.OOMKills()
	}
	kills, err := machineOOMKills()
	return kills - n.machineKills, err
}

func (n *node) remove() error {
	if n.cgroup == nil {
		return nil
	}
	return n.cgroup.Remove()
}

func machineOOMKills() (int, error) {
	vmstat, err := os.ReadFile("/proc/vmstat")
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(string(vmstat)) {
		if count, ok := strings.CutPrefix(line, "oom_kill "); ok {
			return strconv.Atoi(strings.TrimSpace(count))
		}
	}
	return 0, errors.New("/proc/vmstat does not count OOM kills; that needs Linux 4.13 or later")
}
