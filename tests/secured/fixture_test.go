package secured

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/rig/kdc"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

var (
	physical = wire.Size{Memory: 3072, VCores: 4}
	// baseline holds a master and one container, so a second runs only once the node has grown.
	baseline = wire.Size{Memory: 512, VCores: 32}
	request  = wire.Size{Memory: 256, VCores: 1}
)

const quickPolicy = `policy:
  mode: active
  min_interval: 2s
  warmup: 2s
  fill_threshold: 50%
  memory: {overcommit_threshold: 45%, dropoff_threshold: 52%, min_change: 1MiB}
  eviction: {threshold: 60%, extreme_threshold: 80%, critical_threshold: 90%, protect: {tags: [critical]}}
  disk: {threshold: off}
  taints: {stall_threshold: off, hold: 3s}
`

// principal is Headroom's, and ticketLife how long its tickets last.
const (
	principal  = "headroom"
	ticketLife = 6 * time.Second
)

// fixture is a stack whose YARN has Kerberos, HTTPS and ACLs. Its agent and worker are not started.
type fixture struct {
	*stack.Stack
	credentials
	kdc    *kdc.KDC
	keytab string
}

func newFixture(t *testing.T, highAvailability bool, properties map[string]string) fixture {
	t.Helper()
	prereq.YARN(t)
	prereq.Programs(t, "openssl")
	if err := kdc.Check(); err != nil {
		prereq.Missing(t, "MIT Kerberos ("+err.Error()+")")
	}
	s := fixture{credentials: newCredentials(t), keytab: filepath.Join(t.TempDir(), "headroom.keytab")}
	s.kdc = stack.Must(kdc.Create(t.Context(), t.TempDir(), "EXAMPLE.TEST"))(t)
	t.Cleanup(s.kdc.Kill)
	stack.Check(t, s.kdc.Add(t.Context(), principal, s.keytab, ticketLife))

	properties["yarn.admin.acl"] = hadoop.Admin + "," + principal
	properties["yarn.nodemanager.pmem-check-enabled"] = "false" // One container can then press the whole node.
	s.Stack = stack.Start(t, stack.Options{
		YARN: hadoop.Options{
			NodeSize: baseline, MaxAllocation: wire.Size{Memory: baseline.Memory, VCores: 1}, Properties: properties,
			ACLs: true, Security: s.yarnSecurity(t), HighAvailability: highAvailability,
		},
		Physical: physical, Agent: "window: 3s", Worker: "sweep_interval: 1s, probe_timeout: 5s", Config: s.yarnSection("") + "\n" + quickPolicy,
	})
	return s
}

// yarnSecurity makes the cluster's certificate, and the principals of its daemons and its users.
func (s fixture) yarnSecurity(t *testing.T) *hadoop.Security {
	t.Helper()
	dir := t.TempDir()
	servers, users := filepath.Join(dir, "http.keytab"), filepath.Join(dir, "users.keytab")
	for name, keytab := range map[string]string{"HTTP/127.0.0.1": servers, "HTTP/localhost": servers, hadoop.Admin: users, hadoop.DefaultUser: users} {
		stack.Check(t, s.kdc.Add(t.Context(), name, keytab, 24*time.Hour))
	}
	return &hadoop.Security{TLS: s.server(t, "localhost"), KerberosConfig: s.kdc.Config, ServerKeytab: servers, UserKeytab: users}
}

func (s fixture) yarnSection(further string) string {
	return fmt.Sprintf("yarn: {ca_file: %q, kerberos: {keytab: %q, config: %q, nodemanagers: [localhost]}, %s}", s.ca.File, s.keytab, s.kdc.Config, further)
}

// replace replaces sections of the config, each of one line.
func (s fixture) replace(sections ...string) config.Config {
	s.TB.Helper()
	lines := strings.Split(string(stack.Must(os.ReadFile(s.ConfigFile()))(s.TB)), "\n")
	for _, section := range sections {
		name, _, _ := strings.Cut(section, ":")
		lines[slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, name+":") })] = section
	}
	stack.Check(s.TB, os.WriteFile(s.ConfigFile(), []byte(strings.Join(lines, "\n")), 0o644))
	return stack.Must(config.Load(s.ConfigFile()))(s.TB)
}

func (s fixture) startDaemons() {
	s.TB.Helper()
	s.Worker.Start()
	s.Agent.Start()
	s.Eventually("the agent is ready", s.Agent.Ready)
}

func (s fixture) atBaseline() bool { return s.InYARN().Capacity == baseline }
func (s fixture) grown() bool      { return s.InYARN().Capacity.Memory > baseline.Memory }

// killAgent crashes the agent, and spares the test the wait for its liveness key to expire.
func (s fixture) killAgent(t *testing.T) {
	t.Helper()
	s.Agent.Kill()
	stack.Check(t, openCache(t, s.replace()).Withdraw(t.Context(), stack.Node))
}

func (s fixture) audited(actor audit.Actor, action eventwire.Action, result eventwire.Result) []audit.Record {
	s.TB.Helper()
	if _, err := os.Stat(audit.Path(s.StateDir(), actor)); err != nil {
		return nil
	}
	return slices.DeleteFunc(s.Audit(actor), func(r audit.Record) bool { return r.Action != action || r.Result != result })
}

func (s fixture) awaitRestoreBy(actor audit.Actor) {
	s.TB.Helper()
	s.Eventually("the "+string(actor)+" has restored the node", func() bool {
		return len(s.audited(actor, eventwire.ActionRestore, eventwire.Done)) > 0 && s.atBaseline()
	})
}
