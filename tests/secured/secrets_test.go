package secured

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/jcmturner/gokrb5/v8/keytab"
	"google.golang.org/protobuf/proto"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// collector keeps the bytes of every trace.
type collector struct {
	url      string
	mu       sync.Mutex
	received []byte
}

func newCollector(t *testing.T) *collector {
	c := &collector{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // what has come is kept
		c.mu.Lock()
		defer c.mu.Unlock()
		c.received = append(c.received, body...)
	}))
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

func (c *collector) env() []string {
	return []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + c.url, "OTEL_BSP_SCHEDULE_DELAY=200"}
}

// exhibit is something that others may read. It must hold proof, or else the search has read the wrong thing.
type exhibit struct{ name, text, proof string }

func read(t *testing.T, path string) string { return string(stack.Must(os.ReadFile(path))(t)) }

// showing returns what running daemons and commands show.
func (s fixture) showing(t *testing.T) []exhibit {
	var dashboard string
	s.Eventually("the dashboard has loaded", func() bool {
		_, dashboard = s.Worker.Get("/")
		return strings.Contains(dashboard, s.Host)
	})
	exhibits := []exhibit{
		{"the dashboard", dashboard, s.Host},
		{"config check", s.Headroom("config", "check", s.ConfigFile()), "active mode"},
		{"node show", s.Headroom("node", "show", s.Host, "--json"), "https://"},
		{"snapshot", s.Headroom("snapshot"), "container_"},
	}
	for name, daemon := range map[string]*stack.Daemon{"agent": s.Agent, "worker": s.Worker} {
		_, metrics := daemon.Get("/metrics")
		exhibits = append(exhibits,
			exhibit{"the " + name + "'s metrics", metrics, "headroom_"},
			exhibit{"the " + name + "'s command line", read(t, fmt.Sprintf("/proc/%d/cmdline", daemon.PID())), name},
			exhibit{"the " + name + "'s environment", read(t, fmt.Sprintf("/proc/%d/environ", daemon.PID())), "HEADROOM_CONFIG"})
	}
	return exhibits
}

// leftBehind returns what is kept of a run.
func (s fixture) leftBehind(t *testing.T, traces *collector) []exhibit {
	traces.mu.Lock()
	defer traces.mu.Unlock()
	exhibits := []exhibit{
		{"the traces", string(traces.received), "yarn resize"},
		{"the agent's log", s.Agent.Log(), "found the node"},
		{"the worker's log", s.Worker.Log(), "worker started"},
		{"the checkpoint", read(t, s.StateDir()+"/checkpoint.json"), "https://"},
	}
	for _, actor := range []audit.Actor{audit.Agent, audit.Worker, audit.Operator} {
		exhibits = append(exhibits, exhibit{"the " + string(actor) + "'s audit log", read(t, audit.Path(s.StateDir(), actor)), s.Host})
	}
	for _, workflow := range []string{nodewire.Workflow, fleetwire.Workflow, evictionwire.Workflow, evictionwire.AppWorkflow} {
		var text []byte
		for _, history := range s.HistoriesOfType(workflow) {
			text = append(text, stack.Must(proto.Marshal(history))(t)...)
		}
		exhibits = append(exhibits, exhibit{"the histories of " + workflow, string(text), workflow})
	}
	return exhibits
}

func (s fixture) expectNoSecrets(t *testing.T, exhibits []exhibit) {
	secrets := map[string]string{
		"the API key": s.apiKey.value, "Redis's password": s.password.value,
		"the TLS key": strings.Split(read(t, s.client.KeyFile), "\n")[2], "a cookie": "t=kerberos", "a ticket": "Negotiate Y",
	}
	for i, entry := range stack.Must(keytab.Load(s.keytab))(t).Entries {
		secrets[fmt.Sprint("Kerberos key ", i)] = string(entry.Key.KeyValue)
	}
	for _, e := range exhibits {
		if !strings.Contains(e.text, e.proof) {
			t.Errorf("%s: there is no %q in %.300q", e.name, e.proof, e.text)
		}
		for name, secret := range secrets {
			for _, form := range []string{secret, hex.EncodeToString([]byte(secret)), base64.RawStdEncoding.EncodeToString([]byte(secret))} {
				if strings.Contains(e.text, form) {
					t.Errorf("%s is in %s", name, e.name)
				}
			}
		}
	}
}
