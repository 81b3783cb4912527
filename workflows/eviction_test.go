package workflows_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-scheduler/headroom/activities"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
)

var closed = wire.Size{Memory: 8000, VCores: 10}

// evictionScript is an eviction whose agent answers each survey with the next of some plans.
type evictionScript struct {
	*script
	plans []evictionwire.Plan
	// results are the agent's for its first orders: none for silence. The rest are done.
	results []eventwire.Result
	denied  []string
	// unanswered is the application whose limit cannot be checked.
	unanswered string

	progress evictionwire.Progress // of the last survey
	log      []string
}

func planFor(stage eventwire.Stage, method eventwire.Method, ids ...string) evictionwire.Plan {
	plan := evictionwire.Plan{Stage: stage, Method: method}
	for _, id := range ids {
		app, _, isContainer := strings.Cut(id, "-")
		if plan.Victims = append(plan.Victims, eventwire.Victim{App: app}); isContainer {
			plan.Victims[len(plan.Victims)-1].Container = id
		}
	}
	return plan
}

func (e *evictionScript) note(format string, args ...any) {
	e.log = append(e.log, fmt.Sprintf(format, args...))
}

func (e *evictionScript) survey(_ context.Context, progress evictionwire.Progress) (survey evictionwire.SurveyResult, _ error) {
	e.progress, survey = progress, evictionwire.SurveyResult{ClosedSize: closed, SignalBudget: 2, KillsPerHour: 10, TakenAt: e.env.Now()}
	if len(e.plans) > 0 {
		survey.Plan, e.plans = e.plans[0], e.plans[1:]
	}
	return survey, nil
}

func (e *evictionScript) evict(_ context.Context, o evictionwire.EvictInput) (events []eventwire.Event, _ error) {
	result := eventwire.Done
	if len(e.results) > 0 {
		result, e.results = e.results[0], e.results[1:]
	}
	words := []string{string(o.Plan.Stage)}
	for _, v := range o.Plan.Victims {
		if slices.Contains(o.Progress.BudgetUsedUp, v.App) {
			continue // as a real agent's fresh reading would spare it
		}
		words, events = append(words, v.ID()), append(events, eventwire.Event{Action: eventwire.ActionEvict, Result: result, Victim: v})
	}
	switch e.note("%s", strings.Join(words, " ")); {
	case result == "":
		return nil, errors.New("killed")
	case result == eventwire.Refused || len(events) == 0:
		return []eventwire.Event{{Action: eventwire.ActionEvict, Result: result}}, nil
	}
	return events, nil
}

func (e *evictionScript) requestEviction(_ context.Context, r evictionwire.EvictionRequest) (granted []string, _ error) {
	if r.App == e.unanswered {
		return nil, errors.New("no answer")
	}
	for _, c := range r.Victims {
		if !slices.Contains(e.denied, c.Victim.ID()) {
			granted = append(granted, c.Victim.ID())
		}
	}
	if r.App == "b" || len(granted) > 0 { // two at once would race for the log
		return granted, nil
	}
	e.note("%s is over %d", r.App, r.Limit)
	return nil, nil
}

func (e *evictionScript) recordVictims(_ context.Context, f evictionwire.RecordVictimsInput) (wire.None, error) {
	for _, event := range f.Events {
		if event.ConcernsApp() {
			e.note("record %s %s", event.Victim.ID(), event.Result)
		}
	}
	return nil, nil
}

func (e *evictionScript) on(s *script) *evictionScript {
	e.script = s
	activities.Register(s.env, evictionwire.Survey, e.survey)
	activities.Register(s.env, evictionwire.Evict, e.evict)
	activities.Register(s.env, evictionwire.RequestEviction, e.requestEviction)
	activities.Register(s.env, evictionwire.RecordVictims, e.recordVictims)
	return e
}

