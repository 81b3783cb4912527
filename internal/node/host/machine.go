package host

import (
	"bytes"
	"fmt"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// tick is the unit of time in /proc. USER_HZ is 100 wherever Go runs on Linux.
const tick = 10 * time.Millisecond

func readMachine(files *reader, proc procDir) (Reading, error) {
	memory, err := readMeminfo(files, proc)
	if err != nil {
		return Reading{}, err
	}
	online, busy, err := readCPUs(files, proc)
	if err != nil {
		return Reading{}, err
	}
	return Reading{
		Memory:  wire.MiBOf(memory.usable),
		CPUs:    float64(online),
		Used:    wire.MiBOf(memory.used),
		Dirty:   wire.MiBOf(memory.dirty),
		CPUTime: busy,
	}, nil
}

// machineMemory is in bytes.
type machineMemory struct{ total, usable, used, dirty int64 }

func readMeminfo(files *reader, proc procDir) (machineMemory, error) {
	info := files.keyed(proc.file("meminfo"))
	m := machineMemory{total: info.get("MemTotal:")}
	m.usable = m.total - hugepages(&info)
	// The file LRU lists are the cache that can be dropped. "Cached" also holds
	// shmem and locked pages, such as those of an HDFS cache, which cannot.
	reclaimable := info.get("Active(file):") + info.get("Inactive(file):") + info.get("SReclaimable:")
	m.used = m.usable - info.get("MemFree:") - reclaimable
	m.dirty = info.get("Dirty:") + info.get("Writeback:")
	if info.err == nil && (m.usable <= 0 || m.used < 0) {
		return m, fmt.Errorf("parse %s: free memory, cache and hugepages exceed MemTotal", info.path)
	}
	return m, info.err
}

func hugepages(info *keyedFile) int64 {
	switch {
	case info.has("Hugetlb:"): // Since Linux 4.16; it covers every page size.
		return info.get("Hugetlb:")
	case info.has("HugePages_Total:"):
		return info.get("HugePages_Total:") * info.get("Hugepagesize:")
	default: // The kernel was built without them.
		return 0
	}
}

func readCPUs(files *reader, proc procDir) (online int, busy time.Duration, err error) {
	path := proc.file("stat")
	text, err := files.read(path)
	if err != nil {
		return 0, 0, err
	}
	line, _, _ := bytes.Cut(text, []byte("\n"))
	label, line := cutField(line)
	online = bytes.Count(text, []byte("\ncpu"))
	if string(label) != "cpu" || online == 0 {
		return 0, 0, garbled(path, text, "a line for all CPUs, then one for each")
	}

	// Stolen time counts, since no container can have it. The guest columns that
	// follow it do not, since user and nice already include them.
	const idle, iowait, steal = 3, 4, 7
	for column := range steal + 1 {
		var field []byte
		field, line = cutField(line)
		ticks, err := parseNumber(path, field)
		if err != nil {
			return 0, 0, err
		}
		if column != idle && column != iowait {
			busy += time.Duration(ticks) * tick
		}
	}
	return online, busy, nil
}

// readBootTime returns the zero time if it cannot tell.
func readBootTime(files *reader, proc procDir) time.Time {
	for try := 1; ; try++ {
		before := time.Now()
		text, err := files.read(proc.file("uptime"))
		now := time.Now()
		if err != nil {
			return time.Time{}
		}
		seconds, _ := cutField(text)
		uptime, err := time.ParseDuration(string(seconds) + "s")
		if err != nil {
			return time.Time{}
		}
		// Being preempted between the two clocks would make every process seem younger.
		if now.Sub(before) < tick || try == 3 {
			return now.Add(-uptime)
		}
	}
}
