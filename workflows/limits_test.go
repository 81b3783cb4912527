package workflows_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"go.temporal.io/sdk/testsuite"

	"github.com/headroom-scheduler/headroom/activities"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
)

const day = 24 * time.Hour

func victim(id string, method eventwire.Method, result eventwire.Result, second int64) evictionwire.VictimEvent {
	return evictionwire.VictimEvent{Host: "dn-1", Event: eventwire.Event{Time: time.Unix(second, 0), Result: result, Method: method, Victim: eventwire.Victim{App: "a", Container: id}}}
}

// expectGrant sends an eviction request in a step of its own.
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

// appScript is an application's workflow, with a budget of 2.
type appScript struct{ *script }

func newAppScript(t *testing.T) appScript {
	return appScript{newScriptOf(t, evictionwire.AppWorkflowID(self.Cluster, "a"))}
}

func (s appScript) asks(second int64, ids []string, want ...string) {
	r := evictionwire.EvictionRequest{App: "a", Limit: 2}
	for _, id := range ids {
		r.Victims = append(r.Victims, victim(id, eventwire.BySignal, eventwire.Ordered, second))
	}
	s.expectGrant(r, want...)
}

func (s appScript) records(victims ...evictionwire.VictimEvent) {
	s.then(func() { s.env.SignalWorkflow(evictionwire.SignalRecordVictims, victims) })
}

// end runs the workflow until it ends by itself, and returns what it then has.
func (s appScript) end() (state evictionwire.AppState) {
	s.Helper()
	s.env.ExecuteWorkflow(evictionwire.AppWorkflow, evictionwire.AppState{Cluster: self.Cluster, App: "a"})
	value, err := s.env.QueryWorkflow(string(evictionwire.QueryEvictions))
	if err != nil || s.env.GetWorkflowError() != nil || value.Get(&state) != nil {
		s.Fatal(err, s.env.GetWorkflowError())
	}
	return state
}

func TestASignalBudget(t *testing.T) {
	s := newAppScript(t)
	s.records(victim("p", eventwire.ByPreemption, eventwire.Done, 0)) // which is free
	s.asks(1, []string{"1", "2", "3"}, "1", "2")
	s.asks(2, []string{"3"})
	s.asks(3, []string{"2"}, "2") // again, at no cost
	s.records(victim("2", eventwire.BySignal, eventwire.Refused, 3))
	s.asks(4, []string{"3"}) // the first order for 2 may have been carried out
	s.records(victim("1", eventwire.ByDirect, eventwire.Done, 5), victim("1", eventwire.BySignal, eventwire.Failed, 5), victim("1", eventwire.BySignal, eventwire.Refused, 1))
	s.asks(6, []string{"3"})
	s.records(victim("2", eventwire.BySignal, eventwire.Refused, 1))
	s.asks(7, []string{"3"}, "3")
	s.records(victim("3", eventwire.BySignal, eventwire.Refused, 7), victim("g", eventwire.ByGuard, eventwire.Done, 8))
	s.asks(9, []string{"4"})

	var got []string
	for _, c := range s.end().Evictions {
		got = append(got, c.Victim.ID()+" "+string(c.Result))
	}
	if want := []string{"p done", "1 done", "g done"}; !slices.Equal(got, want) {
		t.Errorf("the record is %q", got)
	}
}

func TestARecordIsBoundedAndLastsThirtyDaysFromItsLastEntry(t *testing.T) {
	s := newAppScript(t)
	many := []evictionwire.VictimEvent{victim("1", eventwire.BySignal, eventwire.Done, 0), victim("2", eventwire.ByGuard, eventwire.Done, 0)}
	for i := range 1000 {
		many = append(many, victim(fmt.Sprint("p", i), eventwire.ByPreemption, eventwire.Done, 0))
	}
	s.records(many...)
	s.asks(1, []string{"3"}) // what is left out still counts
	s.env.RegisterDelayedCallback(func() { s.env.SignalWorkflow(evictionwire.SignalRecordVictims, many[1000:]) }, 29*day)

	began, state := s.env.Now(), s.end()
	if lasted := s.env.Now().Sub(began).Round(time.Hour); lasted != 59*day || len(state.Evictions) != 400 || state.Omitted != 602 {
		t.Errorf("it lasted %v, with %d entries and %d left out", lasted, len(state.Evictions), state.Omitted)
	}
}

func TestTheFleetLimitsKillsByTheHour(t *testing.T) {
	s := newScriptOf(t, fleetwire.WorkflowID(self.Cluster))
	activities.Register(s.env, fleetwire.Sweep, func(context.Context, fleetwire.FleetState) (fleetwire.SweepResult, error) {
		return fleetwire.SweepResult{Next: wire.Duration(time.Hour)}, nil
	})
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
