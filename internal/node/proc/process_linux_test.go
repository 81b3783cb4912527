package proc

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, path string) FS {
	t.Helper()
	f, err := Open(path)
	check(t, err)
	return f
}

// busyShell starts a process that works for a while, has a child work too, and then sleeps until stop.
func busyShell(t *testing.T) (cmd *exec.Cmd, stop func()) {
	cmd = exec.CommandContext(t.Context(), "sh", "-c", `work() { i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done; }; work; (work); echo; read _; exit 0`)
	in, err := cmd.StdinPipe()
	check(t, err)
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	_, err = bufio.NewReader(out).ReadString('\n')
	check(t, err)
	return cmd, func() {
		check(t, in.Close())
		check(t, cmd.Wait())
	}
}

// frozen copies files from the real procfs, so that two readers see the same.
func frozen(t *testing.T, names ...string) FS {
	root := t.TempDir()
	for _, name := range names {
		text, err := os.ReadFile("/proc/" + name)
		check(t, err)
		check(t, os.MkdirAll(filepath.Dir(root+"/"+name), 0o755))
		check(t, os.WriteFile(root+"/"+name, text, 0o644))
	}
	return open(t, root)
}

func TestCPUClockIsThatOfTheProcess(t *testing.T) {
	f := open(t, "/proc")
	if !f.OwnPIDs {
		t.Error("/proc was not recognized as our own, so sleeping processes will be read again")
	}
	cmd, stop := busyShell(t)
	defer stop()
	got := cpuClock(cmd.Process.Pid)
	p, err := f.Process(cmd.Process.Pid)
	if check(t, err); got == 0 || (got-p.cpu).Abs() > 3*Tick {
		t.Errorf("cpuClock() = %v, want about %v", got, p.cpu)
	}
}

func TestASetFollowsTheMemoryOfARealProcess(t *testing.T) {
	const size = 64 << 20
	f := open(t, "/proc")
	var set Set
	measure := func() int64 {
		check(t, set.Update(f, []int{os.Getpid()}))
		used, err := set.Memory(f)
		check(t, err)
		return used
	}
	before := measure()
	block, err := syscall.Mmap(-1, 0, size, syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE|syscall.MAP_POPULATE)
	check(t, err)
	held := measure()
	check(t, syscall.Munmap(block))
	if after := measure(); held-before < size/2 || held-after < size/2 {
		t.Errorf("it used %d bytes, then %d with a block of %d, and then %d", before, held, size, after)
	}
}

func TestMemoryAgreesWithProcfsLibrary(t *testing.T) {
	f := frozen(t, "meminfo")
	m, err := f.library.Meminfo()
	check(t, err)
	got, err := f.Memory(nil)
	check(t, err)
	unused := *m.MemFreeBytes + *m.ActiveFileBytes + *m.InactiveFileBytes + *m.SReclaimableBytes
	if got.Total != int64(*m.MemTotalBytes) || got.Usable-got.Used != int64(unused) || got.Dirty != int64(*m.DirtyBytes+*m.WritebackBytes) {
		t.Errorf("Memory() = %+v, want %d unused of %d", got, unused, *m.MemTotalBytes)
	}
}

func TestProcessAgreesWithProcfsLibrary(t *testing.T) {
	cmd, stop := busyShell(t)
	defer stop()
	pid := cmd.Process.Pid
	f := frozen(t, strconv.Itoa(pid)+"/stat", strconv.Itoa(pid)+"/status")
	p, err := f.library.Proc(pid)
	check(t, err)
	stat, err := p.Stat()
	check(t, err)
	status, err := p.NewStatus()
	check(t, err)

	want := Process{
		PID: pid, parent: stat.PPID, session: stat.Session, threads: stat.NumThreads, resident: int64(stat.RSS),
		Started:   time.Duration(stat.Starttime) * Tick,
		cpu:       time.Duration(stat.UTime+stat.STime) * Tick,
		reapedCPU: time.Duration(stat.CUTime+stat.CSTime) * Tick,
	}
	if got, err := f.Process(pid); got != want {
		t.Errorf("Process() = %+v, %v, want %+v", got, err, want)
	}
	if got, err := f.MemoryOf(pid); got != int64(status.RssAnon+status.RssShmem) {
		t.Errorf("MemoryOf() = %d, %v, want %d + %d", got, err, status.RssAnon, status.RssShmem)
	}
}

// BenchmarkProcess compares two ways to read one process's stat and status.
func BenchmarkProcess(b *testing.B) {
	pid := os.Getpid()
	b.Run("own", func(b *testing.B) {
		f := open(b, "/proc")
		for b.ReportAllocs(); b.Loop(); {
			_, statErr := f.Process(pid)
			_, statusErr := f.MemoryOf(pid)
			if statErr != nil || statusErr != nil {
				b.Fatal(statErr, statusErr)
			}
		}
	})
	b.Run("library", func(b *testing.B) {
		p, err := procfs.NewProc(pid)
		check(b, err)
		for b.ReportAllocs(); b.Loop(); {
			_, statErr := p.Stat()
			_, statusErr := p.NewStatus()
			if statErr != nil || statusErr != nil {
				b.Fatal(statErr, statusErr)
			}
		}
	})
}
