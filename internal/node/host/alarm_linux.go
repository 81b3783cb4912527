package host

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// An Alarm lets a thread sleep until the kernel says that a node's memory is tight. What
// it hears is only ever a hint, and it may hear nothing. Only Ring is for other goroutines.
type Alarm struct {
	bell    *os.File // closed by the garbage collector, so that Ring is always safe
	bellFD  int
	sources []source
	polls   []unix.PollFd
	buf     [256]byte
}

// A source is a file that poll(2) can wait for.
type source struct {
	fd   int
	kind sourceKind
	node *Node
}

type sourceKind int

const (
	thresholdV1 sourceKind = iota // usage, page cache included, crossed the level
	exhaustedV1                   // the cgroup, or one above it, has run out
	eventsV2                      // a limit was reached, if only by page cache
	stallTrigger
)

// NewAlarm returns an alarm that hears only Ring until it is set.
func NewAlarm() (*Alarm, error) {
	fd, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("make an eventfd: %w", err)
	}
	return &Alarm{bell: os.NewFile(uintptr(fd), "bell"), bellFD: fd}, nil
}

// Set asks the kernel for what events it has of a node nearing a level, and reports whether
// there are any. Those of other nodes stay. It can take tens of milliseconds.
func (a *Alarm) Set(node *Node, level wire.MiB) bool {
	a.Forget(node)
	others := len(a.sources)
	add := func(kind sourceKind, fd int, err error) {
		if err == nil {
			a.sources = append(a.sources, source{fd, kind, node})
		}
	}
	switch group := node.group.(type) {
	case cgroupV1:
		fd, err := registerV1(group.dir(), "memory.usage_in_bytes", fmt.Sprint(level.Bytes()))
		add(thresholdV1, fd, err)
		fd, err = registerV1(group.dir(), "memory.oom_control", "")
		add(exhaustedV1, fd, err)
	case cgroupV2:
		fd, err := openKernelFile(group.dir()+"/memory.events", unix.O_RDONLY)
		add(eventsV2, fd, err)
		_, _ = unix.Read(fd, a.buf[:]) // It counts as changed until it has been read.
	}
	if path := node.pressureFiles().memory; path != "" {
		fd, err := triggerOnStalls(path)
		add(stallTrigger, fd, err)
	}
	return len(a.sources) > others
}

// Forget gives back what Set took for a node.
func (a *Alarm) Forget(node *Node) {
	a.sources = slices.DeleteFunc(a.sources, func(s source) bool {
		if s.node == node {
			_ = unix.Close(s.fd)
		}
		return s.node == node
	})
}

// Ring ends the current Wait, or else the next.
func (a *Alarm) Ring() { _, _ = a.bell.Write(binary.NativeEndian.AppendUint64(nil, 1)) }

// Wait sleeps for at most timeout. Unless hints is true it ignores them, since a node
// whose page cache is full sends a hundred a second.
func (a *Alarm) Wait(timeout time.Duration, hints bool) (wake Wake) {
	a.polls = append(a.polls[:0], unix.PollFd{Fd: int32(a.bellFD), Events: unix.POLLIN})
	for _, s := range a.sources {
		poll := unix.PollFd{Fd: int32(s.fd), Events: unix.POLLPRI}
		if s.kind == thresholdV1 || s.kind == exhaustedV1 {
			poll.Events = unix.POLLIN
		}
		if !hints && s.kind != exhaustedV1 {
			poll.Fd = -1
		}
		a.polls = append(a.polls, poll)
	}
	limit := unix.NsecToTimespec(int64(max(timeout, 0)))
	if _, err := unix.Ppoll(a.polls, &limit, nil); err != nil {
		if !errors.Is(err, unix.EINTR) {
			time.Sleep(timeout)
		}
		return wake
	}

	if a.polls[0].Revents != 0 {
		_, _ = unix.Read(a.bellFD, a.buf[:8])
	}
	for i, s := range slices.Backward(a.sources) {
		if events := a.polls[i+1].Revents; events != 0 {
			wake.Hinted, wake.Exhausted = true, wake.Exhausted || s.kind == exhaustedV1
			if !a.acknowledge(s, events) {
				_ = unix.Close(s.fd)
				a.sources = slices.Delete(a.sources, i, i+1)
			}
		}
	}
	return wake
}

// acknowledge reports false if the source's cgroup is gone, after which it would always be ready.
func (a *Alarm) acknowledge(s source, events int16) bool {
	var err error
	switch s.kind {
	case stallTrigger:
		return events&unix.POLLERR == 0
	case eventsV2:
		_, err = unix.Pread(s.fd, a.buf[:], 0)
	default:
		_, err = unix.Read(s.fd, a.buf[:8])
	}
	return !vanished(err)
}
