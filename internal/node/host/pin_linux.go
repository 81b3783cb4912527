package host

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// A pin holds on to one process, whoever is given its pid later.
//
// Without pidfds (before Linux 5.3, or under seccomp) it is only the pid. That is checked
// just before each signal, and pids are given out in a circle, so to go wrong the kernel
// would have to start as many processes as it has pids between two system calls.
type pin struct {
	pid, fd int // fd is -1 without a pidfd
	seen    process
}

// openPIDFD is replaced by tests, to stand for an old kernel.
var openPIDFD = unix.PidfdOpen

func pinPID(files *reader, proc procDir, pid int) pin {
	fd, err := openPIDFD(pid, 0)
	if err == nil {
		return pin{pid: pid, fd: fd}
	}
	seen, _ := proc.process(files, pid)
	return pin{pid: pid, fd: -1, seen: seen}
}

func (p pin) signal(files *reader, proc procDir, sig syscall.Signal) error {
	switch {
	case p.fd >= 0:
		return unix.PidfdSendSignal(p.fd, sig, nil, 0)
	case p.seen.pid == 0 || !proc.isStill(files, p.pid, p.seen.started):
		return syscall.ESRCH
	}
	return syscall.Kill(p.pid, sig)
}

// reap frees the private memory of a killed process without waiting for it to run, which
// one that is frozen, starved or stuck on a disk may not. It takes Linux 5.15.
func (p pin) reap() {
	if p.fd >= 0 {
		_, _, _ = unix.Syscall(unix.SYS_PROCESS_MRELEASE, uintptr(p.fd), 0, 0)
	}
}

func (p pin) close() {
	if p.fd >= 0 {
		_ = unix.Close(p.fd)
	}
}
