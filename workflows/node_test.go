package workflows_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

func TestAReportIsTakenOnce(t *testing.T) {
	s := newScript(t)
	var report nodewire.Report
	var queued, late *error
	s.then(func() {
		report = s.report()
		send(s.env, nodewire.UpdateReport, report)
		queued = send(s.env, nodewire.UpdateReport, report)
	})
	s.then(func() { late = send(s.env, nodewire.UpdateReport, report) })
	state := s.run(nodewire.NodeState{})

	s.expectError(queued, wire.ErrOutdated)
	s.expectError(late, wire.ErrOutdated)
	if len(s.orders) != 1 || state.Intended != grown || !state.Leased || state.Counters != (nodewire.Counters{Reports: 1, Resizes: 1}) {
		t.Fatalf("%d orders, and the state %+v", len(s.orders), state.NodeStatus)
	}
	if o := s.orders[0]; o.Node != self || o.Epoch != state.Epoch || o.Seq != 1 || o.Term != "term" || o.From != baseline || o.Expires.Sub(report.TakenAt) > time.Minute {
		t.Errorf("the order is %+v", o)
	}
}

func TestAMalformedReportIsRejected(t *testing.T) {
	s := newScript(t)
	var err *error
	s.then(func() {
		report := s.report()
		report.Reading.Baseline = wire.Size{}
		err = send(s.env, nodewire.UpdateReport, report)
	})
	s.run(nodewire.NodeState{})
	s.expectError(err, "baseline")
}

func TestAPolicyThatCouldNeverBeUsedOrReplacedIsRejected(t *testing.T) {
	s := newScript(t)
	var invalid, future *error
	s.then(func() {
		invalid = send(s.env, nodewire.UpdatePolicy, policywire.FleetPolicy{AppliedAt: s.env.Now()})
		future = send(s.env, nodewire.UpdatePolicy, policywire.FleetPolicy{AppliedAt: s.env.Now().Add(time.Hour), Policy: policy.Default()})
	})
	s.run(nodewire.NodeState{})
	s.expectError(invalid, "not a mode")
	s.expectError(future, "in the future")
}

func TestTheHistoryIsBounded(t *testing.T) {
	s := newScript(t)
	for i := range 60 {
		s.then(func() { send(s.env, nodewire.UpdatePause, wire.Note{Reason: strconv.Itoa(i)}) })
	}
	if history := s.run(nodewire.NodeState{}).History; len(history) != 50 || history[0].Reason != "10" {
		t.Errorf("%d events, from %+v", len(history), history[0])
	}
}

func TestAPauseThatOvertakesADecisionStopsItsOrder(t *testing.T) {
	s := newScript(t)
	s.duringDecide = func() { s.env.SignalWorkflow(nodewire.SignalPause, wire.Note{Reason: strings.Repeat("é", 5000)}) }
	s.then(func() { send(s.env, nodewire.UpdateReport, s.report()) })
	if state := s.run(nodewire.NodeState{}); len(s.orders) > 0 || state.Pause == nil || len(state.Pause.Reason) > wire.MaxNoteBytes {
		t.Errorf("%d orders, and the pause %.80v", len(s.orders), state.Pause)
	}
}

func TestAResumeDoesNotLiftALaterPause(t *testing.T) {
	s := newScript(t)
	var resumed *error
	s.duringResize = func() {
		resumed = send(s.env, nodewire.UpdateResume, wire.Note{})
		s.env.SignalWorkflow(nodewire.SignalPause, wire.Note{})
	}
	s.then(func() { send(s.env, nodewire.UpdateReport, s.report()) })
	if s.run(nodewire.NodeState{}).Pause == nil {
		t.Error("the pause was lost")
	}
	s.expectError(resumed, "paused anew")
}

func TestAReportDuringAProbeIsASignOfLife(t *testing.T) {
	s := newScript(t)
	s.pingErr = errors.New("lost")
	var report nodewire.Report
	s.duringPing = func() { send(s.env, nodewire.UpdateReport, report) }
	s.then(func() { send(s.env, nodewire.UpdateReport, s.report()) })
	s.then(func() {
		report = s.report()
		report.Reading.Capacity = grown
		send(s.env, nodewire.UpdateProbe, probe)
	})
	if state := s.run(nodewire.NodeState{}); len(s.restores) > 0 || state.Counters.Reports != 2 {
		t.Errorf("restored with %+v, after %d reports", s.restores, state.Counters.Reports)
	}
}

