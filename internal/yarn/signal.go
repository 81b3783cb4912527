package yarn

import (
	"context"
	"errors"
	"net/http"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// ErrContainerGone means that the ResourceManager does not know a container. It has
// ended, or its node has yet to register with a ResourceManager that has just started.
var ErrContainerGone = errors.New("the container is gone")

var errNotAContainer = errors.New("that is not a container's id")

// Signal is YARN's name for a signal to a container's process group.
type Signal string

// Jobs count the exits that these cause as failures.
const (
	Terminate Signal = "GRACEFUL_SHUTDOWN" // SIGTERM, which YARN does not follow up
	Kill      Signal = "FORCEFUL_SHUTDOWN" // SIGKILL
)

// Signal queues a signal for the node's next heartbeat. Only the NodeManager's list
// tells whether it had an effect: on a decommissioning node it has none.
//
// Signal only a container that is Running. One that is still starting never starts.
func (rm *ResourceManager) Signal(ctx context.Context, id string, signal Signal) (err error) {
	defer annotate(&err, "send %s to %s", signal, id)
	if _, ok := wire.ParseContainerID(id); !ok {
		return errNotAContainer
	}
	if signal != Terminate && signal != Kill {
		return errors.New("there is no such signal")
	}
	_, err = rm.do(ctx, request{
		method: http.MethodPost, path: "/ws/v1/cluster/containers/" + id + "/signal/" + string(signal),
		plain: []string{"", "signal success"}, // the latter since 3.5.0
	})
	if says(err, absentContainer) {
		return ErrContainerGone
	}
	return err
}
