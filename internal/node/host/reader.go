package host

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"syscall"
)

// maxFileSize is many times /proc/stat on the largest machines.
const maxFileSize = 8 << 20

// A reader reads small files into one buffer, so each result is valid only until
// the next read.
//
// The usual libraries serve as oracles in the tests, but not here. For each
// process, prometheus/procfs takes twice as long and leaves kilobytes of
// garbage (BenchmarkProcess). containerd/cgroups reports a missing key as zero.
type reader struct {
	buf []byte
	// kept, unless it is nil, holds each file open for the next read. That is much cheaper,
	// and asks the kernel for no memory. It suits only files that come whole in one read.
	kept map[string]*os.File
}

func (r *reader) read(path string) ([]byte, error) {
	if file := r.kept[path]; file != nil {
		if n, err := syscall.Pread(int(file.Fd()), r.buf[:cap(r.buf)], 0); err == nil && n < cap(r.buf) {
			return r.buf[:n], nil
		}
		_ = file.Close() // Its cgroup may have been made anew.
		delete(r.kept, path)
	}
	text, err := r.readAnew(path)
	if err == nil && r.kept != nil {
		if fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0); err == nil {
			r.kept[path] = os.NewFile(uintptr(fd), path) // The garbage collector closes it.
		}
	}
	return text, err
}

func (r *reader) readAnew(path string) ([]byte, error) {
	// O_NONBLOCK keeps a FIFO in place of a pid file from stalling the sampler.
	fd, err := uninterrupted(func() (int, error) {
		return syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC|syscall.O_NONBLOCK, 0)
	})
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer func() { _ = syscall.Close(fd) }()

	for r.buf = r.buf[:0]; len(r.buf) <= maxFileSize; {
		r.buf = slices.Grow(r.buf, 4096)
		n, err := uninterrupted(func() (int, error) { return syscall.Read(fd, r.buf[len(r.buf):cap(r.buf)]) })
		if err != nil {
			return nil, &fs.PathError{Op: "read", Path: path, Err: err}
		}
		if n == 0 {
			return r.buf, nil
		}
		r.buf = r.buf[:len(r.buf)+n]
	}
	r.buf = nil
	return nil, fmt.Errorf("read %s: larger than %d MiB", path, maxFileSize>>20)
}

func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, syscall.EINTR) {
			return n, err
		}
	}
}

// number reads a file that holds one number.
func (r *reader) number(path string) (int64, error) {
	text, err := r.read(path)
	if err != nil {
		return 0, err
	}
	return parseNumber(path, text)
}

// limit is like number, but reads v2's "max" and v1's "-1" as unlimited.
func (r *reader) limit(path string) (int64, error) {
	text, err := r.read(path)
	if err != nil {
		return 0, err
	}
	return parseLimit(path, text)
}

func parseLimit(path string, text []byte) (int64, error) {
	if word := string(bytes.TrimSpace(text)); word == "max" || word == "-1" {
		return unlimited, nil
	}
	return parseNumber(path, text)
}

func parseNumber(path string, text []byte) (int64, error) {
	n, err := strconv.ParseUint(string(bytes.TrimSpace(text)), 10, 63)
	if err != nil {
		return 0, garbled(path, text, "a number")
	}
	return int64(n), nil
}

func garbled(path string, text []byte, want string) error {
	return fmt.Errorf("parse %s: found %.60q, want %s", path, string(bytes.TrimSpace(text)), want)
}

// vanished reports whether a read failed because its process or cgroup is gone.
// ESRCH and ENODEV are what a file answers if that happens after it was opened.
func vanished(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESRCH) || errors.Is(err, syscall.ENODEV)
}

// cutField splits off the first of some fields that are separated by spaces.
func cutField(text []byte) (field, rest []byte) {
	for len(text) > 0 && text[0] == ' ' {
		text = text[1:]
	}
	if i := bytes.IndexByte(text, ' '); i >= 0 {
		return text[:i], text[i+1:]
	}
	return text, nil
}
