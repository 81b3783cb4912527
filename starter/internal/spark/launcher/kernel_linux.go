package launcher

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// diesWithUs passes on the one signal that cannot be caught. A driver that outlived
// a killed submitter would run beside the scheduler's retry.
func diesWithUs() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

// watchReads returns a function that tells whether anyone has since read from a pipe or socket.
// The watch lasts as long as the process. Only inotify can tell this without taking the caller's data:
// the count of waiting bytes stays the same when a writer adds as much as the job reads.
func watchReads(fd int) (wasRead func() bool, err error) {
	if err := checkPipesNotify(); err != nil {
		return nil, err
	}
	events, err := notifyReads(fd)
	return func() bool { return hasEvents(events) }, err
}

// checkPipesNotify tries a pipe of its own, since a sandbox may accept the watch and report nothing.
func checkPipesNotify() error {
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reader.Close()
	defer writer.Close()
	events, err := notifyReads(int(reader.Fd()))
	if err != nil {
		return err
	}
	defer unix.Close(events)
	if _, err = writer.WriteString("."); err == nil {
		_, err = reader.Read(make([]byte, 1))
	}
	if err == nil && !hasEvents(events) {
		err = errors.New("this kernel reports no reads from pipes")
	}
	return err
}

func notifyReads(fd int) (events int, err error) {
	if events, err = unix.InotifyInit1(unix.IN_CLOEXEC); err != nil {
		return -1, os.NewSyscallError("inotify_init1", err)
	}
	if _, err = unix.InotifyAddWatch(events, fmt.Sprint("/proc/self/fd/", fd), unix.IN_ACCESS); err != nil {
		return -1, errors.Join(os.NewSyscallError("inotify_add_watch", err), unix.Close(events))
	}
	return events, nil
}

func hasEvents(events int) bool {
	waiting, err := unix.IoctlGetInt(events, unix.TIOCINQ)
	return err != nil || waiting > 0
}
