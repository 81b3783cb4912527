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
	// Slots is how many ramps can share a ledger.
	Slots    = 8
	maxSteps = 4 << 30 / Step
)

// A Ledger is memory that ramps share with whoever judges them. It outlasts them, and owes
// nothing to the kernel's counters or to the guard's.
type Ledger struct {
	slots [Slots]struct {
		steps atomic.Int64
		times [maxSteps]int64 // when each step was complete, in Unix nanoseconds
	}
}

// OpenLedger maps a ledger for good, and makes its file if need be. That should be on
// tmpfs, where a write never waits for a disk.
func OpenLedger(path string) (*Ledger, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	const size = unsafe.Sizeof(Ledger{})
	if err := file.Truncate(int64(size)); err != nil {
		return nil, err
	}
	data, err := unix.Mmap(int(file.Fd()), 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	return (*Ledger)(unsafe.Pointer(&data[0])), nil
}

// Clear empties the ledger. It touches every page, so that they are charged to the caller and not to a ramp.
func (l *Ledger) Clear() {
	for i := range l.slots {
		l.slots[i].steps.Store(0)
		clear(l.slots[i].times[:])
	}
}

func (l *Ledger) note(slot int) {
	s := &l.slots[slot]
	s.times[s.steps.Load()] = time.Now().UnixNano()
	s.steps.Add(1)
}

// Times returns when each of a ramp's steps was complete.
func (l *Ledger) Times(slot int) []int64 {
	return l.slots[slot].times[:l.slots[slot].steps.Load()]
}

// Filled returns the bytes that a ramp had filled by some time.
func (l *Ledger) Filled(slot int, by time.Time) int64 {
	times := l.Times(slot)
	return Step * int64(sort.Search(len(times), func(i int) bool { return times[i] > by.UnixNano() }))
}
