package workflows_test

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	sdklog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/workflows"
)

// These tests inject what a real stack cannot be made to do on cue: races, lost
// answers, and hours of absence. tests/e2e has the rest.

var (
	self     = wire.Node{Cluster: "test", Host: "dn-1"}
	baseline = wire.Size{Memory: 80_000, VCores: 10}
	grown    = wire.Size{Memory: 120_000, VCores: 10}
	probe    = wire.Suspicion{Timeout: wire.Duration(15 * time.Second), Spacing: wire.Duration(45 * time.Second)}
)

// script is a node workflow with scripted activities. Its steps run a minute apart.
type script struct {
	*testing.T
	env   *testsuite.TestWorkflowEnvironment
	steps int

	orders       []wire.Order
	restorations []wire.Restoration
	// What the agent and YARN do.
	resizeErr, pingErr error
	absent             bool
	// during runs inside the activity of each name.
	during map[string]func()
}

func newScript(t *testing.T) *script {
	t.Helper()
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(sdklog.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	s := &script{T: t, env: suite.NewTestWorkflowEnvironment(), during: map[string]func(){}}
	s.env.SetStartWorkflowOptions(client.StartWorkflowOptions{ID: self.WorkflowID(), TaskQueue: wire.ControlQueue(self.Cluster)})
	workflows.Register(s.env)
	for name, fn := range map[string]any{
		wire.ActivityFleetPolicy: func(context.Context) (*wire.FleetPolicy, error) { return nil, nil },
		wire.ActivityPing:        func(context.Context) error { s.inside(wire.ActivityPing); return s.pingErr },
		wire.ActivityRecord:      func(_ context.Context, n wire.Note) (wire.Event, error) { return n.Event, nil },
		wire.ActivityDecide: func(_ context.Context, c wire.Case) (wire.Ruling, error) {
			s.inside(wire.ActivityDecide)
			return policy.Rule(c), nil
		},
		wire.ActivityResize: func(_ context.Context, o wire.Order) (wire.Event, error) {
			s.orders = append(s.orders, o)
			s.inside(wire.ActivityResize)
			return wire.Event{Time: o.Expires, Action: wire.ActionResize, Result: wire.Done, To: o.To}, s.resizeErr
		},
		wire.ActivityRestore: func(ctx context.Context, r wire.Restoration) (wire.Restored, error) {
			s.restorations = append(s.restorations, r)
			event := wire.Event{Time: activity.GetInfo(ctx).ScheduledTime, Action: wire.ActionRestore, Result: wire.Done, To: r.Baseline}
			if s.absent {
				event.Result, event.Error = wire.Refused, "unknown node"
			}
			return wire.Restored{Event: event, Absent: s.absent}, nil
		},
	} {
		s.env.RegisterActivityWithOptions(fn, activity.RegisterOptions{Name: name})
	}
	return s
}

func (s *script) inside(activity string) {
	if do := s.during[activity]; do != nil {
		do()
	}
}

func (s *script) then(step func()) {
	s.steps++
	s.env.RegisterDelayedCallback(step, time.Duration(s.steps)*time.Minute)
}

// run plays the steps, has the workflow continue as new, and returns what it carries over.
func (s *script) run(state wire.NodeState) (carried wire.NodeState) {
	s.Helper()
	s.then(func() { s.env.SetContinueAsNewSuggested(true) })
	state.Node = self
	s.env.ExecuteWorkflow(wire.NodeWorkflow, state)
	next, ok := errors.AsType[*workflow.ContinueAsNewError](s.env.GetWorkflowError())
	if !ok {
		s.Fatalf("the workflow ended with %v", s.env.GetWorkflowError())
	}
	if err := converter.GetDefaultDataConverter().FromPayloads(next.Input, &carried); err != nil {
		s.Fatal(err)
	}
	return carried
}

// update sends an update. Its failure or rejection is in the result after the step.
func (s *script) update(name string, payload any) *error {
	result := new(errors.New("never answered"))
	s.env.UpdateWorkflow(name, rand.Text(), &testsuite.TestUpdateCallback{
		OnAccept: func() {}, OnReject: func(err error) { *result = err }, OnComplete: func(_ any, err error) { *result = err },
	}, payload)
	return result
}

func (s *script) status() (status wire.NodeStatus) {
	s.Helper()
	value, err := s.env.QueryWorkflow(wire.QueryStatus)
	if err := errors.Join(err, value.Get(&status)); err != nil {
		s.Fatal(err)
	}
	return status
}

// report is that of a full node at its baseline, which the policy will grow.
func (s *script) report() wire.Report {
	status := s.status()
	return wire.Report{
		Epoch: status.Epoch, Seq: status.Seq, Term: "term", TakenAt: s.env.Now(), YARN: wire.YARN{NodeID: "dn-1:1"},
		Mode: wire.Active, Rules: policy.Default().Rules,
		Reading: wire.Reading{Containers: 10, Allocated: wire.Size{Memory: baseline.Memory}, Conditions: wire.Conditions{
			Physical: wire.Size{Memory: 100_000, VCores: 10}, Baseline: baseline, Capacity: baseline,
			NodeUsage: wire.Using(30_000, 1), YARNUsage: wire.Using(30_000, 1),
		}},
	}
}

func (s *script) expectError(err *error, text string) {
	s.Helper()
	if *err == nil || !strings.Contains((*err).Error(), text) {
		s.Errorf("got %v, want %s", *err, text)
	}
}

func TestAReportIsTakenOnce(t *testing.T) {
	s := newScript(t)
	var report wire.Report
	var queued, late *error
	s.then(func() {
		report = s.report()
		s.update(wire.UpdateReport, report)
		queued = s.update(wire.UpdateReport, report)
	})
	s.then(func() { late = s.update(wire.UpdateReport, report) })
	state := s.run(wire.NodeState{})

	s.expectError(queued, wire.ErrOutdated)
	s.expectError(late, wire.ErrOutdated)
	if len(s.orders) != 1 || state.Intended != grown || !state.Leased || state.Totals != (wire.Totals{Reports: 1, Resizes: 1}) {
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
		err = s.update(wire.UpdateReport, report)
	})
	s.run(wire.NodeState{})
	s.expectError(err, "baseline")
}

