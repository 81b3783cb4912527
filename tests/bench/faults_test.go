package bench

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/headroom-scheduler/headroom/tests/faults"
	"github.com/headroom-scheduler/headroom/tests/faults/plan"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

var (
	faultSeed    = flag.Uint64("faults.seed", 1, "of the faults")
	faultCount   = flag.Int("faults.count", 100, "the least number of faults; each kind comes at least once")
	faultMutants = flag.Bool("faults.mutants", true, "also run the agents that lack a safeguard")
)

type faultsResult struct {
	Seed uint64 `json:"seed"`
	faults.Result
	Mutants map[string]faults.Result `json:"mutants"`
}

// BenchmarkFaults fails on a violation, on a run that proves nothing, and on a mutant that is not caught.
func BenchmarkFaults(b *testing.B) {
	recipe := plan.Recipe{Seed: *faultSeed, Faults: *faultCount, Deck: plan.Deck(), Outages: plan.Outages(), Longest: 10 * time.Second}
	result := faultsResult{Seed: recipe.Seed, Mutants: map[string]faults.Result{}}
	// Each stack ends with its own part.
	b.Run("product", func(b *testing.B) {
		result.Result = faults.Run(b, "product", recipe.Draw())
		for _, violation := range result.Found {
			b.Error(violation)
		}
		stack.Check(b, result.Vacuous(recipe))
	})
	if result.Faults == 0 {
		b.FailNow()
	}
	for _, m := range faults.Mutants() {
		if !*faultMutants {
			break
		}
		b.Run(m.Name, func(b *testing.B) {
			r := faults.Run(b, m.Name, m.Rounds, m.Edit)
			if result.Mutants[m.Name] = r; r.ViolationsByKind[m.Breaks] == 0 {
				b.Errorf("the checker found no %s; the logs are in %s", m.Breaks, r.Logs)
			}
		})
	}
	save(b, "faults", result)

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	row := func(name string, r faults.Result) {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\t%v\n", name, r.Seconds, r.Faults, r.Resizes, r.Evictions, r.Violations, slices.Sorted(maps.Keys(r.ViolationsByKind)))
	}
	fmt.Fprintln(table, "\nagent\tseconds\tfaults\tresizes\tevictions\tviolations\tof the kinds")
	row(fmt.Sprint("the product, seed ", result.Seed), result.Result)
	for _, name := range slices.Sorted(maps.Keys(result.Mutants)) {
		row(name, result.Mutants[name])
	}
	stack.Check(b, table.Flush())
}
