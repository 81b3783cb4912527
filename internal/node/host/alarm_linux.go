package host

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/headroom-scheduler/headroom/internal/node/cgroup"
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

// A source is a descriptor, and the events of it that poll(2) waits for.
type source struct {
	cgroup.Notifier
	events int16
	node   *Node
}

// NewAlarm returns an alarm that hears only Ring until it is set.
func NewAlarm() (*Alarm, error) {
	fd, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("make an eventfd: %w", err)
	}
	return &Alarm{bell: os.NewFile(uintptr(fd), "bell"), bellFD: fd}, nil
}

// Set asks the kernel for what events it has of a node nearing a level, and reports whether it grants
// any, even if it refuses others. The events of other nodes stay. It can take tens of milliseconds.
func (a *Alarm) Set(node *Node, level wire.MiB) (granted bool, refusal error) {
	a.Forget(node)
	var notifiers []cgroup.Notifier
	if node.group != nil {
		notifiers, refusal = node.group.Notifiers(level.Bytes())
	}
	for _, notifier := range notifiers {
		a.sources = append(a.sources, source{notifier, unix.POLLIN, node})
	}
	fd, triggers := triggerOnStalls(node.pressureFile("memory"))
	if triggers {
		a.sources = append(a.sources, source{cgroup.Notifier{FD: fd}, unix.POLLPRI, node})
	}
	return triggers || len(notifiers) > 0, refusal
}

// triggerOnStalls returns a descriptor that is ready when something waited for memory for a tenth of the time.
func triggerOnStalls(path string) (fd int, granted bool) {
	fd, err := unix.Open(path, unix.O_RDWR|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return -1, false
	}
	// A fixture would take the request for its new contents.
	var info unix.Statfs_t
	if unix.Fstatfs(fd, &info) == nil && (info.Type == unix.PROC_SUPER_MAGIC || info.Type == unix.CGROUP2_SUPER_MAGIC) {
		// In microseconds. Without CAP_SYS_RESOURCE, the window must be a multiple of 2 s.
		for _, trigger := range []string{"some 50000 500000\x00", "some 200000 2000000\x00"} {
			if _, err := unix.Write(fd, []byte(trigger)); err == nil {
				return fd, true
			}
		}
	}
	_ = unix.Close(fd) // Nothing was written.
	return -1, false
}

// Forget closes what Set opened for a node.
func (a *Alarm) Forget(node *Node) {
	for i, s := range slices.Backward(a.sources) {
		if s.node == node {
			a.remove(i)
		}
	}
}

func (a *Alarm) remove(i int) {
	_ = unix.Close(a.sources[i].FD) // It holds no data.
	a.sources = slices.Delete(a.sources, i, i+1)
}

// Ring ends the current Wait, or else the next.
func (a *Alarm) Ring() {
	_, _ = a.bell.Write(binary.NativeEndian.AppendUint64(nil, 1)) // Adding 1 to an eventfd does not fail.
}

// Wait sleeps for at most timeout. Unless hints is true it ignores them, since a node
// whose page cache is full sends a hundred a second.
func (a *Alarm) Wait(timeout time.Duration, hints bool) (wake Wake) {
	a.polls = append(a.polls[:0], unix.PollFd{Fd: int32(a.bellFD), Events: unix.POLLIN})
	for _, s := range a.sources {
		p := unix.PollFd{Fd: int32(s.FD), Events: s.events}
		if !hints && !s.RanOut {
			p.Fd = -1
		}
		a.polls = append(a.polls, p)
	}
	if err := poll(a.polls, timeout); err != nil {
		if !errors.Is(err, unix.EINTR) {
			time.Sleep(timeout)
		}
		return wake
	}

	for _, p := range a.polls {
		if p.Revents&unix.POLLIN != 0 {
			_, _ = unix.Read(int(p.Fd), a.buf[:]) // This only clears the event. If it fails, the next Wait ends early.
		}
	}
	for i, s := range slices.Backward(a.sources) {
		events := a.polls[i+1].Revents
		if events != 0 {
			wake.Hinted, wake.Exhausted = true, wake.Exhausted || s.RanOut
		}
		if events&unix.POLLERR != 0 { // Its cgroup has gone, and it would always be ready.
			a.remove(i)
		}
	}
	return wake
}
