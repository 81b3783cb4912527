package proc

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/kernelfile"
)

// Tick is the unit of time in procfs. USER_HZ is 100 wherever Go runs on Linux.
const Tick = 10 * time.Millisecond

// Memory is a machine's, in bytes. Usable leaves out hugepages, and Used leaves out what the kernel can drop.
type Memory struct{ Total, Usable, Used, Dirty int64 }

// Memory reads meminfo.
func (f FS) Memory(files kernelfile.Kept) (Memory, error) {
	info := files.ReadKeyed(f.File("meminfo"))
	m := Memory{Total: info.Get("MemTotal:")}
	m.Usable = m.Total - hugepages(&info)
	// The file LRU lists are the cache that can be dropped. "Cached" also holds
	// shmem and locked pages, such as those of an HDFS cache, which cannot.
	reclaimable := info.Get("Active(file):") + info.Get("Inactive(file):") + info.Get("SReclaimable:")
	m.Used = m.Usable - info.Get("MemFree:") - reclaimable
	m.Dirty = info.Get("Dirty:") + info.Get("Writeback:")
	if info.Err == nil && (m.Usable <= 0 || m.Used < 0) {
		return m, fmt.Errorf("parse %s: free memory, cache and hugepages exceed MemTotal", f.File("meminfo"))
	}
	return m, info.Err
}

func hugepages(info *kernelfile.Keyed) int64 {
	switch {
	case info.Has("Hugetlb:"): // Since Linux 4.16; it covers every page size.
		return info.Get("Hugetlb:")
	case info.Has("HugePages_Total:"):
		return info.Get("HugePages_Total:") * info.Get("Hugepagesize:")
	default: // The kernel was built without them.
		return 0
	}
}

// CPUs returns how many CPUs are online, and how long they have been busy since boot.
func (f FS) CPUs() (online int, busy time.Duration, err error) {
	text, err := kernelfile.Read(f.File("stat"))
	if err != nil {
		return 0, 0, err
	}
	var user, nice, system, idle, iowait, irq, softirq, steal time.Duration
	_, err = fmt.Sscanf(text, "cpu %d %d %d %d %d %d %d %d", &user, &nice, &system, &idle, &iowait, &irq, &softirq, &steal)
	if online = strings.Count(text, "\ncpu"); err != nil || online == 0 {
		return 0, 0, kernelfile.Garbled(f.File("stat"), text, "a whole line for all CPUs, then one for each")
	}
	// Stolen time counts, since no container can have it. User and nice time already include guests.
	return online, (user + nice + system + irq + softirq + steal) * Tick, nil
}

// Load returns the load average over a minute, or nil if it is unknown.
func (f FS) Load() *float64 {
	if load, err := f.library.LoadAvg(); err == nil && load.Load1 >= 0 && !math.IsInf(load.Load1, 0) {
		return &load.Load1
	}
	return nil
}

// OOMKills counts the processes that the kernel's OOM killer has killed since boot. It takes Linux 4.13.
func (f FS) OOMKills() (int64, error) { return kernelfile.Sum(f.File("vmstat"), "oom_kill") }

// BootTime returns the zero time if it cannot tell. The btime of /proc/stat would not do: it has only whole seconds.
func (f FS) BootTime() time.Time {
	for try := 1; ; try++ {
		before := time.Now()
		text, err := kernelfile.Read(f.File("uptime"))
		now := time.Now()
		if err != nil {
			return time.Time{}
		}
		seconds, _, _ := strings.Cut(text, " ")
		uptime, err := time.ParseDuration(seconds + "s")
		if err != nil {
			return time.Time{}
		}
		// Being preempted between the two clocks would make every process seem younger.
		if now.Sub(before) < Tick || try == 3 {
			return now.Add(-uptime)
		}
	}
}
