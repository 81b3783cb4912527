package workflows_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

func TestTheFleetsRestraint(t *testing.T) {
	s := newScriptOf(t, wire.FleetWorkflowID(self.Cluster))
	swept := wire.Swept{Next: wire.Duration(7 * time.Second), Vitals: wire.Vitals{Present: 20, MaxClosed: 2}}
	var seen wire.FleetState
	s.register(map[string]any{wire.ActivitySweep: func(_ context.Context, state wire.FleetState) (wire.Swept, error) {
		seen = state
		return swept, nil
	}})
	expect := func(what string, holds func(wire.Restraint) bool) {
		s.then(func() {
			if !holds(seen.Restraint) {
				t.Errorf("not true that %s: %+v", what, seen)
			}
		})
	}

	var answers []*error
	s.then(func() {
		for _, host := range []string{"a", "b", "c", "a"} {
			answers = append(answers, s.update(wire.UpdateClose, wire.Closure{Host: host}))
		}
	})
	expect("two may close at once, and one of them again", func(r wire.Restraint) bool {
		s.expectError(answers[2], "enough nodes are closed")
		return r.Full && len(seen.Closed) == 2 && *answers[0] == nil && *answers[1] == nil && *answers[3] == nil
	})
	s.then(func() { swept.Reopened = []wire.Closure{seen.Closed[0], {Host: "b"}} })
	expect("a place is freed, but not one that was renewed since", func(r wire.Restraint) bool { return !r.Full && len(seen.Closed) == 1 })
	s.then(func() { swept.Unlisted, swept.Freeze = []wire.Closure{{Host: "z"}}, "too many" })
	expect("a sweep takes a place, and freezes", func(r wire.Restraint) bool { return r.Full && r.Freeze != nil && r.Nodes == 20 })

	s.then(func() { s.env.SignalWorkflow(wire.SignalStop, "any text") })
	s.then(func() { s.update(wire.UpdateStop, wire.Request{Reason: "again"}) })
	expect("the first stop stands", func(r wire.Restraint) bool { return r.Stop != nil && r.Stop.Reason == "any text" })
	s.then(func() { s.update(wire.UpdateResume, wire.Request{}) })
	expect("to lift it thaws nothing", func(r wire.Restraint) bool { return r.Stop == nil && r.Freeze != nil })
	s.then(func() {
		swept.Freeze = ""
		s.env.SignalWorkflow(wire.SignalStop, wire.Request{By: "ops"})
		s.env.SetContinueAsNewSuggested(true)
	})
	s.env.ExecuteWorkflow(wire.FleetWorkflow, wire.FleetState{Cluster: self.Cluster})
	if next := carriedOver[wire.FleetState](s); next.Restraint.Stop == nil || len(next.Closed) != 2 {
		t.Errorf("the next run starts with %+v", next)
	}
}

func TestAHaltLowersOnlyALeasedNodeAndPausesNone(t *testing.T) {
	s := newScript(t)
	var early, late *error
	s.then(func() { early = s.update(wire.UpdateHalt, wire.Request{}) })
	s.then(func() { s.update(wire.UpdateReport, s.report()) })
	s.then(func() { s.update(wire.UpdateHalt, wire.Request{}) })
	s.then(func() { late = s.update(wire.UpdateHalt, wire.Request{}) })
	state := s.run(wire.NodeState{})
	s.expectError(early, "nothing to take back")
	s.expectError(late, "nothing to take back")
	if len(s.restorations) != 1 || s.restorations[0].Reopen || state.Leased || state.Pause != nil || state.Intended != baseline {
		t.Errorf("after %+v the state is %+v", s.restorations, state)
	}
}

func TestALedgerTakesEachPostingOnce(t *testing.T) {
	s := newScriptOf(t, wire.LedgerID(self.Cluster, "2026-03"))
	first := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	post := func(at time.Time, seconds float64, pending wire.MiB) {
		size := wire.Size{Memory: pending}
		s.then(func() {
			s.env.SignalWorkflow(wire.SignalPost, wire.Posting{
				Rows: wire.Rows{{Since: at, Sums: wire.Sums{Seconds: seconds}}}, Demand: wire.Demand{Time: at, Samples: 1, Sum: size, Peak: size},
			})
		})
	}
	post(first, 100, 30)
	post(first.Add(time.Hour), 200, 10)
	post(first.Add(time.Hour), 200, 10)
	post(first, 100, 30)
	s.then(func() { s.env.SetContinueAsNewSuggested(true) })
	post(first.Add(day), 50, 5)
	s.env.ExecuteWorkflow(wire.LedgerWorkflow, wire.Ledger{Cluster: self.Cluster, Month: "2026-03"})

	l := carriedOver[wire.Ledger](s)
	if len(l.Rows) != 2 || len(l.Demand) != 2 {
		t.Fatalf("got %+v", l)
	}
	d := l.Demand[0]
	if got := []float64{l.Rows[0].Seconds, l.Rows[1].Seconds, float64(d.Samples), float64(d.Sum.Memory), float64(d.Peak.Memory)}; !slices.Equal(got, []float64{200, 50, 2, 40, 30}) {
		t.Errorf("got %+v", l)
	}
}
