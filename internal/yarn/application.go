package yarn

import (
	"context"
	"errors"
	"net/url"
	"strings"
)

const viewRights = "yarn.user, or the principal's user, must be in yarn.admin.acl, or administer the application's queue"

// Application is what the NodeManager's list leaves out about a container's job.
type Application struct {
	Name     string
	User     string
	Priority int
	Queue    string   // "root.prod.etl" or just "etl"; see Queues.Named
	Tags     []string // in lower case, unless the cluster says otherwise
	// Masters has the master's container of each attempt that has had one so far. For
	// a container of a later attempt (see wire.ContainerID), read the application again.
	// It is empty only if the master is unmanaged, and so runs in no container.
	Masters []string
	// Ended is true once it has finished, failed or been killed.
	Ended bool
	// Preempted counts the containers that YARN has preempted so far.
	Preempted int
}

// appReply is the ResourceManager's AppInfo.
type appReply struct {
	ID, Name, User, Queue, State, FinalStatus, Diagnostics, AMContainerLogs string

	Priority, MemorySeconds, StartedTime                number
	NumAMContainerPreempted, NumNonAMContainerPreempted number

	Tags      string `json:"applicationTags"`
	Unmanaged flag   `json:"unmanagedApplication"`
}

func (r appReply) preempted() int {
	return int(r.NumAMContainerPreempted.value + r.NumNonAMContainerPreempted.value)
}

// Application reads an application. It fails where the masters cannot be known,
// so that none passes for an ordinary container.
func (rm *ResourceManager) Application(ctx context.Context, id string) (_ Application, err error) {
	defer annotate(&err, "read application %s", id)
	reply, err := rm.app(ctx, id)
	if err != nil {
		return Application{}, err
	}
	if !reply.Priority.present || reply.Queue == "" {
		// Either may be what protects it.
		return Application{}, errors.New("the reply lacks the priority or the queue")
	}
	app := Application{Name: reply.Name, User: reply.User, Priority: int(reply.Priority.value), Queue: reply.Queue, Ended: isFinal(reply.State)}
	app.Preempted = reply.preempted()
	if reply.Tags != "" {
		app.Tags = strings.Split(reply.Tags, ",")
	}
	if !reply.Unmanaged {
		if app.Masters, err = rm.masters(ctx, id); err != nil {
			return Application{}, err
		}
	}
	return app, nil
}

func (rm *ResourceManager) masters(ctx context.Context, id string) ([]string, error) {
	reply, err := get[struct {
		AppAttempt list[struct{ ContainerID string }]
	}](ctx, rm.do, request{path: appPath(id) + "/appattempts"}, "appAttempts")
	if err != nil {
		return nil, err
	}
	var masters []string
	for _, attempt := range reply.AppAttempt {
		if attempt.ContainerID != "" {
			masters = append(masters, attempt.ContainerID)
		}
	}
	if len(masters) == 0 {
		// To a user without view rights YARN answers 200, and leaves the ids empty.
		return nil, errors.New("YARN names no master: it has none yet, or else " + viewRights)
	}
	return masters, nil
}

func appPath(id string) string { return "/ws/v1/cluster/apps/" + url.PathEscape(id) }

func (rm *ResourceManager) app(ctx context.Context, id string) (appReply, error) {
	return get[appReply](ctx, rm.do, request{path: appPath(id), query: withoutRequests(url.Values{})}, "app")
}

func (rm *ResourceManager) apps(ctx context.Context, filter url.Values) ([]appReply, error) {
	reply, err := get[struct{ App list[appReply] }](ctx, rm.do, request{path: "/ws/v1/cluster/apps", query: withoutRequests(filter)}, "apps")
	return reply.App, err
}

// withoutRequests has YARN leave out an application's pending requests. It lists one for each host
// that a job would like to run on, and a few thousand of them pass maxReply.
func withoutRequests(query url.Values) url.Values {
	query.Set("deSelects", "resourceRequests")
	return query
}
