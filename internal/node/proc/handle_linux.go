package proc

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// A Handle refers to one process, whoever is given its pid later.
//
// Without pidfds (before Linux 5.3, or under seccomp) a handle is only the pid. The pid is checked
// just before each signal, and pids are given out in a circle, so to go wrong the kernel
// would have to start as many processes as it has pids between two system calls.
type Handle struct {
	PID int

	fd   int // -1 without a pidfd
	fs   FS
	seen Process
}

// OpenPIDFD is replaced by tests, to stand for an old kernel.
var OpenPIDFD = unix.PidfdOpen

// Handle returns a handle of the process that has a pid now.
func (f FS) Handle(pid int) Handle {
	fd, err := OpenPIDFD(pid, 0)
	if err == nil {
		return Handle{PID: pid, fd: fd}
	}
	seen, _ := f.Process(pid) // A process that cannot be read is not signalled.
	return Handle{PID: pid, fd: -1, fs: f, seen: seen}
}

// Signal fails with ESRCH if the process has gone.
func (h Handle) Signal(sig syscall.Signal) error {
	switch {
	case h.fd >= 0:
		return unix.PidfdSendSignal(h.fd, sig, nil, 0)
	case h.seen.PID == 0 || !h.fs.IsStill(h.seen):
		return syscall.ESRCH
	}
	return syscall.Kill(h.PID, sig)
}

// FreeMemory frees the private memory of a killed process without waiting for the process to run,
// which one that is frozen, starved or stuck on a disk may not. It takes Linux 5.15.
func (h Handle) FreeMemory() {
	if h.fd >= 0 {
		_, _, _ = unix.Syscall(unix.SYS_PROCESS_MRELEASE, uintptr(h.fd), 0, 0) // If it fails, the process's own exit frees the memory.
	}
}

// Close gives back the pidfd.
func (h Handle) Close() {
	if h.fd >= 0 {
		_ = unix.Close(h.fd) // Nothing was written.
	}
}
