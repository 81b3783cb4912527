package secured

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/control"
	"github.com/headroom-scheduler/headroom/internal/control/rpc"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/temporalserver"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// write does something that takes a writer's role, and no worker.
func write(t *testing.T, c *control.Client) error {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	if err := c.StartFleet(ctx); err != nil {
		return err
	}
	// Once the workflow runs, the call above only reads.
	if err := c.SignalPause(ctx, stack.Node, wire.Note{}); !errors.Is(err, rpc.ErrNotRunning) {
		return err
	}
	return nil
}

func TestTemporalWithMutualTLS(t *testing.T) {
	c, stranger := newCredentials(t), newCredentials(t)
	address := startTemporal(t, temporalserver.Security{TLS: c.server(t, "temporal"), Mutual: true})
	connect := func(keys string) *control.Client {
		return dial(t, parse(t, "temporal: {address: %q, %s}", address, keys))
	}
	named := connect(c.tls() + ", server_name: temporal")
	eventually(t, func() error { return write(t, named) })

	wantError(t, write(t, connect(stranger.tls())), "check temporal.ca_file")
	wantError(t, write(t, connect(c.tls()+", server_name: another")), "not another")
	// The server may hang up before the client has read why.
	wantError(t, write(t, connect("ca_file: "+c.ca.File)), "check ")

	t.Run("a certificate that comes late needs no restart", func(t *testing.T) {
		stack.Check(t, os.Remove(c.client.KeyFile))
		late := connect(c.tls())
		wantError(t, write(t, late), "read temporal.cert_file and key_file")
		stack.Must(c.ca.Issue("headroom"))(t)
		eventually(t, func() error { return write(t, late) })
	})

	t.Run("Temporal's own variables win, one by one", func(t *testing.T) {
		t.Setenv("TEMPORAL_TLS_CLIENT_CERT_PATH", c.client.CertFile)
		t.Setenv("TEMPORAL_TLS_CLIENT_KEY_PATH", c.client.KeyFile)
		stranger.ca = c.ca
		stack.Check(t, write(t, connect(stranger.tls())))
	})
}

func TestTemporalWithAnAPIKey(t *testing.T) {
	c, reader, wrong := newCredentials(t), rand.Text(), rand.Text()
	address := startTemporal(t, temporalserver.Security{TLS: c.server(t, "temporal"), WriterKey: c.apiKey.value, ReaderKey: reader})
	cfg := parse(t, "temporal: {address: %q, ca_file: %q, api_key_file: %q}", address, c.ca.File, c.apiKey.file)
	client := dial(t, cfg)
	eventually(t, func() error { return write(t, client) })

	c.apiKey.write(t, reader)
	stack.Must(client.ListNodes(t.Context()))(t)
	wantError(t, write(t, client), "may write to the namespace", reader)

	c.apiKey.write(t, wrong)
	_, err := client.ListNodes(t.Context())
	wantError(t, err, "set temporal.api_key_file", wrong)
	c.apiKey.write(t, wrong+"\n"+wrong)
	wantError(t, write(t, client), "on one line", wrong)

	t.Setenv("TEMPORAL_API_KEY", c.apiKey.value)
	stack.Check(t, write(t, dial(t, cfg)))
}
