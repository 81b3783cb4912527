// Package temporalserver embeds a real Temporal server and its web UI, on loopback and
// SQLite or PostgreSQL. It is the only package that imports them, and `headroom` does not link it.
package temporalserver

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/metrics"
	sqliteplugin "go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/schema/sqlite"
	"go.temporal.io/server/temporal"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
)

const (
	loopback    = "127.0.0.1"
	clusterName = "active"
	// Each store has a file of its own. A file has one connection, and to list a fleet would hold up every workflow.
	defaultStore    = "temporal"
	visibilityStore = "visibility"
	// Namespace is the one namespace that a server on SQLite starts with.
	Namespace = "default"
)

// Options describe a server.
type Options struct {
	Dir  string // for the databases and temporal.log
	Port int    // must be free: the server ends the process if it is not
	// HistoryLimit, if set, is the number of events at which a workflow is told to continue as new.
	HistoryLimit int
	Settings     Settings
	// Postgres, if set, is the host:port of a PostgreSQL that takes the place of SQLite.
	// As in production, the server then starts without a namespace.
	Postgres string
}

// Server is a running server.
type Server struct {
	Address string
	server  temporal.Server
}

// Start starts a server, with the workflows that an earlier one left in the directory.
func Start(o Options) (*Server, error) {
	return start(o, func(*config.Config) []temporal.ServerOption {
		return []temporal.ServerOption{temporal.ForServices(temporal.DefaultServices)}
	})
}

// start calls configure, which may change the config, for the options that choose the services.
func start(o Options, configure func(*config.Config) []temporal.ServerOption) (*Server, error) {
	ports, err := process.FreePorts(3)
	if err != nil {
		return nil, err
	}
	services, hosts := map[string]config.Service{}, map[primitives.ServiceName]static.Hosts{}
	for name, port := range map[primitives.ServiceName]int{
		primitives.FrontendService: o.Port,
		primitives.HistoryService:  ports[0],
		primitives.MatchingService: ports[1],
		primitives.WorkerService:   ports[2],
	} {
		services[string(name)] = config.Service{RPC: config.RPC{GRPCPort: port, BindOnIP: loopback}}
		// Static membership needs no gossip ports, and no wait for a crashed server's members to expire.
		hosts[name] = static.SingleLocalHost(address(port))
	}
	stores := map[string]config.DataStore{}
	for _, name := range []string{defaultStore, visibilityStore} {
		database, err := o.openStore(name)
		if err != nil {
			return nil, err
		}
		stores[name] = config.DataStore{SQL: database}
	}

	s := &Server{Address: address(o.Port)}
	c := serverConfig(s.Address, stores, services)
	logFile := filepath.Join(o.Dir, "temporal.log")
	s.server, err = temporal.NewServer(append(configure(c),
		temporal.WithConfig(c),
		temporal.WithStaticHosts(hosts),
		temporal.WithLogger(log.NewZapLogger(log.BuildZapLogger(log.Config{Level: "warn", OutputFile: logFile}))),
		temporal.WithDynamicConfigClient(settings(o)),
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
	)...)
	if err == nil {
		err = s.server.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start Temporal: %w; see %s", err, logFile)
	}
	return s, nil
}

// Stop stops the server.
func (s *Server) Stop() error { return s.server.Stop() }

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

func (o Options) openStore(name string) (*config.SQL, error) {
	if o.Postgres != "" {
		return openPostgres(o.Postgres, name)
	}
	return openDatabase(filepath.Join(o.Dir, name+".db"))
}

func sqlConfig(path string) *config.SQL {
	return &config.SQL{PluginName: sqliteplugin.PluginName, DatabaseName: path, ConnectAttributes: map[string]string{"mode": "rwc"}}
}

// openDatabase makes the file whole or not at all, since only a new one gets the schema.
func openDatabase(path string) (*config.SQL, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := createDatabase(path); err != nil {
			return nil, fmt.Errorf("create %s: %w", path, err)
		}
	}
	database := sqlConfig(path)
	database.ConnectAttributes["journal_mode"], database.ConnectAttributes["synchronous"] = "wal", "normal"
	database.ConnectAttributes["cache_size"] = "-131072" // up to 128 MiB
	return database, nil
}

func createDatabase(path string) error {
	scratch, err := os.MkdirTemp(filepath.Dir(path), "temporal-new-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	database := sqlConfig(filepath.Join(scratch, "temporal.db"))
	if err := sqlite.SetupSchema(database); err != nil {
		return err
	}
	namespace, err := sqlite.NewNamespaceConfig(clusterName, Namespace, false, nil)
	if err != nil {
		return err
	}
	if err := sqlite.CreateNamespaces(database, namespace); err != nil {
		return err
	}
	return os.Rename(database.DatabaseName, path)
}

func serverConfig(frontend string, stores map[string]config.DataStore, services map[string]config.Service) *config.Config {
	c := &config.Config{
		Services:     services,
		PublicClient: config.PublicClient{HostPort: frontend},
		Persistence: config.Persistence{
			DefaultStore: defaultStore, VisibilityStore: visibilityStore, NumHistoryShards: 1, DataStores: stores,
		},
		ClusterMetadata: &cluster.Config{
			FailoverVersionIncrement: 10, MasterClusterName: clusterName, CurrentClusterName: clusterName,
			ClusterInformation: map[string]cluster.ClusterInformation{
				clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: frontend},
			},
		},
		DCRedirectionPolicy: config.DCRedirectionPolicy{Policy: "noop"},
	}
	c.Global.Membership.BroadcastAddress = loopback
	return c
}
