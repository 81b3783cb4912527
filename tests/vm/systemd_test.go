//go:build matrix

package vm

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/headroom-scheduler/headroom/tests/prereq"
)

// scenario puts a NodeManager's process into cgroups that systemd knows nothing of, as YARN does with
// a container. It then takes each unit through its life, and says if the process was moved.
const scenario = `#!/bin/sh
systemctl start nodemanager
pid=$(systemctl show --value --property MainPID nodemanager)
cd /sys/fs/cgroup
[ -e cgroup.controllers ] && hierarchies=. || hierarchies="cpu memory blkio devices"
enter() { for h in $hierarchies; do mkdir -p $h/hadoop-yarn/container; echo $pid > $h/hadoop-yarn/container/cgroup.procs; done; }
step() {
  enter
  before=$(grep hadoop-yarn /proc/$pid/cgroup)
  systemctl "$@" || echo "FAULT: $* failed"
  systemctl is-active --quiet nodemanager # by when systemd has worked off its queue of cgroups
  [ "$before" = "$(grep hadoop-yarn /proc/$pid/cgroup)" ] || echo "FAULT: after $*, the container is in" $(cat /proc/$pid/cgroup)
}
for unit in headroom-worker headroom-agent; do
  step start $unit
  step restart $unit
  step is-active $unit
  [ -e cgroup.controllers -a $unit = headroom-agent ] && echo "the agent has" $(cat system.slice/$unit.service/cpu.weight system.slice/$unit.service/memory.swap.max)
  step stop $unit
done
echo "the scenario has ended"
systemctl poweroff --force --force
`

func TestTheUnitsLeaveContainersInYARNsCgroups(t *testing.T) {
	prereq.Programs(t, "qemu-system-x86_64", "mke2fs", "systemctl", "ldd")
	disk := systemdDisk(t)
	for version, unified := range map[string]string{"v1": "0", "v2": "1"} {
		t.Run(version, func(t *testing.T) {
			console := boot(t, disk, "root=/dev/nvme0n1 rootwait rw init=/lib/systemd/systemd systemd.unit=scenario.service systemd.unified_cgroup_hierarchy="+unified, "-snapshot")
			t.Logf("%s", console)
			if bytes.Contains(console, []byte("FAULT")) || !bytes.Contains(console, []byte("the scenario has ended")) {
				t.Fail()
			}
			if version == "v2" && !bytes.Contains(console, []byte("the agent has 10000 0")) {
				t.Error("the agent lacks its CPU weight, or may be swapped out")
			}
		})
	}
}

// systemdDisk makes a root file system with this machine's systemd, and the units with a program that only sleeps.
func systemdDisk(t *testing.T) string {
	root, disk := t.TempDir(), t.TempDir()+"/disk"
	put := func(path, text string) {
		if err := os.MkdirAll(filepath.Dir(root+path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(root+path, []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	programs := []string{"/lib/systemd/systemd", "/bin/sh"}
	if _, err := os.Stat("/lib/systemd/systemd-executor"); err == nil { // since systemd 255
		programs = append(programs, "/lib/systemd/systemd-executor", "/usr/lib/systemd/systemd-executor")
	}
	for _, name := range []string{"systemctl", "sleep", "mkdir", "cat", "grep"} {
		path, _ := exec.LookPath(name) // If there is none, reading it fails.
		programs = append(programs, path)
	}
	for _, program := range programs {
		put(program, read(program))
		for _, library := range regexp.MustCompile(`/\S+`).FindAllString(string(run(t, "ldd", program)), -1) {
			put(library, read(library))
		}
	}
	const units = "/etc/systemd/system/"
	for path, text := range map[string]string{
		units + "headroom-agent.service":  read("../../deploy/systemd/headroom-agent.service"),
		units + "headroom-worker.service": read("../../deploy/systemd/headroom-worker.service"),
		units + "nodemanager.service":     "[Service]\nType=exec\nExecStart=sleep 1000\n",
		units + "scenario.service":        "[Service]\nExecStart=/scenario\nStandardOutput=tty\n",
		units + "sysinit.target":          "[Unit]\n",
		// Older systems leave the memory controller off too.
		"/etc/systemd/system.conf": "[Manager]\nDefaultMemoryAccounting=no\nDefaultStandardOutput=tty\nShowStatus=no\nLogTarget=console\nLogLevel=err\nLogColor=no\n",
		"/etc/passwd":              "root:x:0:0::/:/bin/sh\nheadroom:x:999:999::/:/bin/sh\n",
		"/etc/group":               "root:x:0:\nheadroom:x:999:\n",
		"/etc/machine-id":          "0123456789abcdef0123456789abcdef\n",
		"/usr/bin/headroom":        "#!/bin/sh\nexec sleep 1000\n",
		"/scenario":                scenario,
	} {
		put(path, text)
	}
	for _, dir := range []string{"/dev", "/proc", "/sys", "/run", "/tmp", "/var/tmp"} {
		put(dir+"/.keep", "")
	}
	run(t, "mke2fs", "-q", "-t", "ext4", "-d", root, disk, "256M")
	return disk
}
