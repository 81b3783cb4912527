package proc

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// hidesPIDs reports whether the procfs at path is known to be mounted with hidepid.
func hidesPIDs(path string) bool {
	file, err := os.Open(path + "/self/mountinfo")
	if err != nil {
		return false
	}
	defer file.Close()
	mounts, err := mountinfo.GetMountsFromReader(file, mountinfo.FSTypeFilter("proc"))
	return err == nil && slices.ContainsFunc(mounts, func(m *mountinfo.Info) bool {
		return m.Mountpoint == filepath.Clean(path) && strings.Contains(m.VFSOptions, "hidepid=")
	})
}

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
