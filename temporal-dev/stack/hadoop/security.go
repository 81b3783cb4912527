package hadoop

import (
	"context"
	"crypto/rand"
	"errors"
	"path/filepath"
	"time"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/kdc"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/pki"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
)

// Security puts the daemons' web servers behind HTTPS and SPNEGO. Their RPC stays on simple
// authentication. Such a cluster has one NodeManager, and only the users Admin and "batch".
type Security struct {
	KDC *kdc.KDC
	CA  *pki.Authority
}

const (
	userKeytab    = "users.keytab"
	serverKeytab  = "http.keytab"
	serverKeys    = "server.p12"
	defaultUser   = "batch"
	harnessTicket = 24 * time.Hour
)

// secure makes the cluster's principals and its certificate.
func (c *Cluster) secure(ctx context.Context) error {
	s, w := c.options.Security, c.workspace
	pair, err := s.CA.Issue("localhost") // as YARN names its first node
	err = errors.Join(err,
		s.KDC.Add(ctx, "HTTP/127.0.0.1", w.path(serverKeytab), harnessTicket),
		s.KDC.Add(ctx, "HTTP/localhost", w.path(serverKeytab), harnessTicket),
		s.KDC.Add(ctx, Admin, w.path(userKeytab), harnessTicket),
		s.KDC.Add(ctx, defaultUser, w.path(userKeytab), harnessTicket),
	)
	if err != nil {
		return err
	}
	c.keystorePassword = rand.Text()
	return run(ctx, process.Spec{
		Name: "openssl", Path: "openssl", Env: []string{"PASSWORD=" + c.keystorePassword}, LogFile: w.path("openssl.log"),
		Args: []string{"pkcs12", "-export", "-in", pair.CertFile, "-inkey", pair.KeyFile, "-out", w.path(serverKeys), "-passout", "env:PASSWORD"},
	}, nil)
}

func securityProperties(w *workspace) map[string]string {
	return map[string]string{
		"yarn.http.policy":                                    "HTTPS_ONLY",
		"hadoop.http.filter.initializers":                     "org.apache.hadoop.security.AuthenticationFilterInitializer",
		"hadoop.http.authentication.type":                     "kerberos",
		"hadoop.http.authentication.kerberos.principal":       "*",
		"hadoop.http.authentication.kerberos.keytab":          w.path(serverKeytab),
		"hadoop.http.authentication.simple.anonymous.allowed": "false",
	}
}

func (c *Cluster) writeServerTLS(confDir string) error {
	return writeFile(filepath.Join(confDir, "ssl-server.xml"), siteXML(map[string]string{
		"ssl.server.keystore.type":        "pkcs12",
		"ssl.server.keystore.location":    c.workspace.path(serverKeys),
		"ssl.server.keystore.password":    c.keystorePassword,
		"ssl.server.keystore.keypassword": c.keystorePassword,
	}))
}

// As returns the settings with which a client calls the daemons as a user.
func (c *Cluster) As(user string) config.YARN {
	settings := config.YARN{User: user, ResourceManagers: c.resourceManagerURLs()}
	if s := c.options.Security; s != nil {
		settings.CAFile = s.CA.File
		settings.Kerberos = config.Kerberos{Keytab: c.workspace.path(userKeytab), Principal: user, Config: s.KDC.Config}
	}
	return settings
}

// web returns the scheme of the daemons' web servers, and the end of their addresses' keys.
func (o Options) web() (scheme, key string) {
	if o.Security != nil {
		return "https://", "webapp.https.address"
	}
	return "http://", "webapp.address"
}
