package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/stack"
	"github.com/headroom-scheduler/headroom/tests/stack/tmpfs"
)

// TestDisksAndTaints fills a local disk with bytes and with inodes, and then has an operator close the node.
func TestDisksAndTaints(t *testing.T) {
	t.Parallel()
	s, _ := pressureFixture(t, tuning{disk: "threshold: 70%, kills_per_hour: 1"}, tmpfs.Mount(t, 200, 4000))
	vip := s.run(hadoop.Job{Containers: 1, Priority: 5}, "-write", "80")
	small := s.run(hadoop.Job{Containers: 1}, "-write", "20", "-files", "200")
	survivors := []hog{vip.each[0], small.each[0]}
	well := func() bool { return s.open() && len(s.status().Taints) == 0 }

	var large *hadoop.Application
	s.Step(t, "bytes kill the largest application that is not protected", func(*testing.T) {
		large = s.Submit(1, request, "-write", "70")
		s.expectKilledFor(large, "space")
		s.expectVictims(large.ID)
		s.Eventually("the taint has gone", func() bool {
			return s.happened(func(e eventwire.Event) bool {
				return e.Action == eventwire.ActionUntaint && e.Taint == capacitywire.HighDiskTaint
			})
		})
		s.Eventually("the node is well", well)
	})

	s.Step(t, "inodes taint the node, and kill once the fleet's limit allows", func(t *testing.T) {
		many := s.Submit(1, request, "-files", "3000")
		if r := s.awaitRecord(audit.Worker, many.ID, eventwire.Refused); !strings.Contains(r.Error, "kills_per_hour") {
			t.Errorf("got %+v", r.Event)
		}
		s.Eventually("the node is tainted and closed", func() bool { return s.closed() && s.tainted(capacitywire.HighDiskTaint) })
		// The node asks again and again, which must not push all else out of its history.
		const refusals = 3
		s.Eventually("it has been refused again", func() bool { return s.status().Counters.Failures >= refusals })
		history := stack.Decode[[]eventwire.Event](t, s.Headroom("node", "history", host, "--json"))
		history = slices.DeleteFunc(history, func(e eventwire.Event) bool { return e.Victim.App != many.ID })
		if status := stack.Must(many.Status(t.Context()))(t); status.Ended() || len(history) >= refusals {
			t.Errorf("the application is %+v, and the node's history has %+v", status, history)
		}
		s.retune(tuning{disk: "threshold: 70%, kills_per_hour: 2"})
		s.expectKilledFor(many, "inodes")
		s.Eventually("the node is well", well)
		s.expectVictims(large.ID, many.ID)
	})

	s.Step(t, "an operator's taints close the node, and YARN sees nothing wrong with it", func(t *testing.T) {
		for _, key := range capacitywire.TaintKeys() {
			s.Headroom("node", "taint", host, string(key), "--reason", "burn-in")
		}
		s.Eventually("the node is closed", s.closed)
		s.Throughout(quietPeriod, "it is in service at its floor", func() bool { return s.closed() && s.InYARN().State == yarn.Running })
		s.Headroom("node", "untaint", host, "highdisk")
		if len(s.status().Taints) != len(capacitywire.TaintKeys())-1 || s.tainted(capacitywire.HighDiskTaint) || !strings.Contains(s.Headroom("node", "show", host), "burn-in") {
			t.Errorf("the workflow has %+v", s.status().Taints)
		}
		s.Headroom("node", "untaint", host)
		s.Eventually("the node is well", well)
	})

	s.Step(t, "a taint ends when its time is up", func(*testing.T) {
		s.Headroom("node", "taint", host, "highload", "--for", "3s")
		s.Eventually("it has ended", func() bool {
			return s.happened(func(e eventwire.Event) bool {
				return e.Taint == capacitywire.HighLoadTaint && e.Reason == "its time is up"
			})
		})
		s.Eventually("the node is well", well)
	})

	s.Step(t, "a drain kills nothing, and waits for the last container", func(t *testing.T) {
		o := stack.Run(t, s.Env(), "", stack.Binary(t, "headroom"), "node", "drain", host, "--wait", "5s")
		if o.Status != 1 || !strings.Contains(o.Stderr, "goes on draining") {
			t.Errorf("a drain of a busy node gave %+v", o)
		}
		s.Eventually("the node is closed", s.closed)
		if slices.ContainsFunc(survivors, func(h hog) bool { return !s.running(h.id) }) {
			t.Errorf("YARN has %+v", s.InYARN())
		}
		stack.Check(t, vip.Kill(t.Context()))
		stack.Check(t, small.Kill(t.Context()))
		if told := s.Headroom("node", "drain", host, "--wait", stack.Timeout.String()); !strings.Contains(told, "is drained") || len(s.snapshot().Containers) > 0 {
			t.Errorf("it said %q; YARN has %+v", told, s.InYARN())
		}
	})

	s.Step(t, "a drain ends when the NodeManager restarts", func(t *testing.T) {
		s.Throughout(4*time.Second, "the empty node stays closed", s.closed)
		s.YARN.NodeManager.Kill()
		stack.Check(t, s.YARN.NodeManager.Start(t.Context()))
		s.Eventually("the node is well", well)
		for _, r := range s.Audit(audit.Agent) {
			if r.From != r.To && (r.To.Memory < floor || r.To.VCores < 1) {
				t.Errorf("the node was taken under its floor: %+v", r.Event)
			}
		}
	})
	s.replayAll("disks")
}

// expectKilledFor waits until an application has been killed for a disk, and checks what its owner is told.
func (s fixture) expectKilledFor(job *hadoop.Application, lack string) {
	s.TB.Helper()
	s.awaitEviction(job.ID, eventwire.StageApplication, eventwire.ByKill)
	status := stack.Must(job.Wait(s.TB.Context()))(s.TB)
	for _, want := range []string{"Killed by Headroom", host, "of its " + lack, "disk threshold of 70%", "--app " + job.ID} {
		if status.State != "KILLED" || !strings.Contains(status.Diagnostics, want) {
			s.TB.Errorf("want it killed with %q; got %+v", want, status)
		}
	}
	s.awaitAppVictims(job.ID, job.ID)
}