func TestEviction(t *testing.T) {
	closing := planFor(eventwire.StageClose, "")
	signal := func(ids ...string) evictionwire.Plan {
		return planFor(eventwire.StageContainers, eventwire.BySignal, ids...)
	}
	preempt := planFor(eventwire.StageContainers, eventwire.ByPreemption, "a-1")
	preempt.Size = baseline
	for _, c := range []struct {
		name     string
		script   evictionScript
		want     []string
		progress evictionwire.Progress
		restores int
	}{
		{name: "ends as soon as the pressure does", script: evictionScript{plans: []evictionwire.Plan{closing}}, want: []string{"close"}, progress: evictionwire.Progress{CloseTried: true}},
		{name: "goes through the stages, and asks no budget for preemption or ExtremeKill",
			script: evictionScript{plans: []evictionwire.Plan{closing, preempt, {Stage: eventwire.StageWait}, planFor(eventwire.StageExtremeKill, eventwire.BySignal, "a-2")}, denied: []string{"a-1", "a-2"}},
			want:   []string{"close", "containers a-1", "record a-1 done", "extreme_kill a-2", "record a-2 done"}, progress: evictionwire.Progress{CloseTried: true}},
		{name: "signals only what the budgets grant",
			script: evictionScript{plans: []evictionwire.Plan{signal("a-1", "a-2", "b-1")}, denied: []string{"a-2", "b-1"}},
			want:   []string{"containers a-1", "record a-1 done"}, progress: evictionwire.Progress{BudgetUsedUp: []string{"a", "b"}}},
		{name: "looks for other victims when none is granted",
			script: evictionScript{plans: []evictionwire.Plan{signal("a-1"), signal("b-1")}, denied: []string{"a-1"}},
			want:   []string{"a is over 2", "containers b-1", "record b-1 done"}, progress: evictionwire.Progress{BudgetUsedUp: []string{"a"}}},
		{name: "does not take a budget that it cannot check for used up, and gives back what may have been granted",
			script: evictionScript{plans: []evictionwire.Plan{signal("a-1")}, unanswered: "a"},
			want:   []string{"record a-1 refused"}, progress: evictionwire.Progress{BudgetUnknown: []string{"a"}}},
		{name: "gives the budget back for a refused order",
			script: evictionScript{plans: []evictionwire.Plan{signal("a-1")}, results: []eventwire.Result{eventwire.Refused}}, want: []string{"containers a-1", "record a-1 refused"}},
		{name: "but not for an unanswered one, which it does not send again",
			script: evictionScript{plans: []evictionwire.Plan{signal("a-1")}, results: []eventwire.Result{""}}, want: []string{"containers a-1"}},
		{name: "has a worker disarm an unanswered preemption",
			script: evictionScript{plans: []evictionwire.Plan{preempt}, results: []eventwire.Result{""}}, want: []string{"containers a-1"}, progress: evictionwire.Progress{NoPreemption: true}, restores: 1},
		{name: "preempts no more after a failure",
			script: evictionScript{plans: []evictionwire.Plan{preempt}, results: []eventwire.Result{eventwire.Failed}}, want: []string{"containers a-1", "record a-1 failed"}, progress: evictionwire.Progress{NoPreemption: true}},
		{name: "does not take a refused close for a try",
			script: evictionScript{plans: []evictionwire.Plan{closing}, results: []eventwire.Result{eventwire.Refused}}, want: []string{"close"}},
		{name: "kills no application over the fleet's limit",
			script: evictionScript{plans: []evictionwire.Plan{planFor(eventwire.StageApplication, eventwire.ByKill, "a"), closing}, denied: []string{"a"}}, want: []string{"a is over 10"}},
		{name: "gives up on orders that come to nothing",
			script: evictionScript{plans: slices.Repeat([]evictionwire.Plan{closing}, 9), results: slices.Repeat([]eventwire.Result{eventwire.Refused}, 9)}, want: slices.Repeat([]string{"close"}, 4)},
	} {
		t.Run(c.name, func(t *testing.T) {
			e := c.script.on(newScriptOf(t, self.EvictionID()))
			e.env.ExecuteWorkflow(evictionwire.Workflow, evictionwire.EvictionState{Node: self})
			if err := e.env.GetWorkflowError(); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(c.want, e.log) + cmp.Diff(c.progress, e.progress); diff != "" {
				t.Error(diff)
			}
			if len(e.restores) != c.restores || c.restores > 0 && (e.restores[0].Baseline != closed || e.restores[0].Only != baseline) {
				t.Errorf("the restores are %+v", e.restores)
			}
		})
	}
}

