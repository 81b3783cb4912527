package disk

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// batch is how many entries of a directory are read, and held, at a time.
const batch = 128

func isDirectory(stat *unix.Stat_t) bool { return stat.Mode&unix.S_IFMT == unix.S_IFDIR }

var errOtherFilesystem = errors.New("it is on another filesystem")

// isAbsent reports whether what was sought is not there to be counted: it has
// been deleted, swapped for a link or a file, or mounted over.
func isAbsent(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) || errors.Is(err, errOtherFilesystem)
}

// directory is an open directory. Everything beneath it is reached through its
// descriptor, one name at a time, because jobs can change what a path means.
type directory struct {
	file *os.File
	fd   int
	stat unix.Stat_t
}

// openPath opens a directory beneath a local dir. The local dir itself may be
// a link, since it is the operator's.
func openPath(localDir string, names ...string) (*directory, error) {
	dir, err := openAt(unix.AT_FDCWD, localDir, 0)
	for _, name := range names {
		if err != nil {
			break
		}
		parent := dir
		dir, err = parent.open(name)
		parent.close()
	}
	return dir, err
}

func (d *directory) open(name string) (*directory, error) {
	child, err := openAt(d.fd, name, unix.O_NOFOLLOW)
	if err == nil && child.stat.Dev != d.stat.Dev {
		child.close()
		return nil, errOtherFilesystem
	}
	return child, err
}

func openAt(parent int, name string, flags int) (*directory, error) {
	d := &directory{}
	err := uninterrupted(func() (err error) {
		d.fd, err = unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC|flags, 0)
		return err
	})
	if err != nil {
		return nil, err
	}
	d.file = os.NewFile(uintptr(d.fd), name)
	if err := uninterrupted(func() error { return unix.Fstat(d.fd, &d.stat) }); err != nil {
		d.close()
		return nil, err
	}
	return d, nil
}

// read returns the next names, and whether there may be more.
func (d *directory) read() (names []string, more bool, err error) {
	names, err = d.file.Readdirnames(batch)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return names, err == nil && len(names) == batch, err
}

func (d *directory) lstat(name string, stat *unix.Stat_t) error {
	return uninterrupted(func() error { return unix.Fstatat(d.fd, name, stat, unix.AT_SYMLINK_NOFOLLOW) })
}

func (d *directory) close() { _ = d.file.Close() } // It was only read.

// uninterrupted repeats a call that one of the Go runtime's own signals cut short.
func uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
