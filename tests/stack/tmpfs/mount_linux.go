package tmpfs

import "golang.org/x/sys/unix"

func mount(dir, options string) error {
	return unix.Mount("tmpfs", dir, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, options)
}

// unmount detaches, since a process that was just killed may still have its directory there.
func unmount(dir string) error { return unix.Unmount(dir, unix.MNT_DETACH) }
