// Package rpc is the connection to Temporal, and the calls that work on any workflow.
package rpc

import (
	"cmp"
	"fmt"
	"log/slog"

	"go.opentelemetry.io/otel/trace"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/interceptor"
	sdklog "go.temporal.io/sdk/log"
	"google.golang.org/grpc"

	"github.com/headroom-scheduler/headroom/internal/config"
)

// Conn is the connection to the workflows of one cluster.
type Conn struct {
	Temporal                    client.Client
	Cluster, Address, Namespace string

	polls polls
}

// Dial returns a connection that opens when it is first used, so that Temporal being
// down stops nothing from starting. Temporal's own settings win over the config's.
func Dial(cfg config.Config, log *slog.Logger, tracer trace.Tracer) (*Conn, error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, fmt.Errorf("read the TEMPORAL_* settings: %w", err)
	}
	options.HostPort = cmp.Or(options.HostPort, cfg.Temporal.Address, client.DefaultHostPort)
	options.Namespace = cmp.Or(options.Namespace, cfg.Temporal.Namespace, client.DefaultNamespace)
	if err := secure(&options, cfg.Temporal); err != nil {
		return nil, err
	}
	options.Logger = infoAsDebug{log}
	// Thousands of agents would each send one a minute, and Redis has their liveness.
	options.WorkerHeartbeatInterval = -1
	tracing, err := newTracing(tracer)
	if err != nil {
		return nil, fmt.Errorf("trace Temporal's calls: %w", err)
	}
	options.Interceptors = []interceptor.ClientInterceptor{tracing}
	c := &Conn{Cluster: cfg.Cluster, Address: options.HostPort, Namespace: options.Namespace}
	options.ConnectionOptions.DialOptions = []grpc.DialOption{grpc.WithChainUnaryInterceptor(c.polls.intercept)}
	// A message has a few kilobytes, and the server would spend more on gzip than the network saves.
	options.ConnectionOptions.GrpcCompression = &client.GrpcCompressionNone{}

	if c.Temporal, err = client.NewLazyClient(options); err != nil {
		return nil, fmt.Errorf("connect to Temporal at %s: %w", options.HostPort, err)
	}
	return c, nil
}

// infoAsDebug is the SDK's logger. It logs the SDK's routine messages at debug level.
type infoAsDebug struct{ *slog.Logger }

func (l infoAsDebug) Info(message string, keyvals ...any) { l.Debug(message, keyvals...) }

func (l infoAsDebug) With(keyvals ...any) sdklog.Logger {
	return infoAsDebug{l.Logger.With(keyvals...)}
}
