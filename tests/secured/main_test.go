// Package secured tests the product behind Kerberos, TLS and ACLs, and through failovers, on the real servers.
package secured

import (
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace/noop"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/control"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/temporalserver"
	"github.com/headroom-scheduler/headroom/tests/rig/pki"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

func TestMain(m *testing.M) {
	stack.Isolate()
	// No test is to find the tickets of whoever runs it.
	_ = os.Setenv("KRB5CCNAME", os.DevNull)
	os.Exit(m.Run())
}

// credentials are what an operator has been issued for Temporal and Redis.
type credentials struct {
	ca               *pki.Authority
	client           pki.Pair
	apiKey, password secret
}

// secret is a random one, and a file that holds it.
type secret struct{ value, file string }

func newSecret(t *testing.T) secret {
	t.Helper()
	s := secret{rand.Text(), filepath.Join(t.TempDir(), "secret")}
	s.write(t, s.value)
	return s
}

func (s secret) write(t *testing.T, value string) {
	t.Helper()
	stack.Check(t, os.WriteFile(s.file, []byte(value+"\n"), 0o600))
}

func newCredentials(t *testing.T) credentials {
	t.Helper()
	ca := stack.Must(pki.New(t.TempDir()))(t)
	return credentials{ca, stack.Must(ca.Issue("headroom"))(t), newSecret(t), newSecret(t)}
}

// server issues a server's certificate.
func (c credentials) server(t *testing.T, name string) config.TLS {
	t.Helper()
	pair := stack.Must(c.ca.Issue(name))(t)
	return config.TLS{CAFile: c.ca.File, CertFile: pair.CertFile, KeyFile: pair.KeyFile}
}

// tls is keys of the config.
func (c credentials) tls() string {
	return fmt.Sprintf("ca_file: %q, cert_file: %q, key_file: %q", c.ca.File, c.client.CertFile, c.client.KeyFile)
}

func parse(t *testing.T, format string, args ...any) config.Config {
	t.Helper()
	return stack.Must(config.Parse("headroom.yaml", fmt.Appendf(nil, format, args...)))(t)
}

// startTemporal returns the server's address.
func startTemporal(t *testing.T, security temporalserver.Security) string {
	t.Helper()
	server := stack.Must(temporalserver.StartSecured(temporalserver.Options{
		Dir: t.TempDir(), Port: stack.Must(process.FreePort())(t), Settings: stack.Must(temporalserver.LoadSettings(""))(t),
	}, security))(t)
	t.Cleanup(func() { stack.Check(t, server.Stop()) })
	return server.Address
}

func dial(t *testing.T, cfg config.Config) *control.Client {
	t.Helper()
	c := stack.Must(control.Dial(cfg, slog.New(slog.DiscardHandler), noop.NewTracerProvider().Tracer("")))(t)
	t.Cleanup(c.Close)
	return c
}

// eventually waits until something works.
func eventually(t *testing.T, try func() error) {
	t.Helper()
	for start := time.Now(); ; time.Sleep(200 * time.Millisecond) {
		if err := try(); err == nil || time.Since(start) > stack.Timeout {
			stack.Check(t, err)
			return
		}
	}
}

// wantError checks that an error gives a remedy, and none of the secrets.
func wantError(t *testing.T, err error, remedy string, secrets ...string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), remedy) {
		t.Fatalf("got the error %v, want one that says %q", err, remedy)
	}
	for _, secret := range secrets {
		if strings.Contains(err.Error(), secret) {
			t.Errorf("the error quotes a secret: %v", err)
		}
	}
}
