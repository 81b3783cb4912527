package rpc

import (
	"context"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// acceptedAfter is how long a poll must have been open to count as accepted. A refusal comes at once.
const acceptedAfter = 3 * time.Second

// polls watches a client's polls for activities. The SDK retries one that Temporal
// refuses, for ever and without logging it, while the queue's tasks time out.
type polls struct {
	mu      sync.Mutex
	refusal error
	// openSince is when the latest poll began, and zero once it has been refused.
	openSince time.Time
}

func (p *polls) intercept(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if method != workflowservice.WorkflowService_PollActivityTaskQueue_FullMethodName {
		return invoke(ctx, method, request, reply, conn, options...)
	}
	p.mu.Lock()
	p.openSince = time.Now()
	p.mu.Unlock()
	err := invoke(ctx, method, request, reply, conn, options...)

	p.mu.Lock()
	defer p.mu.Unlock()
	switch s := status.Convert(err); s.Code() {
	case codes.OK:
		p.refusal = nil
	case codes.ResourceExhausted:
		p.refusal = fmt.Errorf("the Temporal server refuses the polls (%s), so no order can arrive; "+
			"raise its limits as deploy/temporal/dynamicconfig.yaml does", s.Message())
		fallthrough
	default:
		p.openSince = time.Time{}
	}
	return err
}

// CheckPolls fails from the time that Temporal refuses a poll until it accepts one.
func (c *Conn) CheckPolls() error {
	p := &c.polls
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.openSince.IsZero() && time.Since(p.openSince) >= acceptedAfter {
		p.refusal = nil
	}
	return p.refusal
}
