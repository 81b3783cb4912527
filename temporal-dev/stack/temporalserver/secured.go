package temporalserver

import (
	"go.temporal.io/server/common/authorization"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/temporal"

	headroom "github.com/headroom-scheduler/headroom/internal/config"
)

// Security says whom a server lets in. It always speaks TLS.
type Security struct {
	TLS headroom.TLS
	// Mutual requires a certificate of each client.
	Mutual bool
	// WriterKey, if set, turns Temporal's own authorizer on. The key then has the
	// role of a writer in the namespace, ReaderKey that of a reader, and nobody else any.
	WriterKey, ReaderKey string
}

// StartSecured starts a server without the system's own workers, which would need credentials.
func StartSecured(o Options, security Security) (*Server, error) {
	return start(o, func(c *config.Config) []temporal.ServerOption {
		services := []string{string(primitives.FrontendService), string(primitives.HistoryService), string(primitives.MatchingService)}
		return append(security.apply(c), temporal.ForServices(services))
	})
}

func (s Security) apply(c *config.Config) []temporal.ServerOption {
	c.Global.TLS.Frontend = config.GroupTLS{
		Server: config.ServerTLS{CertFile: s.TLS.CertFile, KeyFile: s.TLS.KeyFile, RequireClientAuth: s.Mutual, ClientCAFiles: []string{s.TLS.CAFile}},
		Client: config.ClientTLS{RootCAFiles: []string{s.TLS.CAFile}},
	}
	c.Global.TLS.SystemWorker = config.WorkerTLS{CertFile: s.TLS.CertFile, KeyFile: s.TLS.KeyFile, Client: c.Global.TLS.Frontend.Client}
	if s.WriterKey == "" {
		return nil
	}
	return []temporal.ServerOption{
		temporal.WithAuthorizer(authorization.NewDefaultAuthorizer()),
		temporal.WithClaimMapper(func(*config.Config) authorization.ClaimMapper { return s }),
	}
}

// GetClaims stands in for an identity provider.
func (s Security) GetClaims(info *authorization.AuthInfo) (*authorization.Claims, error) {
	roles := map[string]authorization.Role{"Bearer " + s.WriterKey: authorization.RoleWriter, "Bearer " + s.ReaderKey: authorization.RoleReader}
	return &authorization.Claims{Namespaces: map[string]authorization.Role{Namespace: roles[info.AuthToken]}}, nil
}
