package launcher

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// MarkInput returns a function that puts standard input back to where it is now, for a
// rerun to read. It reports false if input waits in a pipe, which only one attempt can have.
func MarkInput() (rewind func() error, ok bool) {
	if offset, err := os.Stdin.Seek(0, io.SeekCurrent); err == nil {
		return func() error {
			_, err := os.Stdin.Seek(offset, io.SeekStart)
			return err
		}, true
	}
	stdin := []unix.PollFd{{Fd: int32(unix.Stdin), Events: unix.POLLIN}}
	_, _ = unix.Poll(stdin, 0) // without an answer, nothing is known to wait
	info, err := os.Stdin.Stat()
	waiting := err == nil && info.Mode()&os.ModeNamedPipe != 0 && stdin[0].Revents&unix.POLLIN != 0
	return func() error { return nil }, !waiting
}
