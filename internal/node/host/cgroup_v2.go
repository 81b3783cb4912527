package host

import (
	"errors"
	"io/fs"
	"os"
	"time"
)

type hierarchyV2 struct{ unified mount }

func (hierarchyV2) version() int                        { return 2 }
func (hierarchyV2) holdsMemory(controllers string) bool { return controllers == "" }
func (h hierarchyV2) top() string                       { return h.unified.root }
func (h hierarchyV2) below(name string) cgroup          { return cgroupV2{h.unified.below(name)} }

func (h hierarchyV2) find(name string) (cgroup, bool) {
	at, visible := h.unified.find(name)
	return cgroupV2{at}, visible
}

type cgroupV2 struct{ at location }

func (g cgroupV2) dir() string { return g.at.dir }

func (g cgroupV2) memory(files *reader) (used, dirty int64, err error) {
	stat := files.keyed(g.at.dir + "/memory.stat")
	used, dirty = memoryOfV2(&stat)
	return used, dirty, stat.err
}

func memoryOfV2(stat *keyedFile) (used, dirty int64) {
	return stat.get("anon") + stat.get("shmem"), stat.get("file_dirty") + stat.get("file_writeback")
}

func (g cgroupV2) memoryLimit(files *reader) (int64, error) { return memoryLimitV2(files, g.at.dir) }

func (g cgroupV2) memoryCeiling(files *reader) (int64, error) {
	ceiling := int64(unlimited)
	for dir := range g.at.lineage() {
		limit, err := memoryLimitV2(files, dir)
		if errors.Is(err, fs.ErrNotExist) && !limitableV2(dir) {
			continue
		}
		if err != nil {
			return 0, err
		}
		ceiling = min(ceiling, limit)
	}
	return ceiling, nil
}

// memoryLimitV2 counts memory.high, beyond which the kernel throttles a cgroup
// almost to a halt.
func memoryLimitV2(files *reader, dir string) (int64, error) {
	hard, err := files.limit(dir + "/memory.max")
	if err != nil {
		return 0, err
	}
	high, err := files.limit(dir + "/memory.high")
	return min(hard, high), err
}

// limitableV2 is false for the root, and for a cgroup without the memory
// controller. Neither has any of these files.
func limitableV2(dir string) bool {
	for _, name := range []string{"/memory.current", "/memory.max", "/memory.high"} {
		if _, err := os.Stat(dir + name); err == nil {
			return true
		}
	}
	return false
}

func (g cgroupV2) oomKills(files *reader) (int64, error) {
	counts := files.keyed(g.at.dir + "/memory.events")
	kills := counts.get("oom_kill")
	return kills, counts.err
}

func (g cgroupV2) cpuCeiling(files *reader) (float64, error) {
	quota, quotaErr := tightestCPUs(files, g.at, quotaV2)
	cpuset, cpusetErr := tightestCPUs(files, g.at, cpusetV2)
	return min(quota, cpuset), errors.Join(quotaErr, cpusetErr)
}

func quotaV2(files *reader, dir string) (float64, error) {
	path := dir + "/cpu.max"
	text, err := files.read(path)
	if err != nil {
		return 0, err
	}
	first, second := cutField(text)
	quota, quotaErr := parseLimit(path, first)
	period, periodErr := parseNumber(path, second)
	if quotaErr != nil || periodErr != nil {
		return 0, garbled(path, text, "a quota and a period")
	}
	return quotaCPUs(dir, quota, period)
}

func cpusetV2(files *reader, dir string) (float64, error) {
	return countCPUs(files, dir+"/cpuset.cpus.effective")
}

// cpuTime works with or without the cpu controller.
func (g cgroupV2) cpuTime(files *reader) (time.Duration, error) {
	stat := files.keyed(g.at.dir + "/cpu.stat")
	used := time.Duration(stat.get("usage_usec")) * time.Microsecond
	return used, stat.err
}
