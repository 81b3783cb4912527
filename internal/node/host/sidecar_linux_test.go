package host

import (
	"errors"
	"testing"
)

const nodeManagerLine = "/usr/bin/java\x00-Xmx1g\x00" + nodeManagerClass + "\x00"

// inPod is what a sidecar sees on cgroup v2: its own cgroup as the root, and pid 10's beside it.
var inPod = machine.with(
	mounted(mountV2("/")), groupV2("unified", "268435456"), groupV2("proc/10/root/sys/fs/cgroup", "4294967296"),
	processes(fake{pid: 9, started: 1}, fake{pid: 10, started: 5}, fake{pid: 20, parent: 10, started: 9}),
	files{
		"proc/self/cgroup":  "0::/\n",
		"proc/9/cmdline":    "pgrep\x00" + nodeManagerClass + "\x00",
		"proc/10/cmdline":   nodeManagerLine,
		"proc/20/cmdline":   nodeManagerLine,
		"proc/10/mountinfo": "41 25 0:27 /../nm.scope /sys/fs/cgroup ro - cgroup2 cgroup2 rw\n",
	},
)

// newPod has a second NodeManager, whose first mount has an id.
func newPod(t *testing.T, secondsMount string) fixture {
	return newFixture(t, inPod.with(files{"proc/20/mountinfo": secondsMount + " 25 0:27 / / rw - overlay overlay rw\n"}))
}

func TestASidecarsNodeIsItsNodeManagersContainer(t *testing.T) {
	f := newPod(t, "41")
	nodeManager, err := FindNodeManager(f.path("proc"))
	check(t, err)
	node := f.open(Options{NodeManager: nodeManager})
	if got := read(t, node); got != inCgroup(4096, 4) || !node.Limited() || !nodeManager.Running() {
		t.Errorf("Read() = %+v", got)
	}
	if f.write(files{"proc/10/root/sys/fs/cgroup/memory.max": "max\n"}); node.Limited() {
		t.Error("a container without a limit counts as limited")
	}
	if f.write(processes(fake{pid: 10, started: 50})); nodeManager.Running() {
		t.Error("another process with its pid passes for the NodeManager")
	}
	f.write(files{"proc/10": absent, "proc/20": absent})
	if _, err := FindNodeManager(f.path("proc")); !errors.Is(err, ErrNoProcess) {
		t.Errorf("without a NodeManager, error = %v", err)
	}
}

func TestASidecarRefusesWhatIsNotOneContainer(t *testing.T) {
	_, err := FindNodeManager(newPod(t, "51").path("proc"))
	wantError(t, err, "hostPID")

	f := newPod(t, "41")
	f.write(files{"proc/self/mountinfo": inPod["proc/10/mountinfo"]})
	nodeManager, err := FindNodeManager(f.path("proc"))
	check(t, err)
	_, err = Open(Options{Procfs: f.path("proc"), NodeManager: nodeManager})
	wantError(t, err, "a container of its own")
}

func TestAPrivilegedNodeManagerIsMeasuredByItsProcesses(t *testing.T) {
	for _, root := range []string{"/", "/../../.."} {
		f, mounts := newPod(t, "41"), "41 25 0:27 "+root+" /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n"
		f.write(processes(
			fake{pid: 9, started: 1, anon: 1000}, fake{pid: 10, started: 5, anon: 100},
			fake{pid: 20, parent: 10, started: 9, anon: 20}, fake{pid: 30, parent: 1, started: 9, anon: 3},
		).with(files{"proc/10/mountinfo": mounts, "proc/30/mountinfo": mounts, "proc/9/mountinfo": mountV2("/")}))
		nodeManager, err := FindNodeManager(f.path("proc"))
		check(t, err)
		node := f.open(Options{NodeManager: nodeManager})
		gauged, err := node.Copy().ReadMemory()
		if check(t, err); read(t, node).Used != 123 || gauged.Used != 123 || node.Limited() {
			t.Errorf("Read() = %+v, and ReadMemory() has %v; want the NodeManager, its child and the orphan", read(t, node), gauged)
		}
	}
}

func TestAKillThatEndsTheWholeContainerIsCountedOnce(t *testing.T) {
	f := newPod(t, "41")
	f.write(files{"proc/vmstat": "oom_kill 3\n"})
	nodeManager, err := FindNodeManager(f.path("proc"))
	check(t, err)
	counter := f.open(Options{NodeManager: nodeManager}).OOMCounter()
	for _, step := range []struct {
		change files
		want   OOMs
	}{
		{files{"proc/vmstat": "oom_kill 4\n"}, OOMs{OnMachine: 1}},
		{files{"proc/vmstat": "oom_kill 9\n", "proc/10": absent}, OOMs{InNode: 5, OnMachine: 5, Exhausted: true}},
		{files{"proc/vmstat": "oom_kill 10\n"}, OOMs{OnMachine: 1}},
	} {
		f.write(step.change)
		if got := counter.Count(); got != step.want {
			t.Errorf("after %q, Count() = %+v", step.change, got)
		}
	}
}
