package host

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// openKernelFile refuses a fixture, which would take a request to the kernel for its new contents.
func openKernelFile(path string, mode int) (int, error) {
	fd, err := unix.Open(path, mode|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return -1, err
	}
	var info unix.Statfs_t
	_ = unix.Fstatfs(fd, &info)
	if info.Type != unix.PROC_SUPER_MAGIC && info.Type != unix.CGROUP_SUPER_MAGIC && info.Type != unix.CGROUP2_SUPER_MAGIC {
		_ = unix.Close(fd)
		return -1, errors.ErrUnsupported
	}
	return fd, nil
}

// registerV1 returns an eventfd for a file of a v1 cgroup.
func registerV1(dir, file, argument string) (int, error) {
	control, err := openKernelFile(dir+"/cgroup.event_control", unix.O_WRONLY)
	if err != nil {
		return -1, err
	}
	defer func() { _ = unix.Close(control) }()
	watched, err := openKernelFile(dir+"/"+file, unix.O_RDONLY)
	if err != nil {
		return -1, err
	}
	defer func() { _ = unix.Close(watched) }()

	event, err := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	if err != nil {
		return -1, err
	}
	if _, err := unix.Write(control, fmt.Appendf(nil, "%d %d %s", event, watched, argument)); err != nil {
		_ = unix.Close(event)
		return -1, err
	}
	return event, nil
}

// triggerOnStalls returns a file that is ready when something waited for memory for a tenth of the time.
func triggerOnStalls(path string) (int, error) {
	fd, err := openKernelFile(path, unix.O_RDWR)
	if err != nil {
		return -1, err
	}
	// In microseconds. Without CAP_SYS_RESOURCE, the window must be a multiple of 2 s.
	for _, trigger := range []string{"some 50000 500000\x00", "some 200000 2000000\x00"} {
		if _, err = unix.Write(fd, []byte(trigger)); err == nil {
			return fd, nil
		}
	}
	_ = unix.Close(fd)
	return -1, err
}
