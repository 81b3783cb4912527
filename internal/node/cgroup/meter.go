package cgroup

import (
	"runtime"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/kernelfile"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Memory is one reading. Used is anonymous memory and shmem. Kernel memory is left
// out, because v1 does not say how much of it is reclaimable.
type Memory struct {
	Used, Dirty wire.MiB
	// Unsettled is true if Used may be too high, since the Meter is new and cannot yet tell what happened before it.
	Unsettled bool
	// Lagging is true if Used may be too low. A reading a moment later should not be.
	Lagging bool
}

// A Meter reads the memory of a cgroup with children, whose memory.stat can be stale for up to 2 s. The kernel
// adds that file up only when it is marked as changed. A read that races with a large change in a child
// clears the parent's mark and leaves the child's, which then keeps later changes from being passed
// up (seen on Linux 7.3). So a Meter checks the file against counters that are always exact.
type Meter struct {
	Group Group
	Files kernelfile.Kept

	last      sample
	used      int64
	firstRead time.Time
	unsettled bool
}

// longestStale is well over the time after which the kernel adds everything up regardless.
const longestStale = 3 * time.Second

// A sample is a cgroup's memory.stat, and the exact counters as they were just after. Memory is in bytes.
type sample struct {
	used, dirty int64
	// charged is the cgroup's exact usage, or 0 if unknown. explained is the same sum according to memory.stat.
	charged, explained int64

	// Only a look has these. The text of memory.stat changes whenever the cgroup does anything.
	text string
	// limitHits counts the times that the cgroup has reached its limit, and had to drop page cache.
	limitHits int64
}

// batching is by how much charged and explained may differ at any time: each by 64 pages for each CPU.
var batching = max(2<<20, int64(runtime.NumCPU())*2*64*4096)

// surelyUsed leaves out what the file still lists and the kernel has freed. Otherwise a
// victim's memory could outlast the victim, and cost another container its life.
func (s sample) surelyUsed() int64 {
	if freed := s.explained - s.charged; s.charged > 0 && freed > batching {
		return max(s.used-freed, 0)
	}
	return s.used
}

// lags reports whether the file may have missed a change since an earlier sample.
func (s sample) lags(earlier sample) bool {
	gap, before := s.charged-s.explained, earlier.charged-earlier.explained
	grown, freed := gap-before > batching, gap < -batching && before-gap > batching
	return earlier.charged > 0 && (grown || freed || s.text == earlier.text && s.limitHits > earlier.limitHits)
}

// ReadOnce is a single reading of a cgroup, which is checked against the counters but not against earlier readings.
func ReadOnce(g Group) (Memory, error) {
	now, err := g.sample()
	return Memory{Used: wire.MiBOf(now.surelyUsed()), Dirty: wire.MiBOf(now.dirty)}, err
}

// Read is one of a series of readings. It has the kernel bring a stale file up to date for the next.
func (m *Meter) Read() (Memory, error) {
	now, err := m.Group.look(m.Files)
	if err != nil {
		return Memory{}, err
	}
	first, changed := m.firstRead.IsZero(), now.text != m.last.text
	lagging := now.lags(m.last)
	if first || lagging {
		m.clearMarks()
	}
	if first {
		m.firstRead = time.Now()
	}
	m.unsettled = first || m.unsettled && !changed && time.Since(m.firstRead) < longestStale
	// While the file does not change, the last sample is kept, so that a slow rise adds up.
	if lagging || changed {
		m.last = now
	}
	// What has been freed stays so until the file says otherwise, though page cache takes its place.
	if changed || now.surelyUsed() < m.used {
		m.used = now.surelyUsed()
	}
	return Memory{Used: wire.MiBOf(m.used), Dirty: wire.MiBOf(now.dirty), Unsettled: m.unsettled, Lagging: lagging}, nil
}

// clearMarks reads the memory.stat of each cgroup beneath, so that their next changes are passed up again.
func (m *Meter) clearMarks() {
	// If a read fails, the kernel clears that mark itself within 2 s.
	_ = walk(m.Group.Dir(), func(dir string) error {
		_, _ = kernelfile.Read(dir + "/memory.stat")
		return nil
	})
}