func TestALimitThatCannotBeCheckedIsNotCalledReached(t *testing.T) {
	e := (&evictionScript{plans: []evictionwire.Plan{planFor(eventwire.StageApplication, eventwire.ByKill, "a")}, unanswered: "a"}).on(newScriptOf(t, self.EvictionID()))
	e.env.ExecuteWorkflow(evictionwire.Workflow, evictionwire.EvictionState{Node: self})
	var result evictionwire.EvictionResult
	if err := e.env.GetWorkflowResult(&result); err != nil || len(e.log) > 0 || !strings.Contains(result.Reason, "could not be checked") {
		t.Errorf("got %+v and %v after %v", result, err, e.log)
	}
}

func TestANodeRunsOneEvictionAtATimeAndOutlastsIt(t *testing.T) {
	s := newScript(t)
	e := (&evictionScript{plans: append(slices.Repeat([]evictionwire.Plan{{Stage: eventwire.StageWait}}, 25), planFor(eventwire.StageClose, ""))}).on(s)
	short := func() {
		report := s.report()
		report.Shortage, report.Unverified = evictionwire.ShortOfMemory, true
		report.Kills = []eventwire.Event{{Action: eventwire.ActionEvict, Result: eventwire.Done, Victim: eventwire.Victim{App: "a", Container: "a-1"}}}
		send(s.env, nodewire.UpdateReport, report)
	}
	s.env.RegisterDelayedCallback(short, 40*time.Second)
	s.env.RegisterDelayedCallback(short, 50*time.Second)
	s.env.RegisterDelayedCallback(func() {
		if s.status().Evicting != evictionwire.ShortOfMemory {
			t.Error("the node does not show its eviction")
		}
	}, 55*time.Second)
	state := s.run(nodewire.NodeState{}) // which asks for a new run at 60 s

	if diff := cmp.Diff([]string{"record a-1 done", "record a-1 done", "close"}, e.log); diff != "" || state.Evicting != "" || state.Counters.Evictions != 1 || len(s.orders) > 0 {
		t.Errorf("%s%+v, with the orders %v", diff, state.NodeStatus, s.orders)
	}
}

func TestTaintsAreKeptByTheNode(t *testing.T) {
	s := newScript(t)
	var unknown *error
	var oom capacitywire.Finding
	found := func() {
		report := s.report()
		report.Findings, report.Reading.Capacity = []capacitywire.Finding{oom}, s.status().Intended.Or(baseline)
		send(s.env, nodewire.UpdateReport, report)
	}
	s.then(func() {
		oom = capacitywire.Finding{Key: capacitywire.OOMTaint, Since: s.env.Now(), Seen: s.env.Now()}
		found()
	})
	s.then(func() {
		unknown = send(s.env, nodewire.UpdateTaint, capacitywire.TaintRequest{Key: "Sick"})
		send(s.env, nodewire.UpdateTaint, capacitywire.TaintRequest{Key: capacitywire.HighDiskTaint, For: wire.Duration(time.Hour)})
		send(s.env, nodewire.UpdateUntaint, capacitywire.TaintRequest{Key: capacitywire.OOMTaint})
	})
	s.then(found)
	state := s.run(nodewire.NodeState{})

	s.expectError(unknown, "not a taint")
	if len(state.Taints) != 1 || state.Taints[0].Key != capacitywire.HighDiskTaint || state.Taints[0].Until.Sub(state.Taints[0].Since) != time.Hour {
		t.Errorf("the taints are %+v", state.Taints)
	}
	if len(s.orders) != 1 || s.orders[0].To.Memory != 8192 {
		t.Errorf("the orders are %+v", s.orders)
	}
}
