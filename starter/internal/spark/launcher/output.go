package launcher

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
	"syscall"
	"time"
)

// linger is how long, in all, to wait for more output once spark-submit has ended.
// Time that our own reader takes does not count, so a slow one loses nothing.
const linger = 3 * time.Second

// output carries one of the child's streams to ours, and a copy to a listener.
type output struct {
	inlet, outlet *os.File
	orphaned      atomic.Bool
	// complete tells, at the end, whether every writer had closed the stream.
	complete chan bool
}

type outputs []*output

// openOutputs returns stdout and stderr, or one for both if they go to one place: two would mix up their order.
func openOutputs(listen func(string) io.WriteCloser) (all outputs, err error) {
	streams := []*os.File{os.Stdout, os.Stderr}
	if isSameFile(os.Stdout, os.Stderr) {
		streams = streams[:1]
	}
	for _, stream := range streams {
		o := &output{complete: make(chan bool, 1)}
		if o.outlet, o.inlet, err = os.Pipe(); err != nil {
			all.finish()
			return nil, err
		}
		go func() { o.complete <- o.carry(stream, listen(stream.Name())) }()
		all = append(all, o)
	}
	return all, nil
}

func isSameFile(a, b *os.File) bool {
	infoA, errA := a.Stat()
	infoB, errB := b.Stat()
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (o *output) carry(to io.Writer, listener io.WriteCloser) (complete bool) {
	defer o.outlet.Close()
	defer listener.Close()
	buffer := make([]byte, 64<<10)
	for patience := linger; ; {
		orphaned, began := o.orphaned.Load(), time.Now()
		if orphaned {
			_ = o.outlet.SetReadDeadline(began.Add(patience)) // a pipe always takes one
		}
		n, err := o.outlet.Read(buffer)
		if orphaned {
			patience -= time.Since(began)
		}
		if err != nil {
			return errors.Is(err, io.EOF)
		}
		_, err = to.Write(buffer[:n])
		_, _ = listener.Write(buffer[:n])
		if errors.Is(err, syscall.EPIPE) {
			return false // and the child finds its reader gone, as it would have
		}
	}
}

// finish waits for the rest of the output, and reports whether all of it came to an end.
func (all outputs) finish() bool {
	for _, o := range all {
		_ = o.inlet.Close()
		_ = o.outlet.SetReadDeadline(time.Now().Add(linger)) // for a read that is under way
		o.orphaned.Store(true)
	}
	complete := true
	for _, o := range all {
		complete = <-o.complete && complete
	}
	return complete
}
