package workflows_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/activities"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
)

func TestTheFleetsLimits(t *testing.T) {
	s := newScriptOf(t, fleetwire.WorkflowID(self.Cluster))
	result := fleetwire.SweepResult{Next: wire.Duration(7 * time.Second), Health: fleetwire.Health{Present: 20, MaxClosed: 2}}
	var seen fleetwire.FleetState
	activities.Register(s.env, fleetwire.Sweep, func(_ context.Context, state fleetwire.FleetState) (fleetwire.SweepResult, error) {
		seen = state
		return result, nil
	})
	expect := func(what string, holds func(fleetwire.Limits) bool) {
		s.then(func() {
			if !holds(seen.Limits) {
				t.Errorf("not true that %s: %+v", what, seen)
			}
		})
	}

	var answers []*error
	s.then(func() {
		for _, host := range []string{"a", "b", "c", "a"} {
			answers = append(answers, send(s.env, fleetwire.UpdateClosePermit, fleetwire.ClosePermit{Host: host}))
		}
	})
	expect("two may close at once, and one of them again", func(r fleetwire.Limits) bool {
		s.expectError(answers[2], "enough nodes are closed")
		return r.MaxClosedReached && len(seen.ClosePermits) == 2 && *answers[0] == nil && *answers[1] == nil && *answers[3] == nil
	})
	s.then(func() { result.UnusedPermits = []fleetwire.ClosePermit{seen.ClosePermits[0], {Host: "b"}} })
	expect("a place is freed, but not one that was renewed since", func(r fleetwire.Limits) bool { return !r.MaxClosedReached && len(seen.ClosePermits) == 1 })
	s.then(func() { result.MissingPermits, result.Freeze = []fleetwire.ClosePermit{{Host: "z"}}, "too many" })
	expect("a sweep takes a place, and freezes", func(r fleetwire.Limits) bool { return r.MaxClosedReached && r.Freeze != nil && r.Nodes == 20 })

	s.then(func() { s.env.SignalWorkflow(fleetwire.SignalStop, "any text") })
	s.then(func() { send(s.env, fleetwire.UpdateStop, wire.Note{Reason: "again"}) })
	expect("the first stop stands", func(r fleetwire.Limits) bool { return r.Stop != nil && r.Stop.Reason == "any text" })
	s.then(func() { send(s.env, fleetwire.UpdateResume, wire.Note{}) })
	expect("to lift it thaws nothing", func(r fleetwire.Limits) bool { return r.Stop == nil && r.Freeze != nil })
	s.then(func() {
		result.Freeze = ""
		s.env.SignalWorkflow(fleetwire.SignalStop, wire.Note{By: "ops"})
		s.env.SetContinueAsNewSuggested(true)
	})
	s.env.ExecuteWorkflow(fleetwire.Workflow, fleetwire.FleetState{Cluster: self.Cluster})
	if next := carriedOver[fleetwire.FleetState](s); next.Limits.Stop == nil || len(next.ClosePermits) != 2 {
		t.Errorf("the next run starts with %+v", next)
	}
}

func TestALedgerTakesEachUpdateOnce(t *testing.T) {
	s := newScriptOf(t, totalswire.LedgerWorkflowID(self.Cluster, "2026-03"))
	first := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	add := func(at time.Time, seconds float64, pending wire.MiB) {
		size := wire.Size{Memory: pending}
		s.then(func() {
			s.env.SignalWorkflow(totalswire.SignalUpdateLedger, totalswire.LedgerUpdate{
				Rows: totalswire.Rows{{Since: at, Sums: totalswire.Sums{Seconds: seconds}}}, Demand: totalswire.Demand{Time: at, Samples: 1, Sum: size, Peak: size},
			})
		})
	}
	add(first, 100, 30)
	add(first.Add(time.Hour), 200, 10)
	add(first.Add(time.Hour), 200, 10)
	add(first, 100, 30)
	s.then(func() { s.env.SetContinueAsNewSuggested(true) })
	add(first.Add(day), 50, 5)
	s.env.ExecuteWorkflow(totalswire.LedgerWorkflow, totalswire.Ledger{Cluster: self.Cluster, Month: "2026-03"})

	l := carriedOver[totalswire.Ledger](s)
	if len(l.Rows) != 2 || len(l.Demand) != 2 {
		t.Fatalf("got %+v", l)
	}
	d := l.Demand[0]
	if got := []float64{l.Rows[0].Seconds, l.Rows[1].Seconds, float64(d.Samples), float64(d.Sum.Memory), float64(d.Peak.Memory)}; !slices.Equal(got, []float64{200, 50, 2, 40, 30}) {
		t.Errorf("got %+v", l)
	}
}

func TestAFirstRolloutLeavesOtherNodesOnTheirOwnPolicies(t *testing.T) {
	s := newScriptOf(t, fleetwire.WorkflowID(self.Cluster))
	activities.Register(s.env, fleetwire.Sweep, func(context.Context, fleetwire.FleetState) (fleetwire.SweepResult, error) {
		return fleetwire.SweepResult{Next: wire.Duration(time.Minute)}, nil
	})
	s.then(func() {
		send(s.env, fleetwire.UpdateTrial, rolloutwire.Trial{Rollout: s.env.Now(), Policy: policy.Default(), Status: rolloutwire.Running})
	})
	s.then(func() { s.env.SetContinueAsNewSuggested(true) })
	s.env.ExecuteWorkflow(fleetwire.Workflow, fleetwire.FleetState{Cluster: self.Cluster})
	// Nodes' workflows and agents validate a policy even where it is marked as local.
	if p := carriedOver[fleetwire.FleetState](s).Policy; p == nil || p.ReplacesLocal() || p.Policy.Validate() != nil {
		t.Errorf("the fleet's policy is %+v", p)
	}
}
