package temporalserver

import (
	"go.temporal.io/server/common/authorization"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/temporal"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/pki"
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

// StartSecured starts a server without the system's own workers, which would need credentials.
func StartSecured(o Options, security Security) (*Server, error) {
	return start(o, func(c *config.Config) ([]temporal.ServerOption, error) {
		options, err := security.apply(c)
		services := []string{string(primitives.FrontendService), string(primitives.HistoryService), string(primitives.MatchingService)}
		return append(options, temporal.ForServices(services)), err
	})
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
