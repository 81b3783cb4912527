package workflows_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"go.temporal.io/sdk/testsuite"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
)

const day = 24 * time.Hour

func casualty(id string, method eventwire.Method, result eventwire.Result, second int64) evictionwire.VictimEvent {
	return evictionwire.VictimEvent{Host: "dn-1", Event: eventwire.Event{Time: time.Unix(second, 0), Result: result, Method: method, Victim: eventwire.Victim{App: "a", Container: id}}}
}

// expectGrant sends a requisition in a step of its own.
func (s *script) expectGrant(r evictionwire.EvictionRequest, want ...string) {
	step := s.steps
	s.then(func() {
		check := func(result any, _ error) {
			if got, _ := result.([]string); !slices.Equal(got, want) {
				s.Errorf("step %d: granted %v, want %v", step, got, want)
			}
		}
		s.env.UpdateWorkflow(string(evictionwire.UpdateEvictionRequest), fmt.Sprint(step), &testsuite.TestUpdateCallback{
			OnAccept: func() {}, OnReject: func(err error) { check(nil, err) }, OnComplete: check,
		}, r)
	})
}

// ledger is an application's workflow, with a budget of 2.
type ledger struct{ *script }

func newLedger(t *testing.T) ledger {
	return ledger{newScriptOf(t, evictionwire.AppWorkflowID(self.Cluster, "a"))}
}

func (l ledger) asks(second int64, ids []string, want ...string) {
	r := evictionwire.EvictionRequest{App: "a", Limit: 2}
	for _, id := range ids {
		r.Victims = append(r.Victims, casualty(id, eventwire.BySignal, eventwire.Ordered, second))
	}
	l.expectGrant(r, want...)
}

func (l ledger) files(casualties ...evictionwire.VictimEvent) {
	l.then(func() { l.env.SignalWorkflow(evictionwire.SignalRecordVictims, casualties) })
}

// end runs the workflow until it ends by itself, and returns what it then has.
func (l ledger) end() (state evictionwire.AppState) {
	l.Helper()
	l.env.ExecuteWorkflow(evictionwire.AppWorkflow, evictionwire.AppState{Cluster: self.Cluster, App: "a"})
	value, err := l.env.QueryWorkflow(string(evictionwire.QueryEvictions))
	if err != nil || l.env.GetWorkflowError() != nil || value.Get(&state) != nil {
		l.Fatal(err, l.env.GetWorkflowError())
	}
	return state
}

func TestASignalBudget(t *testing.T) {
	l := newLedger(t)
	l.files(casualty("p", eventwire.ByPreemption, eventwire.Done, 0)) // which is free
	l.asks(1, []string{"1", "2", "3"}, "1", "2")
	l.asks(2, []string{"3"})
	l.asks(3, []string{"2"}, "2") // again, at no cost
	l.files(casualty("2", eventwire.BySignal, eventwire.Refused, 3))
	l.asks(4, []string{"3"}) // the first order for 2 may have been carried out
	l.files(casualty("1", eventwire.ByDirect, eventwire.Done, 5), casualty("1", eventwire.BySignal, eventwire.Failed, 5), casualty("1", eventwire.BySignal, eventwire.Refused, 1))
	l.asks(6, []string{"3"})
	l.files(casualty("2", eventwire.BySignal, eventwire.Refused, 1))
	l.asks(7, []string{"3"}, "3")
	l.files(casualty("3", eventwire.BySignal, eventwire.Refused, 7), casualty("g", eventwire.ByGuard, eventwire.Done, 8))
	l.asks(9, []string{"4"})

	var got []string
	for _, c := range l.end().Evictions {
		got = append(got, c.Victim.ID()+" "+string(c.Result))
	}
	if want := []string{"p done", "1 done", "g done"}; !slices.Equal(got, want) {
		t.Errorf("the record is %q", got)
	}
}

func TestARecordIsBoundedAndLastsThirtyDaysFromItsLastEntry(t *testing.T) {
	l := newLedger(t)
	many := []evictionwire.VictimEvent{casualty("1", eventwire.BySignal, eventwire.Done, 0), casualty("2", eventwire.ByGuard, eventwire.Done, 0)}
	for i := range 1000 {
		many = append(many, casualty(fmt.Sprint("p", i), eventwire.ByPreemption, eventwire.Done, 0))
	}
	l.files(many...)
	l.asks(1, []string{"3"}) // what is left out still counts
	l.env.RegisterDelayedCallback(func() { l.env.SignalWorkflow(evictionwire.SignalRecordVictims, many[1000:]) }, 29*day)

	began, state := l.env.Now(), l.end()
	if lasted := l.env.Now().Sub(began).Round(time.Hour); lasted != 59*day || len(state.Evictions) != 400 || state.Omitted != 602 {
		t.Errorf("it lasted %v, with %d entries and %d left out", lasted, len(state.Evictions), state.Omitted)
	}
}

func TestTheFleetLimitsKillsByTheHour(t *testing.T) {
	s := newScriptOf(t, fleetwire.WorkflowID(self.Cluster))
	s.register(map[string]any{string(fleetwire.Sweep): func(context.Context, fleetwire.FleetState) (fleetwire.SweepResult, error) {
		return fleetwire.SweepResult{Next: wire.Duration(time.Hour)}, nil
	}})
	kill := func(app string) evictionwire.EvictionRequest { return evictionwire.EvictionRequest{App: app, Limit: 2} }
	s.expectGrant(kill("a"), "a")
	s.expectGrant(kill("a"), "a") // from another node
	s.expectGrant(kill("b"), "b")
	s.expectGrant(kill("c"))
	s.expectGrant(kill("b"), "b")
	s.steps = 60
	s.expectGrant(kill("c"), "c")
	s.expectGrant(kill("d"))
	s.then(func() { s.env.SetContinueAsNewSuggested(true) })
	s.env.ExecuteWorkflow(fleetwire.Workflow, fleetwire.FleetState{Cluster: self.Cluster})
	if kills := carriedOver[fleetwire.FleetState](s).KillPermits; len(kills) != 2 || kills[1].App != "c" {
		t.Errorf("the next run starts with %+v", kills)
	}
}
