package spark

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
)

// What a job's directory holds. The jobs know these names too.
const (
	eventsDir   = "events"
	waitingDir  = "waiting"
	appFile     = "app"
	answerFile  = "answer"
	releaseFile = "release"
	outputFile  = "output.log"
)

// Run is a command that was started. Its methods are safe for concurrent use.
type Run struct {
	*Command
	launcher *process.Process
}

// Result is how a run ended.
type Result struct {
	Status int    // as a shell reports it
	Answer int64  // 0 if the job gave none
	Output string // stdout and stderr together
}

// Start runs spark-submit, or else the given program with Args after its own, as in
// Start(headroom, "spark", "submit", "--").
func (c *Command) Start(program ...string) (*Run, error) {
	if len(program) == 0 {
		program = []string{c.Path}
	}
	launcher, err := process.Start(process.Spec{
		Name: filepath.Base(program[0]), Path: program[0], Args: slices.Concat(program[1:], c.Args),
		Env: c.Env, Dir: c.Dir, LogFile: c.LogFile(),
	})
	if err != nil {
		return nil, err
	}
	return &Run{c, launcher}, nil
}

// Wait waits for the run to end. A job that fails is no error. If the context ends first, the run is killed.
func (r *Run) Wait(ctx context.Context) (Result, error) {
	select {
	case <-ctx.Done():
		r.Kill()
		return Result{}, r.launcher.Explain(ctx.Err())
	case <-r.Done():
	}
	result := Result{Answer: r.Answer(), Output: r.Output()}
	var exit *exec.ExitError
	if err := r.launcher.Wait(); !errors.As(err, &exit) {
		return result, err
	}
	result.Status = exit.ExitCode()
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		result.Status = 128 + int(status.Signal())
	}
	return result, nil
}

// Await waits until a condition holds, and fails if the run or the context ends first.
func (r *Run) Await(ctx context.Context, what string, holds func() bool) error {
	return await(ctx, r.launcher, what, holds)
}

// Done is closed once the run has ended.
func (r *Run) Done() <-chan struct{} { return r.launcher.Done() }

// Signal signals the program that Start started.
func (r *Run) Signal(sig os.Signal) error { return r.launcher.Signal(sig) }

// Kill kills the program and its process group. It may have ended already. A driver in cluster mode lives on.
func (r *Run) Kill() { r.launcher.Kill() }

// LogFile returns the file to which Start sends stdout and stderr.
func (c *Command) LogFile() string { return filepath.Join(c.Dir, outputFile) }

// Output returns what LogFile holds so far.
func (c *Command) Output() string { return c.read(outputFile) }

// App returns the id of the latest application, or "" until its driver has a context.
func (c *Command) App() string { return c.read(appFile) }

// Answer returns what the job computed, or 0. The driver also prints it, as answer=N.
func (c *Command) Answer() int64 {
	answer, _ := strconv.ParseInt(c.read(answerFile), 10, 64)
	return answer
}

// AnsweredAt returns when the job gave its answer.
func (c *Command) AnsweredAt() (time.Time, error) {
	info, err := os.Stat(filepath.Join(c.Dir, answerFile))
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}

// EventLogs returns one event log for each application, oldest first.
func (c *Command) EventLogs() []string { return glob(filepath.Join(c.Dir, eventsDir), "[^.]*") }

// WaitingAttempt is an attempt of an AwaitKill job's chosen partition that waits, or waited, to be killed.
type WaitingAttempt struct {
	Executor  string `json:"executor"`
	Container string `json:"container"` // on YARN
	PID       int    `json:"pid"`
}

// WaitingAttempts returns the attempts that have begun to wait, oldest first.
func (c *Command) WaitingAttempts() []WaitingAttempt {
	var all []WaitingAttempt
	for {
		var attempt WaitingAttempt
		if json.Unmarshal([]byte(c.read(fmt.Sprintf("%s/%d", waitingDir, len(all)))), &attempt) != nil {
			return all // There is no further one, or it is still being written.
		}
		all = append(all, attempt)
	}
}

// Release lets an AwaitKill job go on, now and at any later attempt.
func (c *Command) Release() error { return os.WriteFile(filepath.Join(c.Dir, releaseFile), nil, 0o644) }

// read returns a file of the job's, or "" if it has not been written yet.
func (c *Command) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(c.Dir, name))
	return string(content)
}

// glob is filepath.Glob below a directory whose own name is no pattern.
func glob(dir, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(dir), pattern) // The patterns are well formed.
	for i, path := range paths {
		paths[i] = filepath.Join(dir, path)
	}
	return paths
}
