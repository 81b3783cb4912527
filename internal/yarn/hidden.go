package yarn

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
)

// ErrHidden means that the NodeManager's list leaves out containers that it runs. It does so
// silently, to all but a job's viewers and the cluster's admins. A queue's admins are not among those.
var ErrHidden = errors.New("the NodeManager hides containers from this user, as yarn.webapp.filter-entity-list-by-user has it do; " +
	"put yarn.user, or the principal's user, in the NodeManager's yarn.admin.acl")

// Hidden takes ids that were seen on the node before Containers was called, and that its list lacked.
// It returns the containers among them that have not finished. The list has hidden those.
func (nm *NodeManager) Hidden(ctx context.Context, ids []string) (hidden []Container, _ error) {
	for _, id := range ids {
		reply, err := get[containerReply](ctx, nm.daemon.do, containerRequest(id), "container")
		if err == nil {
			hidden, err = reply.appendUnfinished(hidden)
		}
		if err != nil && statusOf(err) != http.StatusNotFound {
			return nil, fmt.Errorf("ask the NodeManager about %s, which it does not list: %w", id, err)
		}
	}
	return hidden, nil
}

func containerRequest(id string) request {
	return request{path: "/ws/v1/node/containers/" + url.PathEscape(id)}
}
