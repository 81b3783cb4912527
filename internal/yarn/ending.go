package yarn

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
)

// KilledByResourceManager is a NodeManager's exit status for a container that was preempted, that its
// master handed back, or whose application ended. Only the master is told which of these it was.
const KilledByResourceManager = -106

// ErrUnknownApplication means that the ResourceManager has forgotten an application, or never had it.
var ErrUnknownApplication = errors.New("the ResourceManager does not know the application")

// notExited is the status of a container that has none yet.
const notExited = -1000

// ExitStatus reads how a container has ended. The NodeManager lists it for a heartbeat or two more, and keeps its
// metrics for 10 s. Those may lack the status too: /jmx repeats for 10 s what it has last told anyone.
func (nm *NodeManager) ExitStatus(ctx context.Context, container string) (int, error) {
	status, err := nm.listedExit(ctx, container)
	if err != nil {
		status, err = nm.meteredExit(ctx, container)
	}
	if err == nil && (!status.present || status.value == notExited) {
		err = errors.New("the NodeManager does not have it")
	}
	if err != nil {
		return 0, fmt.Errorf("read the exit status of %s: %w", container, err)
	}
	return int(status.value), nil
}

type exitReply struct{ ExitCode number }

func (nm *NodeManager) listedExit(ctx context.Context, container string) (number, error) {
	body, err := nm.daemon.do(ctx, request{path: "/ws/v1/node/containers/" + url.PathEscape(container)})
	if err != nil {
		return number{}, err
	}
	reply, err := decode[exitReply](body, "container")
	return reply.ExitCode, err
}

func (nm *NodeManager) meteredExit(ctx context.Context, container string) (number, error) {
	bean := "Hadoop:service=NodeManager,name=ContainerResource_" + container
	body, err := nm.daemon.do(ctx, request{path: "/jmx", query: url.Values{"qry": {bean}}})
	if err != nil {
		return number{}, err
	}
	beans, err := decode[list[exitReply]](body, "beans")
	if len(beans) == 0 {
		return number{}, err
	}
	return beans[0].ExitCode, err
}

// preemptedReply is the part of an application that counts its preempted containers.
type preemptedReply struct {
	Masters number `json:"numAMContainerPreempted"`
	Others  number `json:"numNonAMContainerPreempted"`
}

func (r preemptedReply) total() int { return int(r.Masters.value + r.Others.value) }

// Preempted reads how many of an application's containers YARN has preempted, on all nodes. No API names them.
func (rm *ResourceManager) Preempted(ctx context.Context, app string) (int, error) {
	var reply preemptedReply
	body, err := rm.do(ctx, request{path: appPath(app), query: withoutRequests(url.Values{})})
	if statusOf(err) == http.StatusNotFound {
		err = ErrUnknownApplication
	} else if err == nil {
		reply, err = decode[preemptedReply](body, "app")
	}
	if err == nil && !reply.Others.present {
		err = errors.New("the reply lacks them")
	}
	if err != nil {
		return 0, fmt.Errorf("count the preempted containers of %s: %w", app, err)
	}
	return reply.total(), nil
}
