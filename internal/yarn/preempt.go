package yarn

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Preempt sets a node's capacity, and has YARN kill containers until the rest fit:
// masters last, opportunistic ones first, and otherwise the latest GrantedAt first.
// They end with exit status -102, which jobs do not count as a failure. The victims
// are chosen by the time it returns, but stay allocated until their node reports them gone.
//
// It is not safe to repeat, and posts at most once. It leaves the node armed, so that
// any excess is killed at each heartbeat. Whatever it returns, call Disarm next.
func (rm *ResourceManager) Preempt(ctx context.Context, id string, size wire.Size) (_ Node, err error) {
	defer annotate(&err, "preempt %s down to %v", id, size)
	// The read may try each ResourceManager. The post goes only to the one that answered it.
	var active daemon
	findActive := func(ctx context.Context, r request) ([]byte, error) {
		return onActive(ctx, rm, func(ctx context.Context, d daemon) ([]byte, error) {
			active = d
			return d.do(ctx, r)
		})
	}
	node, err := checkResize(ctx, findActive, id, size)
	if err != nil {
		return Node{}, err
	}
	if node.Capacity == size {
		return Node{}, errors.New("the node has that size already, so YARN would ignore it")
	}
	if _, err := active.do(ctx, resizeRequest(id, size, 0)); err != nil {
		return Node{}, err
	}
	return rm.awaitApplied(ctx, id, size)
}

// GrantedAt returns when the ResourceManager created a container, to the millisecond.
// That is what it orders preemption by. It fails with ErrContainerGone once the container has ended.
func (rm *ResourceManager) GrantedAt(ctx context.Context, container string) (_ time.Time, err error) {
	defer annotate(&err, "ask when %s was granted", container)
	id, ok := wire.ParseContainerID(container)
	if !ok {
		return time.Time{}, errNotAContainer
	}
	path := appPath(id.App) + "/appattempts/" + id.AttemptID() + "/containers/" + container
	reply, err := get[struct{ StartedTime number }](ctx, rm.do, request{path: path}, "container")
	switch {
	case statusOf(err) == http.StatusNotFound && says(err, strings.TrimPrefix(id.App, "application_")):
		return time.Time{}, fmt.Errorf("%w: %w", ErrContainerGone, err)
	case says(err, noViewRights):
		return time.Time{}, fmt.Errorf("%w; %s", err, viewRights)
	case err != nil:
		return time.Time{}, err
	case reply.StartedTime.value <= 0:
		return time.Time{}, errors.New("the reply lacks the time")
	}
	return time.UnixMilli(reply.StartedTime.value).UTC(), nil
}
