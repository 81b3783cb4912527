package tinynode

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/moby/sys/mountinfo"

	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
	"github.com/headroom-scheduler/headroom/tests/prereq"
)

// App is the application of every container.
const App = "application_1700000000000_0001"

// Layout is how a container can be found.
type Layout string

// The layouts.
const (
	ByCgroup  Layout = "cgroup"
	ByPIDFile Layout = "pid file"
)

// Layouts lists them.
var Layouts = []Layout{ByCgroup, ByPIDFile}

// Node is a cgroup with a memory limit. It is removed when the test ends.
type Node struct {
	*host.Node
	// Program is what its processes run: by default this binary, whose TestMain must call ramp.Main.
	Program   string
	LocalDirs []string
	Hierarchy string
	Cgroup    *process.Cgroup

	tb      testing.TB
	rest    *process.Cgroup // for all that has no cgroup of its own
	yarn    *process.Cgroup
	started int
}

// New makes a node.
func New(tb testing.TB, size wire.MiB) *Node {
	tb.Helper()
	prereq.Privileged(tb)
	group, err := process.NewCgroup("headroom-guard", size)
	if err != nil {
		prereq.Missing(tb, fmt.Sprintf("a memory cgroup: %v", err))
	}
	tb.Cleanup(func() { Check(tb, group.Remove()) })
	n := &Node{Program: os.Args[0], LocalDirs: []string{tb.TempDir(), tb.TempDir()}, Cgroup: group, tb: tb}
	n.rest, n.yarn = n.child(group, "rest", 0), n.child(group, "hadoop-yarn", 0)
	n.Node, err = host.Open(host.Options{Cgroup: group.Path()})
	Check(tb, err)

	// YARN names its hierarchy from the mount point.
	mounts, err := mountinfo.GetMounts(mountinfo.FSTypeFilter("cgroup", "cgroup2"))
	Check(tb, err)
	for _, m := range mounts {
		if rest, within := strings.CutPrefix(n.yarn.Dir(), m.Mountpoint+"/"); within {
			n.Hierarchy = "/" + rest
		}
	}
	return n
}

func (n *Node) child(parent *process.Cgroup, name string, limit wire.MiB) *process.Cgroup {
	n.tb.Helper()
	group, err := parent.Child(name, limit)
	Check(n.tb, err)
	n.tb.Cleanup(func() { Check(n.tb, group.Remove()) })
	return group
}

// LimitYARN puts a limit on all containers that have cgroups, as elastic memory control does.
func (n *Node) LimitYARN(limit wire.MiB) {
	n.tb.Helper()
	Check(n.tb, n.yarn.SetLimit(limit))
}

// Daemon starts a process that is in the node, and no container.
func (n *Node) Daemon() *Process {
	n.tb.Helper()
	p := Start(n.tb, n.Program)
	n.Adopt(p.PID())
	return p
}

// Adopt moves a process into the node.
func (n *Node) Adopt(pid int) {
	n.tb.Helper()
	Check(n.tb, n.rest.Add(pid))
}

// Container starts a container.
func (n *Node) Container(layout Layout) *Process {
	n.tb.Helper()
	if layout == ByCgroup {
		return n.Limited(0)
	}
	p := Start(n.tb, n.Program)
	p.ID = n.nextID()
	p.pidFile = WritePIDFile(n.tb, n.LocalDirs[n.started%len(n.LocalDirs)], p.ID, p.PID())
	// YARN's script writes the file at once. A test on a busy machine may take seconds.
	Check(n.tb, os.Chtimes(p.pidFile, p.started, p.started))
	n.Adopt(p.PID())
	return p
}

// Limited starts a container in a cgroup of its own, which has a limit unless that is 0.
func (n *Node) Limited(limit wire.MiB) *Process {
	n.tb.Helper()
	id := n.nextID()
	group := n.child(n.yarn, id, limit)
	p := Start(n.tb, n.Program)
	p.ID, p.group = id, group
	Check(n.tb, group.Add(p.PID()))
	return p
}

func (n *Node) nextID() string {
	n.started++
	return fmt.Sprintf("container_e03_1700000000000_0001_01_%06d", n.started+1)
}

// WritePIDFile writes a container's pid file, and returns its path.
func WritePIDFile(tb testing.TB, localDir, id string, pid int) string {
	tb.Helper()
	path := filepath.Join(localDir, "nmPrivate", App, id, id+".pid")
	Check(tb, os.MkdirAll(filepath.Dir(path), 0o700))
	Check(tb, os.WriteFile(path, []byte(strconv.Itoa(pid)+"\n"), 0o600))
	return path
}

// Check ends the test on an error.
func Check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Timeout is how long anything may take. No test is about speed.
const Timeout = 90 * time.Second

// Eventually waits for something to hold.
func Eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(Timeout); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("waited %v for %s", Timeout, what)
		}
	}
}
