package host

import (
	"hash/crc32"
	"runtime"
	"time"
)

// The memory.stat of a cgroup with children can stand still for up to 2 s. The kernel adds it
// up only when it is marked as changed, and a read that races with a large change in a child
// wipes the parent's mark and leaves the child's, which then keeps any more from being passed
// up (seen on Linux 7.3). So the file is checked against counters that are always exact.

// longestStandstill is well over the time after which the kernel adds everything up regardless.
const longestStandstill = 3 * time.Second

// A tally is a cgroup's memory.stat, and those counters as they were just after. Memory is in bytes.
type tally struct {
	used, dirty int64
	checksum    uint32 // of the file

	// charged is the cgroup's exact usage, or 0 if unknown, and explained what the file makes of it.
	charged, explained int64
	// hits counts the times that it has reached its limit, and had to drop page cache.
	hits int64
}

// batching is by how much the two may differ at any time: 64 pages for each CPU, in each.
var batching = max(2<<20, int64(runtime.NumCPU())*2*64*4096)

func (g cgroupV1) tally(files *reader) (tally, error) {
	stat := files.keyed(g.memoryDir + "/memory.stat")
	t := tally{checksum: crc32.ChecksumIEEE(stat.text)}
	if t.used, t.dirty = memoryOfV1(&stat); stat.err != nil {
		return tally{}, stat.err
	}
	t.explained = stat.get("total_rss") + stat.get("total_cache")
	kernel, _ := files.number(g.memoryDir + "/memory.kmem.usage_in_bytes")
	t.explained += kernel
	t.charged, _ = files.number(g.memoryDir + "/memory.usage_in_bytes")
	t.hits, _ = files.number(g.memoryDir + "/memory.failcnt")
	return t, nil
}

func (g cgroupV2) tally(files *reader) (tally, error) {
	stat := files.keyed(g.at.dir + "/memory.stat")
	t := tally{checksum: crc32.ChecksumIEEE(stat.text)}
	if t.used, t.dirty = memoryOfV2(&stat); stat.err != nil {
		return tally{}, stat.err
	}
	t.explained = stat.get("anon") + stat.get("file") + stat.get("kernel") // The last is 0 before Linux 5.18.
	t.charged, _ = files.number(g.at.dir + "/memory.current")
	events := files.keyed(g.at.dir + "/memory.events")
	t.hits = events.get("high") + events.get("max")
	return t, nil
}

// surelyUsed leaves out what the file still lists and the kernel has freed. Otherwise a
// victim's memory could outlast it, and cost another.
func (t tally) surelyUsed() int64 {
	if phantom := t.explained - t.charged; t.charged > 0 && phantom > batching {
		return max(t.used-phantom, 0)
	}
	return t.used
}

// lags reports whether the file may have missed a change since an earlier tally.
func (t tally) lags(earlier tally) bool {
	gap, before := t.charged-t.explained, earlier.charged-earlier.explained
	grown, freed := gap-before > batching, gap < -batching && before-gap > batching
	return earlier.charged > 0 && (grown || freed || t.checksum == earlier.checksum && t.hits > earlier.hits)
}

// rouse reads the memory.stat of each cgroup beneath top, which wipes their marks, so that
// their next changes are passed up again.
func rouse(files *reader, top string) {
	walkCgroups(top, func(dir string) { _, _ = files.read(dir + "/memory.stat") })
}
