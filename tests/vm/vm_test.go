// Package vm runs the tests of internal/node/host and internal/node/guard on cgroup v2, whatever this
// machine has, by booting Debian's cloud kernel under qemu. It needs neither KVM nor root.
// With the matrix tag it also runs the units under a real systemd.
package vm

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/tests/debian"
	"github.com/headroom-scheduler/headroom/tests/prereq"
)

var only = flag.String("guest.run", ".", "which tests to run in the guest")

// skipped are the test that needs v1, and the slowest of those that read only fixtures.
const skipped = "^Test(AsRootV1Agrees.*|Node|ReadKeepsOrder.*|UnknownIsNotIdle|AKernelThatLacks.*|ContainerUsage|OpenRefuses)$"

func TestOnCgroupV2(t *testing.T) {
	prereq.Slow(t, "boots a virtual machine")
	prereq.Programs(t, "qemu-system-x86_64", "mke2fs", "go")

	dir := t.TempDir()
	run(t, "go", "build", "-ldflags=-s", "-o", dir+"/init", "./guest")
	run(t, "go", "test", "-c", "-vet=off", "-tags=guest", "-ldflags=-s", "-o", dir+"/tests/", "../../internal/node/host", "../../internal/node/guard")
	pack(t, dir+"/initramfs", dir, "init", "tests", "tests/host.test", "tests/guard.test")
	// The page cache tests need a disk. NVMe and ext4 are the ones that need no module.
	run(t, "mke2fs", "-q", "-t", "ext4", dir+"/disk", "2G")

	flags := fmt.Sprintf("-- -test.v=%t -test.parallel=3 -test.skip=%s -test.run=%s", testing.Verbose(), skipped, *only)
	console := boot(t, dir+"/disk", flags, "-initrd", dir+"/initramfs")
	if t.Logf("%s", console); !bytes.Contains(console, []byte("guest: passed")) {
		t.Fail()
	}
}

// boot runs a machine until it turns itself off, and returns what its console showed.
func boot(t *testing.T, disk, parameters string, options ...string) []byte {
	t.Helper()
	kernels, _ := filepath.Glob(debian.UnpackDependency(t, "linux-image-cloud-amd64") + "/boot/vmlinuz-*")
	if len(kernels) != 1 {
		t.Fatalf("found kernels %v, want one", kernels)
	}
	return run(t, "qemu-system-x86_64", append(options, "-nodefaults", "-no-reboot", "-display", "none", "-serial", "stdio",
		"-accel", "tcg", "-smp", "2", "-m", "2G", "-kernel", kernels[0],
		"-drive", "if=none,id=disk,format=raw,cache=unsafe,file="+disk, "-device", "nvme,drive=disk,serial=1",
		"-append", "console=ttyS0 loglevel=1 panic=-1 no_timer_check mitigations=off transparent_hugepage=madvise "+parameters)...)
}

func run(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 15*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH=amd64")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return out
}

// pack writes some programs and directories as a cpio archive, in the format that the kernel calls newc.
func pack(t *testing.T, archive, dir string, names ...string) {
	var out bytes.Buffer
	add := func(name string, mode int, data []byte) {
		align := func() { out.Write(make([]byte, -out.Len()&3)) }
		out.WriteString("070701")
		// Inode, mode, owner, group, links, time, size, two devices, the name's size and a checksum.
		for _, field := range []int{out.Len(), mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name) + 1, 0} {
			fmt.Fprintf(&out, "%08x", field)
		}
		out.WriteString(name + "\x00")
		align()
		out.Write(data)
		align()
	}
	for _, name := range names {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			add(name, 0o040755, nil)
			continue
		}
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		add(name, 0o100755, data)
	}
	add("TRAILER!!!", 0, nil)
	if err := os.WriteFile(archive, out.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
}
