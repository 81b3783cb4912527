package bench

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/headroom-scheduler/headroom/internal/node/proc"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/tests/stack"
	"github.com/headroom-scheduler/headroom/tests/tinynode"
)

func availableKiB() int64 { return tinynode.Field("/proc/meminfo", "MemAvailable:") }

// roomySize is that of earlyoom's node, in which no OOM kill cuts a ramp short.
const roomySize = 4 * wire.GiB

// timeEarlyoom runs a trial's ramp, from as far under the level, until earlyoom notices. It
// returns how long that took.
//
// It watches MemAvailable, which can trail the allocators by hundreds of MiB of pages on the
// kernel's per-CPU lists. So that the lag does not count, earlyoom's time runs from when MemAvailable crosses the level.
func (a *trialNode) timeEarlyoom(program string, t trial) (time.Duration, bool) {
	allocators := a.allocators(t)
	threshold := availableKiB() - (a.critical-masterSize).Bytes()>>10

	// It chooses its victims from the whole machine, so it must never run without --dryrun.
	cmd := exec.CommandContext(a.b.Context(), program, "--dryrun", "-p", "-r", "0", "-s", "100", "-M", fmt.Sprint(threshold))
	output, input, err := os.Pipe()
	stack.Check(a.b, err)
	cmd.Stderr, cmd.SysProcAttr = input, &unix.SysProcAttr{Pdeathsig: unix.SIGKILL}
	stack.Check(a.b, cmd.Start())
	defer func() {
		_, _, _, _ = cmd.Process.Kill(), cmd.Wait(), output.Close(), input.Close()
		for _, p := range allocators {
			p.Remove()
		}
	}()

	ready, result := make(chan struct{}), make(chan time.Duration, 1)
	go listenToEarlyoom(int32(output.Fd()), threshold, ready, result)
	<-ready
	time.Sleep(t.delay())
	t.demand = roomySize - 128
	a.begin(t, allocators)
	took, ok := <-result
	return took, ok
}

// listenToEarlyoom has a thread like the guard's, so that its own delays add nothing.
func listenToEarlyoom(fd int32, threshold int64, ready chan<- struct{}, result chan<- time.Duration) {
	runtime.LockOSThread()
	_ = proc.RaiseThreadPriority()
	defer close(result)
	defer proc.ResetThreadPriority()
	var said []byte
	var crossed time.Time
	buf := make([]byte, 4096)
	for deadline := time.Now().Add(5 * time.Second); time.Now().Before(deadline); {
		n, _ := unix.Poll([]unix.PollFd{{Fd: fd, Events: unix.POLLIN}}, 2)
		now := time.Now()
		if n > 0 {
			n, _ = unix.Read(int(fd), buf)
			said = append(said, buf[:max(n, 0)]...)
		}
		if ready != nil && bytes.Contains(said, []byte("SIGKILL when")) {
			close(ready)
			ready = nil
		}
		if crossed.IsZero() && availableKiB() <= threshold {
			crossed = now
		}
		if bytes.Contains(said, []byte("low memory!")) {
			if !crossed.IsZero() {
				result <- now.Sub(crossed)
			}
			break
		}
	}
	if ready != nil {
		close(ready)
	}
}
