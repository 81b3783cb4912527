package host

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// LockProgram keeps in memory the pages of this program's file that have been used, or
// will be. A node that is short of memory drops them first, and then reads them back one
// at a time. The heap is left alone, since Go could not give back any part that is locked.
func LockProgram() error {
	const onFault = 1 // MLOCK_ONFAULT, since Linux 4.4. Locking it all would double the RSS.
	program, err := os.Readlink("/proc/self/exe")
	if err != nil {
		return err
	}
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return err
	}
	failure := errors.New("/proc/self/maps does not list " + program)
	for line := range strings.Lines(string(maps)) {
		var from, to uintptr
		if _, err := fmt.Sscanf(line, "%x-%x", &from, &to); err != nil || !strings.HasSuffix(line, " "+program+"\n") {
			continue
		}
		if _, _, errno := unix.Syscall(unix.SYS_MLOCK2, from, to-from, onFault); errno != 0 {
			return errno
		}
		failure = nil
	}
	return failure
}

// ShunOOMKiller makes this process the last that the kernel kills. It stays killable, in
// case it is the one that leaks.
func ShunOOMKiller() error {
	const path, score = "/proc/self/oom_score_adj", -999
	var now int
	if text, err := os.ReadFile(path); err == nil {
		_, _ = fmt.Sscan(string(text), &now)
	}
	if now <= score {
		return nil
	}
	return os.WriteFile(path, fmt.Append(nil, score), 0)
}

// HastenThread has the calling thread run as soon as it wakes. Its goroutine must be locked
// to it for good.
func HastenThread() error {
	// A nice value counts only within a session or a cgroup, and each container may have its own.
	// A deadline goes before them all. Unlike a real-time priority it also leaves time for the
	// threads that Go's runtime may be spinning for. It is refused within a cpuset.
	const runtime, period = uint64(6 * time.Millisecond), uint64(10 * time.Millisecond)
	deadline := unix.SchedAttr{Policy: unix.SCHED_DEADLINE, Flags: unix.SCHED_FLAG_RESET_ON_FORK, Runtime: runtime, Deadline: period, Period: period}
	if unix.SchedSetAttr(0, &deadline, 0) == nil {
		return nil
	}
	// Since Linux 6.12, a short slice lets it preempt at once, and needs no privilege.
	attr := unix.SchedAttr{Flags: unix.SCHED_FLAG_RESET_ON_FORK, Nice: -20, Runtime: uint64(100 * time.Microsecond)}
	err := unix.SchedSetAttr(0, &attr, 0)
	if err != nil {
		attr.Nice = 0
		_ = unix.SchedSetAttr(0, &attr, 0)
	}
	return err
}

// CalmThread undoes HastenThread. The kernel has only so much time to promise, and Go does not
// end a process's first thread.
func CalmThread() { _ = unix.SchedSetAttr(0, &unix.SchedAttr{Flags: unix.SCHED_FLAG_RESET_ON_FORK}, 0) }

// ThreadTime is the CPU time of the calling thread.
func ThreadTime() time.Duration {
	var used unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &used)
	return time.Duration(used.Nano())
}

// MaySignalAnyone reports whether this process has CAP_KILL.
func MaySignalAnyone() bool {
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	return err == nil && sets[0].Effective&(1<<unix.CAP_KILL) != 0
}
