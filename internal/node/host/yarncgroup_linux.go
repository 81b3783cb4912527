package host

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A yarnCgroup hears from the kernel about the cgroup that holds all containers. A descriptor that could not be had is -1.
type yarnCgroup struct {
	group    cgroup
	identity os.FileInfo
	children int // an inotify descriptor
	buf      [4096]byte

	// On v1, notices is an eventfd, and ranOut the last time that it or a cgroup above it ran out.
	notices int
	ranOut  time.Time

	// On v2, events is memory.events, and seen its counts of OOMs and kills when it last woke us.
	events int
	seen   int64
	// beneath counts the times that a cgroup beneath it has run out, and unclaimed those that are no known container's.
	beneath, unclaimed int64
}

// openYARNCgroup returns nil if the cgroup does not exist, or lacks the memory controller.
func openYARNCgroup(group cgroup) *yarnCgroup {
	identity, err := os.Stat(group.dir() + "/memory.stat")
	if err != nil {
		return nil
	}
	y := &yarnCgroup{group: group, identity: identity, notices: listenForOOMs(group)}
	y.events, _ = openKernelFile(group.dir()+"/memory.events", unix.O_RDONLY)
	if y.children, err = unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK); err == nil {
		_, _ = unix.InotifyAddWatch(y.children, group.dir(), unix.IN_CREATE|unix.IN_DELETE) // Without it, the next look finds them.
	}
	return y
}

func (y *yarnCgroup) close() {
	for _, fd := range []int{y.children, y.notices, y.events} {
		closeFD(fd)
	}
}

// stands reports false once the cgroup has been removed, even if it was made anew.
func (y *yarnCgroup) stands() bool {
	now, err := os.Stat(y.group.dir() + "/memory.stat")
	return err == nil && os.SameFile(now, y.identity)
}

// created returns the names of the cgroups made since it was last called, also of those that have gone again.
func (y *yarnCgroup) created() (names []string) {
	for {
		n, err := unix.Read(y.children, y.buf[:])
		if err != nil || n == 0 {
			return names
		}
		// Each event is four numbers (watch, mask, cookie and length), and then a padded name.
		for rest := y.buf[:n]; len(rest) >= unix.SizeofInotifyEvent; {
			mask, end := binary.NativeEndian.Uint32(rest[4:]), unix.SizeofInotifyEvent+int(binary.NativeEndian.Uint32(rest[12:]))
			if mask&unix.IN_CREATE != 0 {
				names = append(names, string(bytes.TrimRight(rest[unix.SizeofInotifyEvent:end], "\x00")))
			}
			rest = rest[end:]
		}
	}
}

// ranOutLately reports whether a container's notices on v1 may be echoes of a limit above its own.
func (y *yarnCgroup) ranOutLately(now time.Time) bool {
	if y.notices < 0 || takeNotices(y.notices) > 0 {
		y.ranOut = now
	}
	return now.Sub(y.ranOut) < killWithin
}

// countBeneath is for v2, since Linux 5.2.
func (y *yarnCgroup) countBeneath(files *reader) {
	all := files.keyed(y.group.dir() + "/memory.events")
	beneath := all.get("oom")
	own := files.keyed(y.group.dir() + "/memory.events.local")
	if beneath -= own.get("oom"); all.err == nil && own.err == nil {
		y.beneath, y.unclaimed = beneath, y.unclaimed+beneath-y.beneath
	}
}

// wait sleeps until a cgroup comes, goes or runs out, or for timeout.
func (y *yarnCgroup) wait(timeout time.Duration, containers map[string]*limited) {
	polls := []unix.PollFd{{Fd: int32(y.events), Events: unix.POLLPRI}, {Fd: int32(y.children), Events: unix.POLLIN}, {Fd: int32(y.notices), Events: unix.POLLIN}}
	for _, c := range containers {
		polls = append(polls, unix.PollFd{Fd: int32(c.notices), Events: unix.POLLIN})
	}
	for deadline := time.Now().Add(timeout); time.Now().Before(deadline); {
		switch ready, err := unix.Poll(polls, max(1, int(time.Until(deadline).Milliseconds()))); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			time.Sleep(time.Until(deadline))
		case ready != 1 || polls[0].Revents == 0 || y.hasNewOOMs():
			return
		}
	}
}

// hasNewOOMs is false if memory.events has changed only because page cache fills a container, as it does a hundred times a second.
func (y *yarnCgroup) hasNewOOMs() bool {
	n, err := unix.Pread(y.events, y.buf[:], 0)
	events := keyedFile{text: y.buf[:max(n, 0)], err: err}
	before := y.seen
	y.seen = events.get("oom") + events.get("oom_kill")
	return err != nil || y.seen != before
}

// listenForOOMs returns an eventfd for a v1 cgroup, or -1.
func listenForOOMs(group cgroup) int {
	fd, _ := registerV1(group.dir(), "memory.oom_control", "")
	takeNotices(fd) // One comes at once while any cgroup above it is out of memory.
	return fd
}

// takeNotices returns how many an eventfd has had since it was last read.
func takeNotices(fd int) int64 {
	var count [8]byte
	if _, err := unix.Read(fd, count[:]); err != nil {
		return 0
	}
	return int64(binary.NativeEndian.Uint64(count[:]))
}

func closeFD(fd int) {
	if fd >= 0 {
		_ = unix.Close(fd)
	}
}
