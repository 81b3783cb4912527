package cgroup

import (
	"bytes"
	"encoding/binary"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/containerd/cgroups/v3/cgroup1"
	"golang.org/x/sys/unix"
)

// A parentWatch hears from the kernel about the cgroup that holds all containers. A descriptor that
// the kernel has refused is -1: poll(2) ignores it, and the next Look finds what it would have told.
type parentWatch struct {
	group    Group
	identity os.FileInfo
	children int // an inotify descriptor
	buf      [4096]byte

	// On v1, notices is an eventfd, and ranOut the last time that this cgroup or one above it ran out.
	notices int
	ranOut  time.Time

	// On v2, events watches memory.events, and seen is that file's counts of OOMs and kills at the last wake.
	events int
	seen   int64
	// beneath counts the times that a cgroup beneath has run out, and unclaimed those that are no known container's.
	beneath, unclaimed int64
}

// watchParent returns nil if the cgroup does not exist, or lacks the memory controller.
func watchParent(group Group, log *slog.Logger) *parentWatch {
	identity, err := os.Stat(group.Dir() + "/memory.stat")
	if err != nil {
		return nil
	}
	p := &parentWatch{group: group, identity: identity, notices: listenForOOMs(group), events: -1}
	var eventsErr error
	if v2, ok := group.(*groupV2); ok {
		p.events, eventsErr = v2.listen()
	}
	if p.children, err = unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK); err == nil {
		_, err = unix.InotifyAddWatch(p.children, group.Dir(), unix.IN_CREATE|unix.IN_DELETE)
	}
	if err := errors.Join(eventsErr, err); err != nil {
		log.Warn("the guard cannot watch YARN's cgroup, and may miss kills at containers' own limits; check the limits in fs.inotify", "error", err)
	}
	return p
}

func (p *parentWatch) close() {
	for _, fd := range []int{p.children, p.notices, p.events} {
		closeFD(fd)
	}
}

// exists reports false once the cgroup has been removed, even if it was made anew.
func (p *parentWatch) exists() bool {
	now, err := os.Stat(p.group.Dir() + "/memory.stat")
	return err == nil && os.SameFile(now, p.identity)
}

// created returns the names of the cgroups made since it was last called, also of those that have gone again.
func (p *parentWatch) created() (names []string) {
	for {
		n, err := unix.Read(p.children, p.buf[:])
		if err != nil || n == 0 {
			return names
		}
		// Each event is four numbers (watch, mask, cookie and length), and then a padded name.
		for rest := p.buf[:n]; len(rest) >= unix.SizeofInotifyEvent; {
			mask, end := binary.NativeEndian.Uint32(rest[4:]), unix.SizeofInotifyEvent+int(binary.NativeEndian.Uint32(rest[12:]))
			if mask&unix.IN_CREATE != 0 {
				names = append(names, string(bytes.TrimRight(rest[unix.SizeofInotifyEvent:end], "\x00")))
			}
			rest = rest[end:]
		}
	}
}

// ranOutLately reports whether a container's notices on v1 may be about a limit above its own.
func (p *parentWatch) ranOutLately(now time.Time) bool {
	if p.notices < 0 || takeNotices(p.notices) > 0 {
		p.ranOut = now
	}
	return now.Sub(p.ranOut) < killWithin
}

// countBeneath is for v2.
func (p *parentWatch) countBeneath() {
	all, _, allErr := p.group.ooms()
	own, ownErr := ranOutItself(p.group.Dir())
	if beneath := all - own; allErr == nil && ownErr == nil {
		p.beneath, p.unclaimed = beneath, p.unclaimed+beneath-p.beneath
	}
}

// wait sleeps until a cgroup comes, goes or runs out, or for timeout.
func (p *parentWatch) wait(timeout time.Duration, containers map[string]*container) {
	polls := []unix.PollFd{{Fd: int32(p.events), Events: unix.POLLIN}, {Fd: int32(p.children), Events: unix.POLLIN}, {Fd: int32(p.notices), Events: unix.POLLIN}}
	for _, c := range containers {
		polls = append(polls, unix.PollFd{Fd: int32(c.notices), Events: unix.POLLIN})
	}
	for deadline := time.Now().Add(timeout); time.Now().Before(deadline); {
		switch ready, err := unix.Poll(polls, max(1, int(time.Until(deadline).Milliseconds()))); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			time.Sleep(time.Until(deadline))
		case ready != 1 || polls[0].Revents == 0 || p.hasNewOOMs():
			return
		}
	}
}

// hasNewOOMs is false if memory.events has changed only because page cache fills a container, as it does a hundred times a second.
func (p *parentWatch) hasNewOOMs() bool {
	_, drainErr := unix.Read(p.events, p.buf[:])
	ranOut, kills, err := p.group.ooms()
	before := p.seen
	p.seen = ranOut + kills
	return drainErr != nil || err != nil || p.seen != before
}

// listenForOOMs returns an eventfd for a v1 cgroup, or -1.
func listenForOOMs(group Group) int {
	v1, ok := group.(*groupV1)
	if !ok {
		return -1
	}
	fd, _ := v1.listen(cgroup1.OOMEvent())
	takeNotices(fd) // One comes at once while any cgroup above is out of memory.
	return fd
}

// takeNotices returns how many notices an eventfd has had since it was last read.
func takeNotices(fd int) int64 {
	var count [8]byte
	if _, err := unix.Read(fd, count[:]); err != nil {
		return 0
	}
	return int64(binary.NativeEndian.Uint64(count[:]))
}

// nonblocking takes the result of opening a descriptor. With an error it returns -1.
func nonblocking(fd int, err error) (int, error) {
	if err != nil {
		return -1, err
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		closeFD(fd)
		return -1, err
	}
	return fd, nil
}

func closeFD(fd int) {
	if fd >= 0 {
		_ = unix.Close(fd) // Nothing was written.
	}
}
