package host

import (
	"fmt"
	"strings"

	"github.com/headroom-scheduler/headroom/internal/node/kernelfile"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
)

// pressureFile is where the kernel would keep the node's stalls for a resource. A v1 cgroup lacks the file.
func (n *Node) pressureFile(resource string) string {
	switch n.env.Scope {
	case scopeHost:
		return n.procfs.File("pressure/" + resource)
	case scopeCgroup:
		return n.group.Dir() + "/" + resource + ".pressure"
	}
	return ""
}

// Stalls is as in a Reading.
func (n *Node) Stalls() *capacitywire.Stalls {
	memory, known := fullStall(n.pressureFile("memory"))
	if !known {
		return nil
	}
	cpu, _ := fullStall(n.pressureFile("cpu")) // It has no such line before Linux 5.13.
	io, _ := fullStall(n.pressureFile("io"))
	return &capacitywire.Stalls{CPU: cpu, Memory: memory, IO: io}
}

// fullStall returns the fraction of the last 10 s in which all work waited. For a
// cgroup's three figures, containerd/cgroups would open twelve files.
func fullStall(path string) (fraction float64, known bool) {
	text, readErr := kernelfile.Read(path)
	_, figures, _ := strings.Cut(text, "full avg10=")
	var percent float64
	if _, err := fmt.Sscan(figures, &percent); readErr == nil && err == nil && percent >= 0 {
		return min(percent/100, 1), true
	}
	return 0, false
}
