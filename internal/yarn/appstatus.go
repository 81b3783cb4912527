package yarn

import (
	"context"
	"errors"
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

func (r appReply) appStatus() (AppStatus, error) {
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
func (rm *ResourceManager) Status(ctx context.Context, id string) (_ AppStatus, err error) {
	defer annotate(&err, "read application %s", id)
	reply, err := rm.app(ctx, id)
	if err != nil {
		return AppStatus{}, err
	}
	return reply.appStatus()
}

// Tagged reads the applications that have a tag in lower case, oldest first.
func (rm *ResourceManager) Tagged(ctx context.Context, tag string) (statuses []AppStatus, err error) {
	defer annotate(&err, "list the applications tagged %s", tag)
	apps, err := rm.apps(ctx, url.Values{"applicationTags": {tag}})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(apps, func(a, b appReply) int { return int(a.StartedTime.value - b.StartedTime.value) })
	for _, app := range apps {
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