func TestAPolicyThatCouldNeverBeUsedOrReplacedIsRejected(t *testing.T) {
	s := newScript(t)
	var flawed, future *error
	s.then(func() {
		flawed = s.update(wire.UpdatePolicy, wire.FleetPolicy{AppliedAt: s.env.Now()})
		future = s.update(wire.UpdatePolicy, wire.FleetPolicy{AppliedAt: s.env.Now().Add(time.Hour), Policy: policy.Default()})
	})
	s.run(wire.NodeState{})
	s.expectError(flawed, "not a mode")
	s.expectError(future, "in the future")
}

func TestTheHistoryIsBounded(t *testing.T) {
	s := newScript(t)
	for i := range 60 {
		s.then(func() { s.update(wire.UpdatePause, wire.Request{Reason: strconv.Itoa(i)}) })
	}
	if history := s.run(wire.NodeState{}).History; len(history) != 50 || history[0].Reason != "10" {
		t.Errorf("%d events, from %+v", len(history), history[0])
	}
}

func TestAPauseThatOvertakesADecisionStopsItsOrder(t *testing.T) {
	s := newScript(t)
	s.during[wire.ActivityDecide] = func() { s.env.SignalWorkflow(wire.SignalPause, wire.Request{Reason: strings.Repeat("é", 5000)}) }
	s.then(func() { s.update(wire.UpdateReport, s.report()) })
	if state := s.run(wire.NodeState{}); len(s.orders) > 0 || state.Pause == nil || len(state.Pause.Reason) > wire.MaxRequestBytes {
		t.Errorf("%d orders, and the pause %.80v", len(s.orders), state.Pause)
	}
}

func TestAResumeDoesNotLiftALaterPause(t *testing.T) {
	s := newScript(t)
	var resumed *error
	s.during[wire.ActivityResize] = func() {
		resumed = s.update(wire.UpdateResume, wire.Request{})
		s.env.SignalWorkflow(wire.SignalPause, wire.Request{})
	}
	s.then(func() { s.update(wire.UpdateReport, s.report()) })
	if s.run(wire.NodeState{}).Pause == nil {
		t.Error("the pause was lost")
	}
	s.expectError(resumed, "paused anew")
}

func TestAReportDuringAProbeIsASignOfLife(t *testing.T) {
	s := newScript(t)
	s.pingErr = errors.New("lost")
	var report wire.Report
	s.during[wire.ActivityPing] = func() { s.update(wire.UpdateReport, report) }
	s.then(func() { s.update(wire.UpdateReport, s.report()) })
	s.then(func() {
		report = s.report()
		report.Reading.Capacity = grown
		s.update(wire.UpdateSuspect, probe)
	})
	if state := s.run(wire.NodeState{}); len(s.restorations) > 0 || state.Totals.Reports != 2 {
		t.Errorf("restored with %+v, after %d reports", s.restorations, state.Totals.Reports)
	}
}

