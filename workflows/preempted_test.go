package workflows_test

import (
	"testing"

	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
)

func TestARecordHasNoMorePreemptionsThanYARNCounted(t *testing.T) {
	s := newAppScript(t)
	claims := func(count int, ids []string, want ...string) {
		r := evictionwire.EvictionRequest{App: "a", Limit: count}
		for _, id := range ids {
			r.Victims = append(r.Victims, victim(id, eventwire.ByScheduler, eventwire.Done, 1))
		}
		s.expectGrant(r, want...)
	}
	s.records(victim("ordered", eventwire.ByPreemption, eventwire.Done, 0), victim("signalled", eventwire.BySignal, eventwire.Done, 0))
	claims(1, []string{"1"})
	claims(3, []string{"1", "2", "3"}, "1", "2")
	claims(3, []string{"2"}, "2") // again, after a lost answer
	claims(3, []string{"4"})
	s.asks(2, []string{"5"}, "5") // The signal budget is untouched.
	if got := s.end().Evictions; len(got) != 5 {
		t.Errorf("the record has %+v", got)
	}
}
