package plan

import (
	"reflect"
	"slices"
	"testing"
	"time"
)

func TestDraw(t *testing.T) {
	var last []Round
	for seed := range uint64(50) {
		recipe := Recipe{Seed: seed, Faults: int(seed) * 4, Deck: Deck(), Outages: Outages(), Longest: 10 * time.Second}
		rounds := recipe.Draw()
		if !reflect.DeepEqual(rounds, recipe.Draw()) || reflect.DeepEqual(rounds, last) {
			t.Fatalf("seed %d does not decide the rounds", seed)
		}
		last = rounds

		var kinds []Kind
		for _, round := range rounds {
			outage := round.Outage != Kind{}
			if outage {
				kinds = append(kinds, round.Outage)
			}
			for _, f := range round.Faults {
				if kinds = append(kinds, f.Kind); outage && (f.Target == round.Outage.Target || needsLease(f.Kind)) {
					t.Errorf("seed %d has a round that cannot end: %v", seed, round)
				}
			}
		}
		if len(kinds) < recipe.Faults {
			t.Errorf("seed %d has %d faults, want %d", seed, len(kinds), recipe.Faults)
		}
		for _, kind := range slices.Concat(Deck(), Outages()) {
			if !slices.Contains(kinds, kind) {
				t.Errorf("seed %d lacks %v", seed, kind)
			}
		}
	}
}
