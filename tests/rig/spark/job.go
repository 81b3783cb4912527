package spark

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
)

// Job is a job whose driver was started. Its methods are safe for concurrent use.
type Job struct {
	dir    string
	driver *process.Process
}

var (
	applicationLine = regexp.MustCompile(`(?m)^application=(\w+)\n`)
	answerLine      = regexp.MustCompile(`(?m)^answer=(\d+)\n`)
	exitLine        = regexp.MustCompile(`(container_\w+)(?: on host: \S+)?\.? (?:was preempted|Exit status: (-?\d+)\.)`)
)

// App returns the application's id, or "" until YARN runs it.
func (j *Job) App() string {
	if match := applicationLine.FindSubmatch(j.log()); match != nil {
		return string(match[1])
	}
	return ""
}

// Busy returns the containers of the executors that have begun a task and are
// not among the Exits, oldest first.
func (j *Job) Busy() []string {
	entries, _ := os.ReadDir(j.path("busy")) // Start made it.
	exits := j.Exits()
	var busy []string
	for _, entry := range entries {
		if !has(exits, entry.Name()) {
			busy = append(busy, entry.Name())
		}
	}
	return busy
}

// Exits returns the executors that were lost, in the order in which the driver heard why.
func (j *Job) Exits() []hadoop.Exit {
	var exits []hadoop.Exit
	for _, match := range exitLine.FindAllSubmatch(j.log(), -1) {
		exit := hadoop.Exit{Container: string(match[1]), Status: hadoop.ExitPreempted}
		if match[2] != nil {
			exit.Status, _ = strconv.Atoi(string(match[2]))
		}
		if !has(exits, exit.Container) { // The driver logs each several times.
			exits = append(exits, exit)
		}
	}
	return exits
}

func has(exits []hadoop.Exit, container string) bool {
	return slices.ContainsFunc(exits, func(exit hadoop.Exit) bool { return exit.Container == container })
}

// Finish lets the tasks end, waits for the driver, and returns what it computed. Compare that with Answer.
func (j *Job) Finish(ctx context.Context) (int64, error) {
	if err := os.WriteFile(j.path("finish"), nil, 0o644); err != nil {
		return 0, err
	}
	select {
	case <-ctx.Done():
		return 0, j.driver.Explain(ctx.Err())
	case <-j.Done():
	}
	if err := j.driver.Wait(); err != nil {
		return 0, err
	}
	match := answerLine.FindSubmatch(j.log())
	if match == nil {
		return 0, j.driver.Explain(errors.New("ended without an answer"))
	}
	return strconv.ParseInt(string(match[1]), 10, 64)
}

// Done is closed once the driver has ended.
func (j *Job) Done() <-chan struct{} { return j.driver.Done() }

// Kill kills the driver, whose master then ends the application. It may have ended already.
func (j *Job) Kill() { j.driver.Kill() }

// LogFile returns the path of the driver's log.
func (j *Job) LogFile() string { return j.path("driver.log") }

func (j *Job) log() []byte {
	log, _ := os.ReadFile(j.LogFile()) // Start made it.
	return log
}

func (j *Job) path(elem ...string) string { return filepath.Join(j.dir, filepath.Join(elem...)) }
