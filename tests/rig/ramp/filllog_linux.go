package ramp

import (
	"os"
	"sort"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// Step is how many bytes a ramp fills between two notes.
	Step = 64 << 10
	// Slots is how many ramps can share a log.
	Slots    = 8
	maxSteps = 4 << 30 / Step
)

// A FillLog is memory that ramps share with whoever judges them. It outlasts them, and owes
// neither on the kernel's counters nor on the guard's.
type FillLog struct {
	slots [Slots]struct {
		steps atomic.Int64
		times [maxSteps]int64 // when each step was complete, in Unix nanoseconds
	}
}

// OpenFillLog maps a log for good, and makes its file if need be. That should be on
// tmpfs, where a write never waits for a disk.
func OpenFillLog(path string) (*FillLog, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	const size = unsafe.Sizeof(FillLog{})
	if err := file.Truncate(int64(size)); err != nil {
		return nil, err
	}
	data, err := unix.Mmap(int(file.Fd()), 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	return (*FillLog)(unsafe.Pointer(&data[0])), nil
}

// Clear empties the log. It touches every page, so that they are charged to the caller and not to a ramp.
func (l *FillLog) Clear() {
	for i := range l.slots {
		l.slots[i].steps.Store(0)
		clear(l.slots[i].times[:])
	}
}

func (l *FillLog) note(slot int) {
	s := &l.slots[slot]
	s.times[s.steps.Load()] = time.Now().UnixNano()
	s.steps.Add(1)
}

// Times returns when each of a ramp's steps was complete.
func (l *FillLog) Times(slot int) []int64 {
	return l.slots[slot].times[:l.slots[slot].steps.Load()]
}

// Filled returns the bytes that a ramp had filled by some time.
func (l *FillLog) Filled(slot int, by time.Time) int64 {
	times := l.Times(slot)
	return Step * int64(sort.Search(len(times), func(i int) bool { return times[i] > by.UnixNano() }))
}