func TestAnUnansweredOrderIsStillALease(t *testing.T) {
	s := newScript(t)
	s.resizeErr, s.pingErr = errors.New("died"), errors.New("died")
	s.then(func() { s.update(wire.UpdateReport, s.report()) })
	s.then(func() { s.update(wire.UpdateSuspect, probe) })
	state := s.run(wire.NodeState{})
	if len(s.restorations) != 1 || s.restorations[0].Baseline != baseline || s.restorations[0].Reopen || state.Leased || state.SilentSince.IsZero() {
		t.Errorf("restored with %+v, to the state %+v", s.restorations, state.NodeStatus)
	}
}

func TestASuspicionIsOnlyASuspicion(t *testing.T) {
	s := newScript(t)
	var unleased, tooSoon *error
	s.then(func() { unleased = s.update(wire.UpdateSuspect, probe) })
	s.then(func() { s.update(wire.UpdateReport, s.report()) })
	s.then(func() { s.update(wire.UpdateSuspect, probe) })
	s.then(func() {
		tooSoon = s.update(wire.UpdateSuspect, wire.Suspicion{Timeout: probe.Timeout, Spacing: wire.Duration(time.Hour)})
	})
	if state := s.run(wire.NodeState{}); len(s.restorations) > 0 || !state.Leased || state.ProbedAt.IsZero() {
		t.Errorf("restored with %+v, to the state %+v", s.restorations, state)
	}
	s.expectError(unleased, "no probe is due")
	s.expectError(tooSoon, "no probe is due")
}

func TestANodeThatYARNDoesNotListKeepsItsLeaseForAnHour(t *testing.T) {
	s := newScript(t)
	s.pingErr, s.absent = errors.New("died"), true
	s.then(func() { s.update(wire.UpdateReport, s.report()) })
	for range 70 {
		s.then(func() { s.update(wire.UpdateSuspect, probe) })
	}
	if state := s.run(wire.NodeState{}); len(s.restorations) != 61 || state.Leased || len(state.History) != 2 || state.Totals.Failures != 61 {
		t.Errorf("%d restores, %d events; leased %v", len(s.restorations), len(state.History), state.Leased)
	}
}

func TestContinuingAsNewCarriesEverything(t *testing.T) {
	s := newScript(t)
	fleet := wire.FleetPolicy{Revision: 4, AppliedAt: time.Unix(4, 0).UTC(), Policy: policy.Default()}
	var before wire.NodeStatus
	s.then(func() { s.update(wire.UpdateReport, s.report()) })
	s.then(func() { s.update(wire.UpdateRestore, wire.Request{By: "ops"}) })
	s.then(func() { s.update(wire.UpdatePolicy, fleet) })
	s.then(func() {
		s.update(wire.UpdatePolicy, wire.FleetPolicy{Revision: 3, AppliedAt: time.Unix(3, 0), Policy: fleet.Policy})
	})
	s.then(func() {
		before = s.status()
		// This arrives in the very task in which the run ends, and is not even a request.
		s.env.SignalWorkflowSkippingWorkflowTask(wire.SignalPause, "disk swap")
		s.env.RegisterDelayedCallback(func() { s.env.SetContinueAsNewSuggested(true) }, 0)
	})
	state := s.run(wire.NodeState{})

	before.Seq, before.Pause = before.Seq+1, state.Pause
	if diff := cmp.Diff(before, state.NodeStatus) + cmp.Diff(&fleet, state.Policy); diff != "" || len(state.History) != 3 || state.Pause.Reason != "disk swap" {
		t.Errorf("%d events, the pause %v, and %s", len(state.History), state.Pause, diff)
	}
}

func TestAWorkflowStartedUnderTheWrongNameFails(t *testing.T) {
	s := newScript(t)
	s.env.ExecuteWorkflow(wire.NodeWorkflow, wire.NodeState{NodeStatus: wire.NodeStatus{Node: wire.Node{Cluster: "test", Host: "dn-2"}}})
	s.expectError(new(s.env.GetWorkflowError()), "the workflow id must be node:test:dn-2")
}
