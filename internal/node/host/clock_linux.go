package host

import (
	"time"

	"golang.org/x/sys/unix"
)

// cpuClock returns how long a process in our pid namespace has run, to the
// nanosecond, or 0 if it cannot tell. It needs no privilege.
func cpuClock(pid int) time.Duration {
	const sched = 2 // CPUCLOCK_SCHED; the id is what clock_getcpuclockid(3) computes.
	var ran unix.Timespec
	if unix.ClockGettime(^int32(pid)<<3|sched, &ran) != nil {
		return 0
	}
	return time.Duration(ran.Nano())
}
