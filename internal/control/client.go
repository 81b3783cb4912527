// Package control is the typed client of Headroom's workflows, for agents, workers
// and operators' commands alike. It holds all that is known of connecting to Temporal.
package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"go.opentelemetry.io/otel/trace"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/interceptor"
	sdklog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
)

// Why a call was turned down.
var (
	ErrNotRunning = errors.New("no such workflow is running")
	ErrOutdated   = errors.New("the workflow has moved on")
	ErrInvalid    = errors.New("the workflow refused it")
	ErrOverLimit  = errors.New("the limit is reached")
)

// Client talks to the workflows of one cluster.
type Client struct {
	temporal client.Client
	cluster  string
	address  string
	polls    *polls
}

// Dial returns a client that connects when it is first used, so that Temporal being
// down stops nothing from starting. Temporal's own settings win over the config's.
func Dial(cfg config.Config, log *slog.Logger, tracer trace.Tracer) (*Client, error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, fmt.Errorf("read the TEMPORAL_* settings: %w", err)
	}
	options.HostPort = cmp.Or(options.HostPort, cfg.Temporal.Address, client.DefaultHostPort)
	options.Namespace = cmp.Or(options.Namespace, cfg.Temporal.Namespace, client.DefaultNamespace)
	if err := secure(&options, cfg.Temporal); err != nil {
		return nil, err
	}
	options.Logger = sdklog.NewStructuredLogger(slog.New(quieter{log.Handler()}))
	// Thousands of agents would each send one a minute, and Redis has their liveness.
	options.WorkerHeartbeatInterval = -1
	tracing, err := newTracing(tracer)
	if err != nil {
		return nil, err
	}
	options.Interceptors = []interceptor.ClientInterceptor{tracing}
	watched := &polls{}
	options.ConnectionOptions.DialOptions = []grpc.DialOption{grpc.WithChainUnaryInterceptor(watched.intercept)}
	// A message has a few kilobytes, and the server would spend more on gzip than the network saves.
	options.ConnectionOptions.GrpcCompression = &client.GrpcCompressionNone{}

	c, err := client.NewLazyClient(options)
	if err != nil {
		return nil, fmt.Errorf("connect to Temporal at %s: %w", options.HostPort, err)
	}
	return &Client{temporal: c, cluster: cfg.Cluster, address: options.HostPort, polls: watched}, nil
}

// Temporal returns the underlying client, for hosting a worker.
func (c *Client) Temporal() client.Client { return c.temporal }

// Close closes the connection.
func (c *Client) Close() { c.temporal.Close() }

// start starts a workflow unless it is running.
func start[State nodewire.NodeState | evictionwire.AppState | totalswire.JobLedger | rolloutwire.Rollout](ctx context.Context, c *Client, id, workflow string, state State) error {
	_, err := c.temporal.ExecuteWorkflow(ctx, c.startOptions(id), workflow, state)
	return c.explain("start", id, err)
}

func (c *Client) startOptions(id string) client.StartWorkflowOptions {
	return client.StartWorkflowOptions{
		ID:                       id,
		TaskQueue:                wire.ControlQueue(c.cluster),
		WorkflowIDConflictPolicy: enumspb.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	}
}

// propose sends an update and waits until the workflow has accepted or rejected it.
func propose[Payload any](ctx context.Context, c *Client, id, name string, payload Payload) (client.WorkflowUpdateHandle, error) {
	handle, err := c.temporal.UpdateWorkflow(ctx, client.UpdateWorkflowOptions{
		WorkflowID: id, UpdateName: name, Args: []any{payload}, WaitForStage: client.WorkflowUpdateStageAccepted,
	})
	return handle, c.explain("send "+name+" to", id, err)
}

func outcome[Result any](ctx context.Context, c *Client, name string, handle client.WorkflowUpdateHandle) (result Result, err error) {
	err = handle.Get(ctx, &result)
	return result, c.explain(name, handle.WorkflowID(), err)
}

// update sends an update and waits for its result.
func update[Result, Payload any](ctx context.Context, c *Client, id, name string, payload Payload) (result Result, err error) {
	handle, err := propose(ctx, c, id, name, payload)
	if err != nil {
		return result, err
	}
	return outcome[Result](ctx, c, name, handle)
}

// explain turns Temporal's errors into ours, with a remedy where there is one.
func (c *Client) explain(doing, id string, err error) error {
	rejection, _ := errors.AsType[*temporal.ApplicationError](err)
	switch {
	case err == nil:
		return nil
	case rejection != nil && rejection.Type() == wire.ErrOutdated:
		err = ErrOutdated
	case rejection != nil && rejection.Type() == wire.ErrOverLimit:
		err = ErrOverLimit
	case rejection != nil && rejection.Type() == wire.ErrInvalid:
		err = fmt.Errorf("%w: %s", ErrInvalid, rejection.Message())
	case rejection != nil:
		err = errors.New(rejection.Message())
	case is[*serviceerror.NotFound](err):
		err = ErrNotRunning
	case is[*serviceerror.NamespaceNotFound](err):
		err = fmt.Errorf("%w; run `headroom setup`, or set TEMPORAL_NAMESPACE", err)
	case is[*serviceerror.PermissionDenied](err), status.Code(err) == codes.Unauthenticated:
		err = fmt.Errorf("%w; set temporal.api_key_file, or cert_file, to one that may write to the namespace", err)
	case strings.Contains(err.Error(), "tls: "): // gRPC keeps only the text
		err = fmt.Errorf("%w; check temporal.ca_file, server_name and cert_file", err)
	case errors.Is(err, ErrNotRunning), errors.Is(err, context.Canceled):
	default:
		err = fmt.Errorf("%w; check that Temporal is at %s (TEMPORAL_ADDRESS) and that a `headroom worker` runs for cluster %q",
			err, c.address, c.cluster)
	}
	return fmt.Errorf("%s %s: %w", doing, id, err)
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
