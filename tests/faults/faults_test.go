package faults

import (
	"flag"
	"os"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/tests/faults/check"
	"github.com/headroom-scheduler/headroom/tests/faults/plan"
	"github.com/headroom-scheduler/headroom/tests/faults/variant"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

var seed = flag.Uint64("seed", 1, "of the short run's faults")

func TestMain(m *testing.M) {
	stack.Isolate()
	os.Exit(m.Run())
}

// TestShortRun has the product's own binary, and leaves out what is slow to build or to repair: the clock, and YARN's JVMs.
func TestShortRun(t *testing.T) {
	recipe := plan.Recipe{Seed: *seed, Longest: 3 * time.Second, Outages: []plan.Kind{{Action: plan.Kill, Target: plan.Worker}}, Deck: []plan.Kind{
		{Action: plan.Kill, Target: plan.Agent},
		{Action: plan.Freeze, Target: plan.Agent},
		{Action: plan.Rival, Target: plan.Agent},
		{Action: plan.Freeze, Target: plan.Temporal},
		{Action: plan.Flush, Target: plan.Redis},
		{Action: plan.Drop, Target: plan.AgentToResourceManager},
		{Action: plan.Slow, Target: plan.AgentToTemporal},
		{Action: plan.Fill, Target: plan.Disk},
		{Action: plan.Repeat, Target: plan.Orders},
		{Action: plan.Stale, Target: plan.Orders},
	}}
	result := Run(t, "short", recipe.Draw())
	t.Logf("%+v", result)
	for _, violation := range result.Found {
		t.Error(violation)
	}
	stack.Check(t, result.Vacuous(recipe))
}

// TestMutationsApply tells of a change to the agent that would fail the benchmark, without building anything.
func TestMutationsApply(t *testing.T) {
	for _, m := range Mutants() {
		if _, err := variant.Apply(stack.Root(t), []variant.Edit{m.Edit}); err != nil {
			t.Errorf("%s: %v", m.Name, err)
		}
	}
}

func TestAVacuousRunFails(t *testing.T) {
	kill := plan.Kind{Action: plan.Kill, Target: plan.Redis}
	for name, lose := range map[string]func(*Result){
		"":          func(*Result) {},
		"growth":    func(r *Result) { r.Growths = 0 },
		"eviction":  func(r *Result) { r.Evictions = 0 },
		"the fault": func(r *Result) { r.FaultsByKind = nil },
	} {
		r := Result{FaultsByKind: map[string]int{kill.String(): 1}, Counts: check.Counts{Growths: 1, Shrinks: 1, Evictions: 1, Killed: 1, QuietRestarts: 1}}
		lose(&r)
		if err := r.Vacuous(plan.Recipe{Deck: []plan.Kind{kill}}); (err == nil) != (name == "") {
			t.Errorf("without %q: %v", name, err)
		}
	}
}
