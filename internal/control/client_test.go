package control

import (
	"context"
	"errors"
	"testing"

	enumspb "go.temporal.io/api/enums/v1"
	querypb "go.temporal.io/api/query/v1"
	"go.temporal.io/sdk/client"

	"github.com/headroom-scheduler/headroom/internal/control/rpc"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// rejectingOnce rejects the first query for a run's status, and answers the next.
type rejectingOnce struct {
	client.Client
	status enumspb.WorkflowExecutionStatus
	asked  bool
}

func (r *rejectingOnce) QueryWorkflowWithOptions(context.Context, *client.QueryWorkflowWithOptionsRequest) (*client.QueryWorkflowWithOptionsResponse, error) {
	if r.asked {
		return &client.QueryWorkflowWithOptionsResponse{QueryResult: client.NewValue(nil)}, nil
	}
	r.asked = true
	return &client.QueryWorkflowWithOptionsResponse{QueryRejected: &querypb.QueryRejected{Status: r.status}}, nil
}

func TestAWorkflowThatContinuesAsNewIsStillRunning(t *testing.T) {
	for status, want := range map[enumspb.WorkflowExecutionStatus]error{
		enumspb.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW: nil,
		enumspb.WORKFLOW_EXECUTION_STATUS_TERMINATED:       rpc.ErrNotRunning,
	} {
		c := newClient(&rpc.Conn{Temporal: &rejectingOnce{status: status}})
		if _, err := c.Status(t.Context(), wire.Node{}); !errors.Is(err, want) {
			t.Errorf("%v gives %v, want %v", status, err, want)
		}
	}
}
