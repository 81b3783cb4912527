package hadoop

import (
	"context"
	"crypto/rand"
	"path/filepath"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
)

// Security puts the daemons' web servers behind HTTPS and SPNEGO. Their RPC stays on simple
// authentication. Such a cluster has one NodeManager.
type Security struct {
	// TLS has a certificate for 127.0.0.1 and for localhost, which is YARN's name for the first node.
	TLS config.TLS
	// KerberosConfig is a krb5.conf.
	KerberosConfig string
	// ServerKeytab has the keys of HTTP/127.0.0.1 and HTTP/localhost.
	ServerKeytab string
	// UserKeytab has the keys of Admin and of each job's user.
	UserKeytab string
}

const serverKeys = "server.p12"

// writeKeystore puts the certificate and its key into a file that Java can read.
func (c *Cluster) writeKeystore(ctx context.Context) error {
	pair, w := c.options.Security.TLS, c.workspace
	c.keystorePassword = rand.Text()
	return run(ctx, process.Spec{
		Name: "openssl", Path: "openssl", Env: []string{"PASSWORD=" + c.keystorePassword}, LogFile: w.path("openssl.log"),
		Args: []string{"pkcs12", "-export", "-in", pair.CertFile, "-inkey", pair.KeyFile, "-out", w.path(serverKeys), "-passout", "env:PASSWORD"},
	}, nil)
}

func (s Security) properties() map[string]string {
	return map[string]string{
		"yarn.http.policy":                                    "HTTPS_ONLY",
		"hadoop.http.filter.initializers":                     "org.apache.hadoop.security.AuthenticationFilterInitializer",
		"hadoop.http.authentication.type":                     "kerberos",
		"hadoop.http.authentication.kerberos.principal":       "*",
		"hadoop.http.authentication.kerberos.keytab":          s.ServerKeytab,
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
		settings.CAFile = s.TLS.CAFile
		settings.Kerberos = config.Kerberos{Keytab: s.UserKeytab, Principal: user, Config: s.KerberosConfig}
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
