package launcher

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
)

// Exit is how a spark-submit ended.
type Exit struct {
	// Code is its exit status, unless Signal killed it.
	Code   int
	Signal syscall.Signal
	// Asked is true if this process was asked to stop the job.
	Asked bool
	// Survivors is true if a process that it started still holds its output open.
	Survivors bool
	// OutputErr says why some of its output could not be written, as on a full disk.
	OutputErr error
}

// Status is the exit status as a shell gives it.
func (e Exit) Status() int {
	if e.Signal != 0 {
		return 128 + int(e.Signal)
	}
	return e.Code
}

// Signalled reports whether a signal had a part in the end. A JVM that catches a signal exits with 128 plus its number.
func (e Exit) Signalled() bool {
	caught := syscall.Signal(e.Code - 128)
	return e.Asked || e.Signal != 0 || caught == syscall.SIGKILL || slices.Contains(stops, os.Signal(caught))
}

// Mimic ends this process in the same way.
func (e Exit) Mimic() {
	if e.Signal != 0 {
		// Go's runtime keeps its own handlers for most signals, and only an exec removes them.
		script := fmt.Sprintf("ulimit -c 0; kill -%d $$; exit %d", int(e.Signal), e.Status())
		_ = syscall.Exec("/bin/sh", []string{"sh", "-c", script}, nil) // Without a shell, the status below is the next best.
	}
	os.Exit(e.Status())
}

// Run runs spark-submit to its end, on this process's streams and in its process group.
// Listen gives the writer that gets a copy of an output. An error means that nothing was started.
func (r *Relay) Run(args []string, listen func(stream string) io.WriteCloser) (Exit, error) {
	// Linux sends the parent-death signal when the thread that forked ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	out, err := openOutputs(listen)
	if err != nil {
		return Exit{}, fmt.Errorf("run %s: %w", r.path, err)
	}
	cmd := exec.Command(r.path, args...) //nolint:noctx // Only a signal may stop a job.
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = os.Stdin, out[0].writer, out[len(out)-1].writer, diesWithUs()
	stop, err := r.start(cmd)
	if err != nil || stop != 0 {
		out.finish()
		return Exit{Signal: stop, Asked: stop != 0}, err
	}
	_ = cmd.Wait() // The error only repeats ProcessState.

	exit := out.finish()
	exit.Code, exit.Asked = cmd.ProcessState.ExitCode(), r.stopped() != 0
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		exit.Signal = status.Signal()
	}
	return exit, nil
}
