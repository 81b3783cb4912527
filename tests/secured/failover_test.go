//go:build matrix

package secured

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// The text by which each kind of write is recognised.
const (
	resizes     = `"overCommitTimeout":2147483647}`
	preemptions = `"overCommitTimeout":0}`
	signals     = "/signal/"
)

// failedOver waits until the other ResourceManager has the node, and starts the crashed one as its standby.
func (s fixture) failedOver(w *crashProxy) {
	s.TB.Helper()
	s.Eventually("the write has crashed the ResourceManager", func() bool { return w.victim() != nil })
	s.Eventually("the other has the node", func() bool { return s.InYARN().State == yarn.Running })
	stack.Check(s.TB, w.victim().Start(s.TB.Context()))
	if stack.Must(s.YARN.Active(s.TB.Context()))(s.TB) == w.victim() {
		s.TB.Fatal("the one that crashed is active again")
	}
}

// agreed reports whether YARN has the size that the node's workflow intends, which has not taken the failover for an operator's doing.
func (s fixture) agreed() bool {
	status := stack.Must(s.Control.Status(s.TB.Context(), stack.Node))(s.TB)
	return status.Pause == nil && status.Intended == s.InYARN().Capacity && s.Agent.Ready()
}

// heard waits for the heartbeat after which the node's size outlives the ResourceManager.
func heard() { time.Sleep(2 * time.Second) }

// TestFailover crashes the active one of two ResourceManagers, behind Kerberos, just after it has accepted each kind of write.
func TestFailover(t *testing.T) {
	s := newFixture(t, true, map[string]string{})
	w := newCrashProxy(t, s)
	s.replace(s.yarnSection(fmt.Sprintf("resourcemanagers: [%q, %q]", w.urls[0], w.urls[1])))
	var jobs []job
	var victims []string

	s.Step(t, "Hadoop's files name both, and a standby's redirect is not followed", func(t *testing.T) {
		active := stack.Must(s.YARN.Active(t.Context()))(t)
		standby := s.YARN.ResourceManagers[slices.IndexFunc(s.YARN.ResourceManagers, func(rm *hadoop.ResourceManager) bool { return rm != active })]
		settings := s.YARN.As(hadoop.Admin)
		settings.ResourceManagers = []string{standby.URL()}
		_, err := connect(t, settings).Resize(t.Context(), s.NodeManager.ID(), physical)
		wantError(t, err, strings.TrimPrefix(active.URL(), "https://127.0.0.1")+", which must be among the configured")

		settings.ResourceManagers, settings.ConfDir = nil, s.YARN.ConfDir()
		if node := stack.Must(connect(t, settings).Node(t.Context(), s.NodeManager.ID()))(t); node.Capacity != baseline {
			t.Errorf("YARN has %+v", node)
		}
	})

	s.Step(t, "in a growth", func(*testing.T) {
		batch := s.submit(3)
		w.arm(resizes, func() {})
		s.Worker.Start()
		s.Agent.Start()
		s.failedOver(w)
		jobs = append(jobs, s.launched(batch))
		s.Eventually("YARN has what is intended", s.agreed)
		s.expectVictims(jobs)
	})

	s.Step(t, "in a shrink to under what is allocated", func(t *testing.T) {
		w.arm(fmt.Sprintf(`"memory":%d,`, int64(baseline.Memory)), func() {})
		first := stack.Run(t, s.Env(), "", stack.Binary(t, "headroom"), "node", "restore", s.Host)
		if s.failedOver(w); first.Status != 0 {
			s.Headroom("node", "restore", s.Host)
		}
		if !s.atBaseline() {
			t.Errorf("YARN has %+v after %+v", s.InYARN(), first)
		}
		s.Throughout(5*time.Second, "it keeps its containers", func() bool { return s.InYARN().Allocated.Memory > baseline.Memory })
		s.expectVictims(jobs)
		s.Headroom("node", "resume", s.Host)
	})

	for _, c := range []struct {
		name  string
		first func()
	}{{"in a preemption that the node has not heard of", func() {}}, {"in a preemption that it has", heard}} {
		s.Step(t, c.name, func(t *testing.T) {
			young := s.launched(s.submit(1))
			jobs, victims = append(jobs, young), append(victims, young.containers[0])
			w.arm(preemptions, c.first)
			s.press(young, young.containers[0])
			s.failedOver(w)
			s.expectVictims(jobs, victims...)
			s.Eventually("the preemption is disarmed", func() bool { return stack.Must(checkpoint.Dir(s.StateDir()).Load())(t).Armed == nil })
			s.Eventually("the node has grown again", func() bool { return s.grown() && s.agreed() })
			if s.expectVictims(jobs, victims...); w.count(preemptions) != len(victims) {
				t.Errorf("%d preemptions were posted for %d victims", w.count(preemptions), len(victims))
			}
		})
	}

	s.Step(t, "in a signal", func(*testing.T) {
		// YARN's preemption would take this one first.
		jobs = append(jobs, s.launched(s.submit(1, "critical")))
		victims = append(victims, jobs[0].containers[0])
		w.arm(signals, func() {})
		s.press(jobs[0], jobs[0].containers[0])
		s.failedOver(w)
		s.Eventually("the node has grown again", func() bool { return s.grown() && s.agreed() })
		s.expectVictims(jobs, victims...)
	})

	s.Step(t, "in a growth whose agent dies too", func(t *testing.T) {
		s.Headroom("node", "restore", s.Host)
		w.arm(resizes, func() { s.Agent.Kill(); heard() })
		s.Headroom("node", "resume", s.Host)
		s.failedOver(w)
		s.awaitRestoreBy(audit.Worker)
		if r := s.audited(audit.Worker, eventwire.ActionRestore, eventwire.Done)[0]; r.From.Memory <= baseline.Memory {
			t.Errorf("the growth did not outlive the failover: %+v", r.Event)
		}
		s.expectVictims(jobs, victims...)
	})
}
