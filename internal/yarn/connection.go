package yarn

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/headroom-scheduler/headroom/internal/yarn/kerberos"
)

// newHTTPClient returns a client that uses no proxy, as Hadoop's own clients use none,
// and follows no redirect: requests go only to configured addresses.
func newHTTPClient(trust *tls.Config) *http.Client {
	return &http.Client{
		Timeout:       10 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DialContext:         (&net.Dialer{Timeout: 3 * time.Second}).DialContext,
			TLSClientConfig:     trust,
			TLSHandshakeTimeout: 10 * time.Second, // It outlives the request that began it.
			IdleConnTimeout:     30 * time.Second, // Hadoop hangs up after 60 s.
			// Compressing costs both ends more than the bytes do, mostly on loopback.
			DisableCompression: true,
		},
	}
}

// daemon is the web server of one ResourceManager or NodeManager.
type daemon struct {
	base   *url.URL
	access *Access
	// session is nil where the daemon gets no credentials, and withheld then says how to change that.
	session  *kerberos.Session
	withheld string
}

// daemon returns one that gets credentials, unless there is a reason to withhold them.
func (a *Access) daemon(baseURL, withheld string) (daemon, error) {
	base, err := url.Parse(baseURL)
	if err != nil || base.Hostname() == "" || (base.Scheme != "http" && base.Scheme != "https") {
		return daemon{}, fmt.Errorf("%q is not a base URL; write it as http://host:port", baseURL)
	}
	d := daemon{base: base, access: a, withheld: withheld}
	if withheld == "" {
		d.session = kerberos.NewSession(a.settings.Kerberos, base.Hostname())
	}
	return d, nil
}

// send logs in where that is asked for.
func (d daemon) send(req *http.Request) (resp *http.Response, err error) {
	if d.session != nil {
		resp, err = d.session.Do(d.access.http, req)
	} else if resp, err = d.access.http.Do(req); err == nil && kerberos.Challenges(resp) {
		_ = resp.Body.Close() // Not even read.
		return nil, fmt.Errorf("%s is %w: it asks for Kerberos; %s", d.base.Redacted(), ErrNotAllowed, d.withheld)
	}
	switch {
	case errors.Is(err, kerberos.ErrNoTickets):
		err = fmt.Errorf("%w: %w", ErrNotAllowed, err)
	case errors.As(err, new(x509.UnknownAuthorityError)):
		err = fmt.Errorf("%w; set yarn.ca_file to the authority that signed it", err)
	case errors.As(err, new(x509.HostnameError)):
		err = fmt.Errorf("%w; address the daemon by a name in its certificate", err)
	}
	return resp, err
}
