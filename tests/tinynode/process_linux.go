package tinynode

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
	"github.com/headroom-scheduler/headroom/tests/rig/ramp"
)

// Process is a child that obeys the orders of package ramp. It ends with the test.
type Process struct {
	ID string // if it is a container

	tb      testing.TB
	cmd     *exec.Cmd
	started time.Time
	orders  io.WriteCloser
	output  *os.File
	replies *bufio.Reader
	done    chan struct{}

	pidFile string
	group   *process.Cgroup
}

// Start starts a process in a session of its own, outside any node. Each of adjust may change how.
func Start(tb testing.TB, program string, adjust ...func(*exec.Cmd)) *Process {
	tb.Helper()
	cmd := exec.Command(program) //nolint:noctx // It ends when its input does.
	cmd.Env = append(os.Environ(), ramp.Env+"=serve")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	orders, err := cmd.StdinPipe()
	Check(tb, err)
	replies, stdout, err := os.Pipe()
	Check(tb, err)
	cmd.Stdout, cmd.Stderr = stdout, os.Stderr
	for _, f := range adjust {
		f(cmd)
	}
	Check(tb, cmd.Start())
	p := &Process{tb: tb, cmd: cmd, started: time.Now(), orders: orders, output: replies, replies: bufio.NewReader(replies), done: make(chan struct{})}
	_ = stdout.Close()
	go func() {
		_ = cmd.Wait()
		close(p.done)
	}()
	tb.Cleanup(p.Remove)
	return p
}

// PID returns the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Ref names the container.
func (p *Process) Ref() host.ContainerRef { return host.ContainerRef{ID: p.ID, App: App} }

// Victim names the container as one that holds some memory.
func (p *Process) Victim(memory wire.MiB) eventwire.Victim {
	return eventwire.Victim{Container: p.ID, App: App, Memory: memory}
}

// Tell gives an order without waiting for it.
func (p *Process) Tell(order string) { _, _ = fmt.Fprintln(p.orders, order) }

// Answer waits for the next reply, which is empty if the process has died.
func (p *Process) Answer() string {
	reply, _ := p.replies.ReadString('\n')
	return reply
}

// Try gives an order, and reports false if the process died before it was carried out.
func (p *Process) Try(order string) bool {
	p.tb.Helper()
	p.Tell(order)
	reply := p.Answer()
	if reply != "" && reply != "<nil>\n" {
		p.tb.Fatalf("order %q: %s", order, reply)
	}
	return reply != ""
}

// Do gives an order that the process must survive.
func (p *Process) Do(order string) *Process {
	p.tb.Helper()
	if !p.Try(order) {
		p.tb.Fatalf("%s (pid %d) died, and should have lived to %q", p.ID, p.PID(), order)
	}
	return p
}

// Alive asks the process, and so is false as soon as it has been sent SIGKILL.
func (p *Process) Alive() bool { return p.Try("ping") }

// Wait waits for the process to end, and returns the signal that ended it.
func (p *Process) Wait() syscall.Signal {
	p.tb.Helper()
	select {
	case <-p.done:
	case <-time.After(Timeout):
		p.tb.Fatalf("%s (pid %d) still runs", p.ID, p.PID())
	}
	return p.cmd.ProcessState.Sys().(syscall.WaitStatus).Signal()
}

// Remove ends the process, and clears up after a container as YARN does.
func (p *Process) Remove() {
	_ = p.cmd.Process.Kill()
	<-p.done
	_ = p.output.Close()
	if p.pidFile != "" {
		Check(p.tb, os.RemoveAll(filepath.Dir(p.pidFile)))
	}
	if p.group != nil {
		Check(p.tb, p.group.Remove())
	}
}
