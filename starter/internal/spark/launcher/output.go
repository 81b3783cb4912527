package launcher

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"syscall"
	"time"
)

// linger is how long, in all, to wait for more output once spark-submit has ended.
// Time spent on writing does not count, so a slow reader of Headroom's output loses nothing.
const linger = 3 * time.Second

// output copies one of the child's streams to Headroom's own, and to a listener.
type output struct {
	reader, writer *os.File
	childEnded     atomic.Bool
	done           chan struct{}

	// These may be read once done is closed.
	reachedEnd bool  // every process has closed the stream
	writeErr   error // the first write that failed
}

type outputs []*output

// openOutputs returns stdout and stderr, or one for both if they go to one place: two would mix up their order.
func openOutputs(listen func(string) io.WriteCloser) (all outputs, err error) {
	streams := []*os.File{os.Stdout, os.Stderr}
	if info, err := os.Stdout.Stat(); err == nil && isOpenOn(os.Stderr, info) {
		streams = streams[:1]
	}
	for _, stream := range streams {
		o := &output{done: make(chan struct{})}
		if o.reader, o.writer, err = os.Pipe(); err != nil {
			all.finish()
			return nil, err
		}
		go o.copy(stream, listen(stream.Name()))
		all = append(all, o)
	}
	return all, nil
}

// copy goes on after a write has failed: a full disk may have room again later, and must not block the job.
func (o *output) copy(to io.Writer, listener io.WriteCloser) {
	defer close(o.done)
	defer o.reader.Close()
	defer listener.Close()
	buffer := make([]byte, 64<<10)
	for timeLeft := linger; ; {
		childEnded, began := o.childEnded.Load(), time.Now()
		if childEnded {
			_ = o.reader.SetReadDeadline(began.Add(timeLeft)) // An open pipe always takes a deadline.
		}
		n, err := o.reader.Read(buffer)
		if childEnded {
			timeLeft -= time.Since(began)
		}
		if err != nil {
			o.reachedEnd = errors.Is(err, io.EOF)
			return
		}
		_, err = to.Write(buffer[:n])
		_, _ = listener.Write(buffer[:n]) // A listener never fails.
		if errors.Is(err, syscall.EPIPE) {
			return // The child finds its reader gone, as it would without Headroom.
		}
		if err != nil && o.writeErr == nil {
			o.writeErr = err
			fmt.Fprintf(os.Stderr, "headroom: the job goes on, but its output is being lost: %v\n", err)
		}
	}
}

// finish waits for the rest of the output, and returns what an [Exit] says of the output.
func (all outputs) finish() (exit Exit) {
	for _, o := range all {
		_ = o.writer.Close()                                 // Nothing was written through this end.
		_ = o.reader.SetReadDeadline(time.Now().Add(linger)) // This is for a read under way. It fails if the copy has ended.
		o.childEnded.Store(true)
	}
	for _, o := range all {
		<-o.done
		exit.Survivors, exit.OutputErr = exit.Survivors || !o.reachedEnd, cmp.Or(exit.OutputErr, o.writeErr)
	}
	return exit
}
