package guard

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
)

func TestLifeOfAClaim(t *testing.T) {
	began, victims := time.Unix(1000, 0), []eventwire.Victim{{Container: "a", Memory: 100}}
	type step func(*list)
	at := func(seconds time.Duration, left *host.Ending) step {
		return func(l *list) { l.update("a", left, began.Add(seconds*time.Second)) }
	}
	killed := func(reached bool) step {
		return func(l *list) { l.recordKill(victims[0], reached, began.Add(20*time.Second)) }
	}
	released := func(l *list) { l.release(victims) }
	ordered := func(l *list) { l.claim(l.generation, victims, true, began) }
	holding := func(memory wire.MiB) *host.Ending { return &host.Ending{Visible: memory} }

	const gone, stuck = -1, -2
	for name, test := range map[string]struct {
		steps []step
		want  wire.MiB
	}{
		"it holds what it is seen to":               {[]step{at(1, holding(70))}, 70},
		"one that cannot be read keeps its size":    {[]step{at(1, nil)}, 100},
		"one that is exiting keeps its last size":   {[]step{at(1, holding(70)), at(2, &host.Ending{Visible: 5, Hiding: true})}, 70},
		"it leaves when it has gone":                {[]step{at(1, &host.Ending{Gone: true})}, gone},
		"without SIGKILL it lapses":                 {[]step{at(30, holding(70))}, gone},
		"SIGKILL starts the wait anew":              {[]step{killed(true), at(49, holding(70))}, 70},
		"one that outlasts SIGKILL is stuck":        {[]step{killed(true), at(50, holding(70))}, stuck},
		"one that is stuck still leaves":            {[]step{killed(true), at(50, nil), at(99, &host.Ending{Gone: true})}, gone},
		"a failed SIGKILL frees nothing":            {[]step{killed(false), at(21, holding(70))}, stuck},
		"unless YARN has been told to end it":       {[]step{killed(false), ordered, killed(false), at(21, holding(70))}, 70},
		"after a failed SIGKILL it is tried again":  {[]step{killed(false), at(30, holding(70))}, gone},
		"it can be released":                        {[]step{released}, gone},
		"a kill that races with its release counts": {[]step{released, killed(true)}, 100},
		"it cannot be released once it is killed":   {[]step{killed(true), released}, 100},
	} {
		l := &list{claims: map[string]*claim{}}
		l.claim(0, victims, false, began)
		for _, step := range test.steps {
			step(l)
		}
		d := dyingOf(l.copy())
		got, held := d.Held["a"]
		switch {
		case d.Stuck["a"] && !held:
			got = stuck
		case !held:
			got = gone
		}
		if got != test.want {
			t.Errorf("%s: got %d, want %d", name, got, test.want)
		}
	}
}

func TestMarkCopies(t *testing.T) {
	containers := []policy.Container{{ID: "a", Usage: wire.Using(1, 1)}, {ID: "b", Usage: wire.Using(2, 1)}, {ID: "c"}}
	got := Dying{Held: map[string]wire.MiB{"a": 50, "unlisted": 9}, Stuck: map[string]bool{"b": true}}.Mark(containers)
	want := []policy.Container{
		{ID: "a", Usage: wire.Using(50, 1), Dying: true}, {ID: "b", Usage: wire.Using(2, 1), Stuck: true}, {ID: "c"},
		{ID: "unlisted", Usage: wire.Usage{Memory: new(wire.MiB(9))}, Dying: true},
	}
	if diff := cmp.Diff(want, got); diff != "" || *containers[0].Usage.Memory != 1 || containers[0].Dying {
		t.Errorf("Mark() left %+v, and gave:\n%s", containers, diff)
	}
}

func TestAGuardThatHasStoppedLookingFailsItsCheck(t *testing.T) {
	var g Guard
	g.lookedAt.Store(new(time.Now()))
	fresh := g.Check()
	if g.lookedAt.Store(new(time.Now().Add(-time.Minute))); fresh != nil || g.Check() == nil {
		t.Errorf("got %v, and a minute later %v", fresh, g.Check())
	}
}

func TestNoEventIsLostOrWaitedFor(t *testing.T) {
	o := outbox{events: make(chan Event, 2)}
	for i := range 500 {
		if o.post(Event{KernelKills: i}); i == 100 {
			<-o.events
		}
	}
	for i := 1; i < 500; i++ {
		if e := <-o.events; e.KernelKills != i {
			t.Fatalf("event %d came in place of %d", e.KernelKills, i)
		}
	}
}

func TestLimitsNameTheRemedy(t *testing.T) {
	p := Privileges{SharePIDs: true, SignalOthers: true, ReadPIDFiles: true, LockMemory: true, RaisePriority: true, KernelEvents: true}
	if limits := p.Limits(); len(limits) != 1 || !strings.Contains(limits[0], "CAP_SYS_RESOURCE") {
		t.Errorf("Limits() = %q", limits)
	}
}
