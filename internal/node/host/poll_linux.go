package host

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// schedulerWait is how long Go lets a thread in a system call keep its right to run Go code.
const schedulerWait = 10 * time.Millisecond

// poll blocks this very thread, so that the kernel wakes it at the thread's own priority.
//
// Until schedulerWait has passed, Go's monitor thread checks on a system call about sixty times, which
// came to a fifth of an agent's CPU time. So a longer wait tells the runtime that it will block.
//
//go:norace
func poll(fds []unix.PollFd, timeout time.Duration) error {
	limit := unix.NsecToTimespec(int64(max(timeout, 0)))
	if timeout <= schedulerWait {
		_, err := unix.Ppoll(fds, &limit, nil)
		return err
	}
	first := unsafe.Pointer(&fds[0])
	enterBlockingSyscall()
	_, _, errno := syscall.RawSyscall6(unix.SYS_PPOLL, uintptr(first), uintptr(len(fds)), uintptr(unsafe.Pointer(&limit)), 0, 0, 0)
	exitSyscall()
	if errno != 0 {
		return errno
	}
	return nil
}

// Go keeps these two for programs that link to them: see go.dev/issue/67401. Between them the stack must not grow.

//go:linkname enterBlockingSyscall runtime.entersyscallblock
func enterBlockingSyscall()

//go:linkname exitSyscall runtime.exitsyscall
func exitSyscall()
