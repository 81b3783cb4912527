//go:build matrix

package secured

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

func connect(t *testing.T, settings config.YARN) *yarn.ResourceManager {
	t.Helper()
	return stack.Must(stack.Must(yarn.Open(settings))(t).ResourceManager())(t)
}

// TestKerberos has cookies of three seconds, so that everything rests on tickets that soon end.
func TestKerberos(t *testing.T) {
	s := newFixture(t, false, map[string]string{"hadoop.http.authentication.token.validity": "3"})
	batch := s.submit(2)
	s.startDaemons()
	batch = s.launched(batch)

	s.Step(t, "tickets are replaced, and no call fails meanwhile", func(t *testing.T) {
		before := s.kdc.Granted(principal)
		s.Throughout(5*ticketLife, "the agent is ready", s.Agent.Ready)
		if granted := s.kdc.Granted(principal) - before; granted < 3 {
			t.Errorf("only %d tickets were granted", granted)
		}
	})

	s.Step(t, "the KDC is down for longer than a ticket lasts", func(t *testing.T) {
		s.kdc.Kill()
		s.Eventually("the agent says why it is not ready", func() bool {
			status, body := s.Agent.Get("/readyz")
			return status != http.StatusOK && strings.Contains(body, "check that the KDC is up")
		})
		size := s.InYARN().Capacity
		s.Throughout(2*ticketLife, "the agent lives, and leaves the node alone", func() bool { return s.Agent.Healthy() && s.InYARN().Capacity == size })

		// It comes back with new keys for Headroom.
		fresh := filepath.Join(t.TempDir(), "fresh.keytab")
		stack.Check(t, s.kdc.Rekey(t.Context(), principal, fresh))
		stack.Check(t, os.Rename(fresh, s.keytab))
		stack.Check(t, s.kdc.Start(t.Context()))
		s.Eventually("the agent is ready", s.Agent.Ready)
		s.Headroom("node", "restore", s.Host)
		s.Headroom("node", "resume", s.Host)
		s.Eventually("the node has grown again", s.grown)
		s.expectVictims([]job{batch})
	})

	s.Step(t, "a worker shows no ticket to an address that only a workflow names", func(t *testing.T) {
		stack.Check(t, s.Worker.Stop())
		s.Worker.Env = []string{"HADOOP_CONF_DIR="}
		s.killAgent(t)
		before := s.kdc.Granted(principal)
		s.Worker.Start()
		s.Eventually("the restore is refused, with its remedy", func() bool {
			return slices.ContainsFunc(s.audited(audit.Worker, eventwire.ActionRestore, eventwire.Refused), func(r audit.Record) bool {
				return strings.Contains(r.Error, "set HADOOP_CONF_DIR or yarn.resourcemanagers")
			})
		})
		if s.kdc.Granted(principal) != before || !s.grown() {
			t.Errorf("it has logged in; YARN has %+v", s.InYARN())
		}
		stack.Check(t, s.Worker.Stop())
	})

	s.Step(t, "an operator restores every node with the tickets from kinit, and no control plane", func(t *testing.T) {
		s.Temporal.Kill()
		s.replace("yarn: {ca_file: " + s.ca.File + ", kerberos: {nodemanagers: [local*]}}")
		admin := s.YARN.As("admin").Kerberos
		env := append(s.Env(), "KRB5_CONFIG="+s.kdc.Config, "KRB5CCNAME="+stack.Must(s.kdc.Kinit(t.Context(), admin.Principal, admin.Keytab))(t))
		o := stack.Run(t, env, "", stack.Binary(t, "headroom"), "node", "restore", "--all", "--direct")
		if !s.atBaseline() {
			t.Errorf("%+v; YARN has %+v", o, s.InYARN())
		}
	})

	s.Step(t, "a job's owner reads its fate and its master's log, as spark submit does", func(t *testing.T) {
		settings := s.YARN.As("batch")
		t.Setenv("KRB5CCNAME", stack.Must(s.kdc.Kinit(t.Context(), "batch", settings.Kerberos.Keytab))(t))
		settings.Kerberos = config.Kerberos{Config: s.kdc.Config, NodeManagers: []string{"localhost"}}
		rm := connect(t, settings)
		stack.Must(rm.MasterLog(t.Context(), stack.Must(rm.Status(t.Context(), batch.ID))(t), "prelaunch.out"))(t)
	})

	s.Step(t, "the ACLs go by the principal, and not by yarn.user", func(t *testing.T) {
		settings := s.YARN.As("admin")
		settings.Kerberos.Keytab, settings.Kerberos.Principal = filepath.Join(t.TempDir(), "guest.keytab"), ""
		stack.Check(t, s.kdc.Add(t.Context(), "guest", settings.Kerberos.Keytab, time.Hour))
		guest := connect(t, settings)
		wantError(t, guest.KillApplication(t.Context(), batch.ID, "a test"), "yarn.admin.acl")
		_, err := guest.Application(t.Context(), batch.ID)
		wantError(t, err, "yarn.admin.acl")
		// docs/how-to/secure.md warns of this.
		stack.Must(guest.Resize(t.Context(), s.NodeManager.ID(), baseline.Plus(request)))(t)

		settings.Kerberos.Keytab = s.keytab
		stack.Check(t, connect(t, settings).KillApplication(t.Context(), batch.ID, "a test"))
	})
}
