// Package process runs the real programs of the development stack as children
// that can be crashed, restarted on the same port and confined to a memory
// cgroup, and that do not outlive their parent.
package process

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

// stopGrace is how long Stop waits between SIGTERM and SIGKILL. An agent may take 35 s to give capacity back.
const stopGrace = 45 * time.Second

// Spec describes a process.
type Spec struct {
	Name    string // for errors
	Path    string // looked up on PATH if it has no slash
	Args    []string
	Env     []string // KEY=value, added to this process's environment
	Dir     string
	LogFile string  // stdout and stderr are appended to it; discarded if empty
	Cgroup  *Cgroup // if set, the process is inside from its first instruction
}

// Process is a child that was started. Its methods are safe for concurrent use.
type Process struct {
	spec Spec
	cmd  *exec.Cmd
	done chan struct{}
	err  error // set before done is closed
}

// Start starts a process in a process group of its own, so that a terminal's
// Ctrl-C reaches only the parent, which can then stop things in order.
// On Linux the kernel kills the process if the parent dies.
func Start(spec Spec) (*Process, error) {
	p, err := start(spec)
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", spec.Name, err)
	}
	return p, nil
}

func start(spec Spec) (*Process, error) {
	path, err := exec.LookPath(spec.Path)
	if err != nil {
		return nil, err
	}
	argv := append([]string{path}, spec.Args...)
	if spec.Cgroup != nil {
		argv = spec.Cgroup.enter(argv)
	}
	cmd := exec.Command(argv[0], argv[1:]...) //nolint:noctx // It runs until Stop or Kill.
	cmd.Dir = spec.Dir
	cmd.Env = append(cmd.Environ(), spec.Env...)
	cmd.SysProcAttr = childAttributes()
	if spec.LogFile != "" {
		log, err := openLog(spec.LogFile)
		if err != nil {
			return nil, err
		}
		defer log.Close() //nolint:errcheck // The child writes through its own copy.
		cmd.Stdout, cmd.Stderr = log, log
	}

	p := &Process{spec: spec, cmd: cmd, done: make(chan struct{})}
	started := make(chan error)
	go p.run(started)
	return p, <-started
}

func (p *Process) run(started chan<- error) {
	// To the kernel the parent is the thread that forked, so it has to stay alive.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	err := p.cmd.Start()
	started <- err
	if err != nil {
		return
	}
	err = p.cmd.Wait()
	// Kill the rest of the group at once: when it is empty, another process may get its id.
	_ = syscall.Kill(-p.PID(), syscall.SIGKILL) // It fails if the group is empty.
	if err != nil {
		p.err = p.Explain(err)
	}
	close(p.done)
}

func openLog(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
}

// PID returns the process id, which is also that of its group.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed once the process has ended and what was left of its group is killed.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for the process to end. Unless it exited with 0, the error wraps an
// *exec.ExitError and quotes the end of the log.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Signal signals the process alone, not its group.
func (p *Process) Signal(sig os.Signal) error {
	if err := p.cmd.Process.Signal(sig); err != nil {
		return fmt.Errorf("signal %s: %w", p.spec.Name, err)
	}
	return nil
}

// Kill crashes the process with SIGKILL and waits for it. It may have ended already.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It fails only if the process has ended.
	<-p.done
}

// Stop asks the process to end with SIGTERM and waits for it. If that takes over
// 15 s it kills the process and says so. For the exit status, see Wait.
func (p *Process) Stop() error {
	if err := p.Signal(syscall.SIGTERM); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	select {
	case <-p.done:
		return nil
	case <-time.After(stopGrace):
		p.Kill()
		return p.Explain(fmt.Errorf("killed, because it still ran %v after SIGTERM", stopGrace))
	}
}

// Explain adds the process's name and the end of its log to an error about it.
func (p *Process) Explain(err error) error {
	tail := Tail(p.spec.LogFile)
	if tail == "" {
		return fmt.Errorf("%s: %w", p.spec.Name, err)
	}
	return fmt.Errorf("%s: %w; %s ends with:\n%s", p.spec.Name, err, p.spec.LogFile, tail)
}

// Tail returns the last lines of a log, or "" if it cannot be read.
func Tail(path string) string {
	const limit = 4 << 10
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close() //nolint:errcheck // Only read.

	_, err = file.Seek(-limit, io.SeekEnd)
	startsMidLine := err == nil                        // The seek fails on a shorter file.
	tail, _ := io.ReadAll(io.LimitReader(file, limit)) // Part of a log is better than none.
	tail = bytes.TrimSpace(tail)
	if startsMidLine {
		tail = tail[bytes.IndexByte(tail, '\n')+1:]
	}
	return string(tail)
}
