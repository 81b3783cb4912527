package temporalserver

import (
	"fmt"
	"path/filepath"

	"go.temporal.io/server/common/authorization"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/temporal"

	"github.com/headroom-scheduler/headroom/internal/devstack/pki"
	"github.com/headroom-scheduler/headroom/internal/devstack/process"
)

// Security says whom a server lets in. It always speaks TLS.
type Security struct {
	CA *pki.Authority
	// Mutual requires a certificate of each client.
	Mutual bool
	// WriterKey, if set, turns Temporal's own authorizer on. The key then has the
	// role of a writer in the namespace, ReaderKey that of a reader, and nobody else any.
	WriterKey, ReaderKey string
}

// StartSecured starts a server on SQLite, without the system's own workers, which would need credentials.
func StartSecured(o Options, security Security) (*Server, error) {
	ports, err := process.FreePorts(3)
	if err != nil {
		return nil, err
	}
	services, hosts := map[string]config.Service{}, map[primitives.ServiceName]static.Hosts{}
	for name, port := range map[primitives.ServiceName]int{
		primitives.FrontendService: o.Port, primitives.HistoryService: ports[0],
		primitives.MatchingService: ports[1], primitives.WorkerService: ports[2],
	} {
		services[string(name)] = config.Service{RPC: config.RPC{GRPCPort: port, BindOnIP: loopback}}
		hosts[name] = static.SingleLocalHost(address(port))
	}
	stores := map[string]config.DataStore{}
	for _, name := range []string{defaultStore, visibilityStore} {
		database, err := openDatabase(filepath.Join(o.Dir, name+".db"))
		if err != nil {
			return nil, err
		}
		stores[name] = config.DataStore{SQL: database}
	}

	s := &Server{Address: address(o.Port)}
	c := serverConfig(s.Address, stores, services)
	options, err := security.apply(c)
	if err != nil {
		return nil, err
	}
	names := []string{string(primitives.FrontendService), string(primitives.HistoryService), string(primitives.MatchingService)}
	logFile := filepath.Join(o.Dir, "temporal.log")
	s.server, err = temporal.NewServer(append(options,
		temporal.WithConfig(c), temporal.ForServices(names), temporal.WithStaticHosts(hosts),
		temporal.WithLogger(log.NewZapLogger(log.BuildZapLogger(log.Config{Level: "warn", OutputFile: logFile}))),
		temporal.WithDynamicConfigClient(settings(o)), temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
	)...)
	if err == nil {
		err = s.server.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start Temporal: %w; see %s", err, logFile)
	}
	return s, nil
}

func (s Security) apply(c *config.Config) ([]temporal.ServerOption, error) {
	pair, err := s.CA.Issue("temporal")
	if err != nil {
		return nil, err
	}
	c.Global.TLS.Frontend = config.GroupTLS{
		Server: config.ServerTLS{CertFile: pair.CertFile, KeyFile: pair.KeyFile, RequireClientAuth: s.Mutual, ClientCAFiles: []string{s.CA.File}},
		Client: config.ClientTLS{RootCAFiles: []string{s.CA.File}},
	}
	c.Global.TLS.SystemWorker = config.WorkerTLS{CertFile: pair.CertFile, KeyFile: pair.KeyFile, Client: c.Global.TLS.Frontend.Client}
	if s.WriterKey == "" {
		return nil, nil
	}
	return []temporal.ServerOption{
		temporal.WithAuthorizer(authorization.NewDefaultAuthorizer()),
		temporal.WithClaimMapper(func(*config.Config) authorization.ClaimMapper { return s }),
	}, nil
}

// GetClaims stands in for an identity provider.
func (s Security) GetClaims(info *authorization.AuthInfo) (*authorization.Claims, error) {
	roles := map[string]authorization.Role{"Bearer " + s.WriterKey: authorization.RoleWriter, "Bearer " + s.ReaderKey: authorization.RoleReader}
	return &authorization.Claims{Namespaces: map[string]authorization.Role{Namespace: roles[info.AuthToken]}}, nil
}
