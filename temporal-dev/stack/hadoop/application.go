package hadoop

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"time"
)

// Application is a submitted Job.
type Application struct {
	ID string

	user      string
	rm        *ResourceManager
	masterLog string
}

// Status is the ResourceManager's report on an application.
type Status struct {
	State       string `xml:"state"`       // such as ACCEPTED, RUNNING, FINISHED, FAILED or KILLED
	Outcome     string `xml:"finalStatus"` // SUCCEEDED if every container exited with 0
	Running     int    `xml:"runningContainers"`
	Diagnostics string `xml:"diagnostics"`
	MasterLogs  string `xml:"amContainerLogs"` // a URL, once the master has its container
}

// Ended reports whether the application is over, whatever its outcome.
func (s Status) Ended() bool {
	return s.State == "FINISHED" || s.State == "FAILED" || s.State == "KILLED"
}

// Status asks the ResourceManager about the application. Running counts the master too.
func (a *Application) Status(ctx context.Context) (Status, error) {
	var status Status
	if err := a.rm.call(ctx, http.MethodGet, "/apps/"+a.ID, a.user, "", &status); err != nil {
		return Status{}, fmt.Errorf("read %s: %w", a.ID, err)
	}
	status.Running = max(status.Running, 0) // YARN says -1 once it has ended.
	return status, nil
}

// Wait waits for the application to end, through any outage of the ResourceManager.
func (a *Application) Wait(ctx context.Context) (Status, error) {
	for {
		status, err := a.Status(ctx)
		if status.Ended() {
			return status, nil
		}
		select {
		case <-ctx.Done():
			return status, fmt.Errorf("wait for %s, whose master logs to %s: %w", a.ID, a.masterLog, errors.Join(ctx.Err(), err))
		case <-time.After(pollInterval):
		}
	}
}

// Kill kills the application and waits until YARN has ended it. Its processes go
// at their nodes' next heartbeat. It may have ended already.
func (a *Application) Kill(ctx context.Context) error {
	err := a.rm.call(ctx, http.MethodPut, "/apps/"+a.ID+"/state", a.user, "<appstate><state>KILLED</state></appstate>", nil)
	if err != nil {
		return fmt.Errorf("kill %s: %w", a.ID, err)
	}
	_, err = a.Wait(ctx)
	return err
}

// Exit statuses that YARN gives by itself. A signal gives 128 plus its number.
const (
	ExitAborted   = -100 // its node was lost, or it was granted in excess and handed back unused
	ExitPreempted = -102
)

// Exit is how one container ended.
type Exit struct {
	Container string
	Status    int
}

var exitLine = regexp.MustCompile(`got container status for containerID=(\w+), state=COMPLETE, exitStatus=(-?\d+),`)

// Exits returns the containers that have ended, in the order in which the master
// heard of them. It hears nothing of those that end with it. The ResourceManager
// forgets a container once it has ended, so this reads the master's log.
func (a *Application) Exits() ([]Exit, error) {
	log, err := os.ReadFile(a.masterLog)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the exits of %s: %w", a.ID, err)
	}
	var exits []Exit
	seen := map[string]bool{} // A restarted ResourceManager repeats itself.
	for _, match := range exitLine.FindAllSubmatch(log, -1) {
		container := string(match[1])
		status, _ := strconv.Atoi(string(match[2])) // The pattern matches only numbers.
		if !seen[container] {
			seen[container] = true
			exits = append(exits, Exit{container, status})
		}
	}
	return exits, nil
}

// Launch is where one container ran.
type Launch struct {
	Container string
	Node      string // as NodeManager.ID gives it
}

var launchLine = regexp.MustCompile(`on a new container\., containerId=(\w+), yarnShellId=\d+, containerNode=([^,]+),`)

// Launches returns the containers that the master has started, in that order.
func (a *Application) Launches() ([]Launch, error) {
	log, err := os.ReadFile(a.masterLog)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the launches of %s: %w", a.ID, err)
	}
	var launches []Launch
	for _, match := range launchLine.FindAllSubmatch(log, -1) {
		launches = append(launches, Launch{string(match[1]), string(match[2])})
	}
	return launches, nil
}

// Finished counts the containers that have run to their end and exited with 0.
func (a *Application) Finished() (int, error) {
	exits, err := a.Exits()
	count := 0
	for _, exit := range exits {
		if exit.Status == 0 {
			count++
		}
	}
	return count, err
}

// MasterLog returns the path of the application master's log.
func (a *Application) MasterLog() string { return a.masterLog }
