// Package faults runs the real stack under load through faults, and has the outcome checked.
// Its test is a short run. `make bench B=faults` is the long one.
package faults

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/tests/faults/check"
	"github.com/headroom-scheduler/headroom/tests/faults/plan"
	"github.com/headroom-scheduler/headroom/tests/faults/variant"
	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// Result is what came of a run.
type Result struct {
	Seconds          int                `json:"seconds"`
	Faults           int                `json:"faults"`
	Overlapping      int                `json:"faults_overlapping"`
	FaultsByKind     map[string]int     `json:"faults_by_kind"`
	Violations       int                `json:"violations"`
	ViolationsByKind map[check.Kind]int `json:"violations_by_kind"`
	Found            []check.Violation  `json:"found,omitempty"`
	check.Counts
	// Pauses counts the times that Headroom took a size for someone else's, and had to be resumed.
	Pauses int `json:"pauses"`
	// Logs is the directory that has the evidence.
	Logs string `json:"-"`
}

// Run plays rounds on a stack of its own, with edits to the agent, and keeps the logs under bin/faults/name.
// It fails the test if they cannot all be played, and leaves violations to the caller.
func Run(tb testing.TB, name string, rounds []plan.Round, edits ...variant.Edit) Result {
	tb.Helper()
	prereq.YARN(tb)
	var clock variant.Clock
	if slices.ContainsFunc(rounds, stepsClock) {
		clock, edits = variant.NewClock(tb), slices.Concat(edits, variant.SteppedClock(tb))
	}
	program := stack.Binary(tb, "headroom")
	if len(edits) > 0 {
		program = variant.Build(tb, edits...)
	}
	r := newRig(tb, program, clock)

	// A round without faults comes early, so that there are orders to send again. Only an
	// opening restart comes before it, since that is judged only if no pressure lingers.
	early := 0
	if faults := rounds[0].Faults; len(faults) == 1 && faults[0].Action == plan.Restart {
		early = 1
	}
	err := r.regrow()
	for i, round := range slices.Insert(slices.Clone(rounds), early, plan.Round{Level: plan.Short}) {
		if err != nil {
			break
		}
		fmt.Fprintf(tb.Output(), "%s round %d of %d: %v\n", time.Now().UTC().Format(time.TimeOnly), i, len(rounds), round)
		if err = r.play(round); err == nil {
			err = r.regrow()
		}
	}
	// Once the agent has stopped, its records are whole.
	ctx, cancel := context.WithTimeout(tb.Context(), waitTimeout)
	defer cancel()
	err = cmp.Or(err, r.stopAgent(ctx))

	result := r.judge(name)
	if err != nil {
		tb.Fatalf("%v\nviolations so far: %v\nthe logs are in %s", err, result.Found, result.Logs)
	}
	return result
}

func stepsClock(round plan.Round) bool {
	return slices.ContainsFunc(round.Faults, func(f plan.Fault) bool { return f.Action == plan.Step })
}

func (r *rig) judge(name string) Result {
	e := r.gather()
	result := Result{
		Seconds: int(e.To.Sub(e.From).Seconds()), Faults: len(e.Faults), Found: e.Violations(), Counts: e.Counts(), Pauses: r.pauses,
		FaultsByKind: map[string]int{}, ViolationsByKind: map[check.Kind]int{}, Logs: r.keep(name, e),
	}
	result.Violations = len(result.Found)
	for _, v := range result.Found {
		result.ViolationsByKind[v.Kind]++
	}
	for _, f := range e.Faults {
		result.FaultsByKind[f.String()]++
		if slices.ContainsFunc(e.Faults, func(o check.Fault) bool { return o != f && o.From.Before(f.Healed) && f.From.Before(o.Healed) }) {
			result.Overlapping++
		}
	}
	return result
}

// Vacuous says what a run of a recipe should have seen and has not, without which it proves little.
func (r Result) Vacuous(recipe plan.Recipe) error {
	var missing []error
	need := func(count int, what string) {
		if count == 0 {
			missing = append(missing, errors.New("the run saw no "+what))
		}
	}
	need(r.Growths, "growth")
	need(r.Shrinks, "shrinking")
	need(r.Evictions, "eviction")
	need(r.Killed, "container killed")
	need(r.QuietRestarts, "restart of the agent without pressure")
	if slices.Contains(recipe.Deck, plan.Kind{Action: plan.Step, Target: plan.Clock}) {
		need(r.Skewed, "record made by a stepped clock")
	}
	if slices.Contains(recipe.Outages, plan.Kind{Action: plan.Kill, Target: plan.Agent}) {
		need(r.Restores[string(audit.Worker)], "restore by a worker")
	}
	for _, kind := range slices.Concat(recipe.Deck, recipe.Outages) {
		need(r.FaultsByKind[kind.String()], "fault of the kind "+kind.String())
	}
	return errors.Join(missing...)
}