func TestAnUnansweredOrderIsStillALease(t *testing.T) {
	s := newScript(t)
	s.resizeErr, s.pingErr = errors.New("died"), errors.New("died")
	s.then(func() { send(s.env, nodewire.UpdateReport, s.report()) })
	s.then(func() { send(s.env, nodewire.UpdateProbe, probe) })
	state := s.run(nodewire.NodeState{})
	if len(s.restores) != 1 || s.restores[0].Baseline != baseline || s.restores[0].Reopen || state.Leased || state.SilentSince.IsZero() {
		t.Errorf("restored with %+v, to the state %+v", s.restores, state.NodeStatus)
	}
}

func TestAnAnsweredProbeRestoresNothing(t *testing.T) {
	s := newScript(t)
	var unleased, tooSoon *error
	s.then(func() { unleased = send(s.env, nodewire.UpdateProbe, probe) })
	s.then(func() { send(s.env, nodewire.UpdateReport, s.report()) })
	s.then(func() { send(s.env, nodewire.UpdateProbe, probe) })
	s.then(func() {
		tooSoon = send(s.env, nodewire.UpdateProbe, nodewire.ProbeRequest{Timeout: probe.Timeout, Spacing: wire.Duration(time.Hour)})
	})
	if state := s.run(nodewire.NodeState{}); len(s.restores) > 0 || !state.Leased || state.ProbedAt.IsZero() {
		t.Errorf("restored with %+v, to the state %+v", s.restores, state)
	}
	s.expectError(unleased, "no probe is due")
	s.expectError(tooSoon, "no probe is due")
}

func TestANodeThatYARNDoesNotListKeepsItsLeaseForAnHour(t *testing.T) {
	s := newScript(t)
	s.pingErr, s.absent = errors.New("died"), true
	s.then(func() { send(s.env, nodewire.UpdateReport, s.report()) })
	for range 70 {
		s.then(func() { send(s.env, nodewire.UpdateProbe, probe) })
	}
	if state := s.run(nodewire.NodeState{}); len(s.restores) != 61 || state.Leased || len(state.History) != 2 || state.Counters.Failures != 61 {
		t.Errorf("%d restores, %d events; leased %v", len(s.restores), len(state.History), state.Leased)
	}
}

func TestContinuingAsNewCarriesEverything(t *testing.T) {
	s := newScript(t)
	fleet := policywire.FleetPolicy{Revision: 4, AppliedAt: time.Unix(4, 0).UTC(), Policy: policy.Default()}
	var before nodewire.NodeStatus
	s.then(func() { send(s.env, nodewire.UpdateReport, s.report()) })
	s.then(func() { send(s.env, nodewire.UpdateRestore, wire.Note{By: "ops"}) })
	s.then(func() { send(s.env, nodewire.UpdatePolicy, fleet) })
	s.then(func() {
		send(s.env, nodewire.UpdatePolicy, policywire.FleetPolicy{Revision: 3, AppliedAt: time.Unix(3, 0), Policy: fleet.Policy})
	})
	s.then(func() {
		before = s.status()
		// This arrives in the very task in which the run ends, and is not even a note.
		s.env.SignalWorkflowSkippingWorkflowTask(nodewire.SignalPause, "disk swap")
		s.env.RegisterDelayedCallback(func() { s.env.SetContinueAsNewSuggested(true) }, 0)
	})
	state := s.run(nodewire.NodeState{})

	before.Seq, before.Pause = before.Seq+1, state.Pause
	if diff := cmp.Diff(before, state.NodeStatus) + cmp.Diff(&fleet, state.Policy); diff != "" || len(state.History) != 3 || state.Pause.Reason != "disk swap" {
		t.Errorf("%d events, the pause %v, and %s", len(state.History), state.Pause, diff)
	}
}

func TestAWorkflowStartedUnderTheWrongNameFails(t *testing.T) {
	s := newScript(t)
	s.env.ExecuteWorkflow(nodewire.Workflow, nodewire.NodeState{NodeStatus: nodewire.NodeStatus{Node: wire.Node{Cluster: "test", Host: "dn-2"}}})
	s.expectError(new(s.env.GetWorkflowError()), "the workflow id must be node:test:dn-2")
}
