package secured

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/temporalserver"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// TestEverythingSecured has YARN behind Kerberos, HTTPS and ACLs, Temporal behind
// mutual TLS and an API key, and Redis behind mutual TLS and the documented ACL rule.
func TestEverythingSecured(t *testing.T) {
	s := newFixture(t, false, map[string]string{})
	s.Temporal.Kill()
	s.Redis.Kill()
	redis := startRedis(t, s.credentials, false)
	temporal := startTemporal(t, temporalserver.Security{TLS: s.server(t, "temporal"), Mutual: true, WriterKey: s.apiKey.value})
	s.Control = dial(t, s.replace(redis.section(s.credentials), fmt.Sprintf("temporal: {address: %q, api_key_file: %q, %s}", temporal, s.apiKey.file, s.tls())))
	traces := newCollector(t)
	s.Agent.Env, s.Worker.Env = traces.env(), traces.env()
	batch := s.submit(2)
	began := time.Now()
	s.startDaemons()
	loggedIn := time.Now()

	s.Step(t, "the node grows", func(*testing.T) {
		s.Eventually("YARN has handed out more than the baseline", func() bool { return s.InYARN().Allocated.Memory > baseline.Memory })
		batch = s.launched(batch)
	})

	s.Step(t, "tickets are renewed, and not for each call", func(t *testing.T) {
		time.Sleep(time.Until(loggedIn.Add(ticketLife + 2*time.Second)))
		// The agent calls both daemons, and the worker the ResourceManager.
		most := 3 * (2 + int(time.Since(began)/(ticketLife/2)))
		if granted := s.kdc.Granted(principal); granted < 3 || granted > most || !s.Agent.Ready() {
			t.Errorf("the KDC has granted %d tickets", granted)
		}
	})

	s.Step(t, "YARN preempts another user's container", func(t *testing.T) {
		victim := batch.containers[1]
		s.press(batch, victim)
		s.expectVictims([]job{batch}, victim)
		if exits := stack.Must(batch.Exits())(t); !slices.Contains(exits, hadoop.Exit{Container: victim, Status: hadoop.ExitPreempted}) {
			t.Errorf("the exits are %v", exits)
		}
		s.Eventually("the node has grown again", s.grown)
	})

	s.Step(t, "an operator restores the node directly", func(t *testing.T) {
		s.Headroom("node", "restore", s.Host, "--direct")
		if !s.atBaseline() {
			t.Errorf("YARN has %+v", s.InYARN())
		}
		s.Eventually("the workflow has seen the size", func() bool { return stack.Must(s.Control.Status(t.Context(), stack.Node))(t).Intended == baseline })
		s.Headroom("node", "resume", s.Host)
		s.Eventually("the node has grown again", s.grown)
	})

	s.Step(t, "no secret shows while they run", func(t *testing.T) { s.expectNoSecrets(t, s.showing(t)) })

	s.Step(t, "a worker restores the node of a dead agent", func(t *testing.T) {
		s.killAgent(t)
		s.awaitRestoreBy(audit.Worker)
	})

	s.Step(t, "no secret is left behind", func(t *testing.T) {
		stack.Check(t, s.Worker.Stop())
		s.expectNoSecrets(t, s.leftBehind(t, traces))
		redis.expectNothingRefused(t)
	})
}
