package launcher

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// Input tells whether a rerun would find the input that the first attempt had. Headroom never
// reads standard input itself: what a job leaves there belongs to the caller.
type Input struct {
	// offset is where a file stood at the start.
	offset *int64
	// wasRead is set for a pipe that may yet deliver something.
	wasRead func() bool
}

// MarkInput notes the state of the input before the first attempt. It fails if no rerun can have the same input.
func MarkInput(args []string) (Input, error) {
	if pipe, found := namedPipe(args); found {
		return Input{}, fmt.Errorf("its argument %s is a pipe; give it a file", pipe)
	}
	if offset, err := os.Stdin.Seek(0, io.SeekCurrent); err == nil {
		return Input{offset: &offset}, nil
	}
	info, err := os.Stdin.Stat()
	if err != nil || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0 || isExhausted(unix.Stdin) {
		return Input{}, err
	}
	wasRead, err := watchReads(unix.Stdin)
	if err != nil {
		return Input{}, fmt.Errorf("its input is a pipe that cannot be watched (%w); redirect it from a file, or from /dev/null", err)
	}
	return Input{wasRead: wasRead}, nil
}

// Piped reports whether anything has been read from a pipe since the mark.
func (in Input) Piped() bool { return in.wasRead != nil && in.wasRead() }

// Rewind puts a file back to where it was at the mark.
func (in Input) Rewind() (err error) {
	if in.offset != nil {
		_, err = os.Stdin.Seek(*in.offset, io.SeekStart)
	}
	return err
}

// isExhausted recognises an empty pipe that has no writer, which is what cron gives.
func isExhausted(fd int) bool {
	fds := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
	_, err := unix.Poll(fds, 0)
	return err == nil && fds[0].Revents == unix.POLLHUP
}

// namedPipe finds a FIFO, or a shell's <(...), in arguments such as PATH, --in=PATH and file://PATH,PATH.
func namedPipe(args []string) (string, bool) {
	for _, arg := range args {
		for _, word := range append(strings.FieldsFunc(arg, func(c rune) bool { return c == '=' || c == ',' }), arg) {
			path := strings.TrimPrefix(strings.TrimPrefix(word, "file://"), "file:")
			info, err := os.Stat(path)
			if err != nil || isOpenOn(os.Stdin, info) || isOpenOn(os.Stdout, info) || isOpenOn(os.Stderr, info) {
				continue // Most words are no file, and standard input is watched by itself.
			}
			// Outside Linux, whoever opens /dev/fd/N shares the offset that the first attempt left.
			if info.Mode()&os.ModeNamedPipe != 0 || strings.HasPrefix(path, "/dev/fd/") {
				return path, true
			}
		}
	}
	return "", false
}

// isOpenOn reports whether a stream is open on a file.
func isOpenOn(stream *os.File, file os.FileInfo) bool {
	info, err := stream.Stat()
	return err == nil && os.SameFile(info, file)
}
