package host

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

// A fullNode is 200 real containers of three processes each.
type fullNode struct {
	refs []ContainerRef
	disk fixture
}

// newFullNode hands each container's first pid to place, before it forks.
func newFullNode(b *testing.B, place func(id string) func(pid string)) fullNode {
	n := fullNode{disk: newFixture(b, files{"nm.pid": fmt.Sprint(os.Getpid())})}
	for i := range 200 {
		ref := ContainerRef{ID: fmt.Sprint("container_", i), App: "app"}
		adopt := place(ref.ID)
		cmd := exec.CommandContext(context.Background(), "sh", "-c", "read _; cat | { echo '<nil>'; exec cat; }")
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		c := startChild(b, cmd)
		adopt(c.pid())
		c.order("fork")
		n.disk.write(files{fmt.Sprintf("nmPrivate/app/%s/%[1]s.pid", ref.ID): c.pid()})
		n.refs = append(n.refs, ref)
	}
	return n
}

func withoutCgroups(string) func(string) { return func(string) {} }

func (g realCgroup) place(id string) func(string) {
	group := g.below(id)
	return func(pid string) { group.set("cgroup.procs", pid) }
}

// loop also reports CPU time, which is what the agent's budget is stated in.
func loop(b *testing.B, run func()) {
	run()
	b.ReportAllocs()
	start := ownCPUTime()
	for b.Loop() {
		run()
	}
	b.ReportMetric(float64((ownCPUTime()-start).Microseconds())/float64(b.N), "cpu-µs/op")
}

// asleepAndBusy runs a benchmark at both ends of its range. The processes only
// sleep, but without their clocks each is read as if it had run.
func asleepAndBusy(b *testing.B, opts Options, prepare func(*testing.B, *Node) func()) {
	b.Run("asleep", func(b *testing.B) { loop(b, prepare(b, open(b, opts))) })
	b.Run("busy", func(b *testing.B) {
		node := open(b, opts)
		node.procfs.OwnPIDs = false
		node.scope = node.newScope()
		loop(b, prepare(b, node))
	})
}

func BenchmarkNodeRead(b *testing.B) {
	reads := func(b *testing.B, node *Node) func() { return func() { read(b, node) } }
	b.Run("host", func(b *testing.B) { loop(b, reads(b, open(b, Options{}))) })
	b.Run("empty cgroup", func(b *testing.B) { loop(b, reads(b, open(b, Options{Cgroup: newRealCgroup(b).name}))) })
	b.Run("full cgroup", func(b *testing.B) {
		group := newRealCgroup(b)
		newFullNode(b, func(string) func(string) { return func(pid string) { group.set("cgroup.procs", pid) } })
		asleepAndBusy(b, Options{Cgroup: group.name}, reads)
	})
	b.Run("full process tree", func(b *testing.B) {
		asleepAndBusy(b, Options{PIDFile: newFullNode(b, withoutCgroups).disk.path("nm.pid")}, reads)
	})
}

func BenchmarkContainersRead(b *testing.B) {
	run := func(b *testing.B, full fullNode, hierarchy string) {
		asleepAndBusy(b, Options{}, func(b *testing.B, node *Node) func() {
			containers := node.Containers([]string{full.disk.root}, hierarchy)
			return func() {
				for _, reading := range containers.Read(full.refs) {
					if reading.Err != nil {
						b.Fatal(reading.Err)
					}
				}
			}
		})
	}
	b.Run("cgroups, memory alone", func(b *testing.B) {
		parent, node := newRealCgroup(b), open(b, Options{})
		full, containers := newFullNode(b, parent.place), node.Containers(nil, parent.hierarchy(node))
		loop(b, func() { check(b, containers.ReadMemory(full.refs)[0].Err) })
	})
	b.Run("pid files", func(b *testing.B) { run(b, newFullNode(b, withoutCgroups), "/hadoop-yarn") })
	b.Run("cgroups", func(b *testing.B) {
		parent := newRealCgroup(b)
		run(b, newFullNode(b, parent.place), parent.hierarchy(open(b, Options{})))
	})
}

// BenchmarkReadMemory is what the guard pays for each look at the node.
func BenchmarkReadMemory(b *testing.B) {
	run := func(b *testing.B, opts Options) {
		node := open(b, opts)
		loop(b, func() {
			if _, err := node.ReadMemory(); err != nil {
				b.Fatal(err)
			}
		})
	}
	b.Run("host", func(b *testing.B) { run(b, Options{}) })
	b.Run("cgroup", func(b *testing.B) {
		group := newRealCgroup(b)
		c := startChild(b, childCommand())
		group.set("cgroup.procs", c.pid())
		c.order("anon")
		run(b, Options{Cgroup: group.name})
	})
}
