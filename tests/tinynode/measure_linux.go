package tinynode

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// These read the kernel's files for themselves, so that they owe nothing to the code under test.

// UsedBytes is the node's anonymous memory and shmem. It adds up the cgroups at the bottom,
// whose files are never stale.
func (n *Node) UsedBytes() (used int64) {
	_, _ = os.ReadFile(n.Cgroup.Dir() + "/memory.stat") // This has the kernel add up their small changes too.
	anonymous := map[int]string{1: "rss", 2: "anon"}[n.Environment().CgroupVersion]
	for _, dir := range n.leaves() {
		used += Field(dir+"/memory.stat", anonymous) + Field(dir+"/memory.stat", "shmem")
	}
	return used
}

// OOMKills counts the kernel's kills in the cgroups of the node that still exist.
func (n *Node) OOMKills() (kills int) {
	for _, dir := range n.leaves() {
		kills += int(Field(dir+"/memory.oom_control", "oom_kill") + Field(dir+"/memory.events", "oom_kill"))
	}
	return kills
}

// PIDs lists the processes in the node.
func (n *Node) PIDs() (pids []string) {
	for _, dir := range n.leaves() {
		text, _ := os.ReadFile(dir + "/cgroup.procs")
		pids = append(pids, strings.Fields(string(text))...)
	}
	return pids
}

func (n *Node) leaves() []string {
	containers, _ := filepath.Glob(n.yarn.Dir() + "/container_*")
	return append(containers, n.rest.Dir())
}

// Field returns the number after a key in a file such as memory.stat, or 0.
func Field(path, key string) (value int64) {
	text, _ := os.ReadFile(path)
	_, rest, _ := strings.Cut("\n"+string(text), "\n"+key+" ")
	_, _ = fmt.Sscan(rest, &value)
	return value
}
