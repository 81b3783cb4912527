// Package kernelfile reads those small files of procfs and of cgroups for which no library serves, or is fast enough.
// A figure that is missing or garbled is an error, and never a zero.
package kernelfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

const (
	// usualSize holds most such files, and fits on the stack.
	usualSize = 4096
	// MaxSize is many times the size of any.
	MaxSize = 8 << 20
)

// Read returns a file's text. It makes half as many system calls as os.ReadFile,
// and a FIFO in place of a pid file cannot block it.
func Read(path string) (string, error) {
	text, err := readInto(make([]byte, 0, usualSize), path)
	return string(text), err
}

func readInto(buf []byte, path string) ([]byte, error) {
	fd, err := uninterrupted(func() (int, error) {
		return syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC|syscall.O_NONBLOCK, 0)
	})
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer syscall.Close(fd) //nolint:errcheck // Only read.

	for ; len(buf) <= MaxSize; buf = slices.Grow(buf, 1024) {
		n, err := uninterrupted(func() (int, error) { return syscall.Read(fd, buf[len(buf):cap(buf)]) })
		if err != nil {
			return nil, &fs.PathError{Op: "read", Path: path, Err: err}
		}
		if n == 0 {
			return buf, nil
		}
		buf = buf[:len(buf)+n]
	}
	return nil, fmt.Errorf("read %s: larger than %d MiB", path, MaxSize>>20)
}

func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, syscall.EINTR) {
			return n, err
		}
	}
}

// Number reads a file that holds one number.
func Number(path string) (int64, error) { return Kept(nil).Number(path) }

// ParseNumber parses a number that is not negative. The path is for the error.
func ParseNumber(path, text string) (int64, error) {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 63)
	if err != nil {
		return 0, Garbled(path, text, "a number")
	}
	return int64(n), nil
}

// Garbled is the error for a file that holds text, where it should hold want.
func Garbled(path, text, want string) error {
	found := strings.Clone(strings.TrimSpace(text)) // so that each caller's text can stay on its stack
	return fmt.Errorf("parse %s: found %.60q, want %s", path, found, want)
}

// Vanished reports whether a read failed because its process or cgroup is gone.
// The kernel answers ESRCH or ENODEV if that happens after the file was opened.
func Vanished(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESRCH) || errors.Is(err, syscall.ENODEV)
}

// List returns the names in a directory that start with prefix.
func List(path, prefix string) ([]string, error) {
	// With the slash, a FIFO of that name is refused and not waited for.
	dir, err := os.Open(path + "/")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) }), err
}
