package yarn

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
)

// AppStatus is what has become of an application so far.
type AppStatus struct {
	ID string
	// Outcome is unknown until it has ended. The master reports it, and in
	// Spark's client mode the master knows nothing of how the driver fared.
	Outcome     sparkwire.Outcome
	Ended       bool
	MBSeconds   float64
	Diagnostics string
	// MasterLogs is the URL of the page of its last master's logs, if it had a master.
	MasterLogs string
}

type statusReply struct {
	ID, State, FinalStatus, Diagnostics, AMContainerLogs string

	Tags          string `json:"applicationTags"`
	MemorySeconds number
	StartedTime   number
}

func (r statusReply) appStatus() (AppStatus, error) {
	if _, ok := wire.ApplicationOf(r.ID); !ok || r.State == "" {
		return AppStatus{}, errors.New("the reply lacks the application's id or state")
	}
	appStatus := AppStatus{ID: r.ID, Outcome: sparkwire.AppUnknown, Ended: isFinal(r.State), MBSeconds: float64(r.MemorySeconds.value), Diagnostics: r.Diagnostics}
	appStatus.MasterLogs = r.AMContainerLogs
	switch {
	case !appStatus.Ended:
	case r.State == "KILLED", r.FinalStatus == "KILLED":
		appStatus.Outcome = sparkwire.AppKilled
	case r.State == "FAILED", r.FinalStatus == "FAILED":
		appStatus.Outcome = sparkwire.AppFailed
	case r.FinalStatus == "SUCCEEDED":
		appStatus.Outcome = sparkwire.AppSucceeded
	}
	return appStatus, nil
}

// Status reads an application. One that the ResourceManager does not know is an error,
// and not an ended one: it may run on another cluster.
func (rm *ResourceManager) Status(ctx context.Context, id string) (appStatus AppStatus, err error) {
	var reply statusReply
	body, err := rm.do(ctx, appRequest(id))
	if err == nil {
		reply, err = decode[statusReply](body, "app")
	}
	if err == nil {
		appStatus, err = reply.appStatus()
	}
	if err != nil {
		return AppStatus{}, fmt.Errorf("read application %s: %w", id, err)
	}
	return appStatus, nil
}

// Tagged reads the applications that have a tag in lower case, oldest first.
func (rm *ResourceManager) Tagged(ctx context.Context, tag string) ([]AppStatus, error) {
	statuses, err := rm.tagged(ctx, tag)
	if err != nil {
		return nil, fmt.Errorf("list the applications tagged %s: %w", tag, err)
	}
	return statuses, nil
}

func (rm *ResourceManager) tagged(ctx context.Context, tag string) (statuses []AppStatus, err error) {
	body, err := rm.do(ctx, appsRequest(url.Values{"applicationTags": {tag}}))
	if err != nil {
		return nil, err
	}
	reply, err := decode[struct{ App list[statusReply] }](body, "apps")
	if err != nil {
		return nil, err
	}
	slices.SortFunc(reply.App, func(a, b statusReply) int { return int(a.StartedTime.value - b.StartedTime.value) })
	for _, app := range reply.App {
		if !slices.Contains(strings.Split(app.Tags, ","), tag) {
			continue // a proxy has dropped the filter
		}
		appStatus, err := app.appStatus()
		if err != nil {
			return nil, err
		}
		statuses = append(statuses, appStatus)
	}
	return statuses, nil
}
