package e2e

import (
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// The exit statuses of a container that was signalled.
const (
	exitKilled     = 137
	exitTerminated = 143
)

// quietPeriod covers a sample of the containers and two stages, so a kill that is coming comes in it.
const quietPeriod = 8 * time.Second

// evicted returns the containers and applications that the agent has evicted, in order.
func (s fixture) evicted() (ids []string) {
	s.TB.Helper()
	for _, r := range s.audited(audit.Agent, eventwire.ActionEvict, eventwire.Done) {
		ids = append(ids, r.Victim.ID())
	}
	return ids
}

// awaitRecord waits for an actor to audit an eviction of a victim with a result.
func (s fixture) awaitRecord(actor audit.Actor, victim string, result eventwire.Result) (found audit.Record) {
	s.TB.Helper()
	s.Eventually("the eviction of "+victim+" is audited as "+string(result), func() bool {
		for _, found = range s.audited(actor, eventwire.ActionEvict, result) {
			if found.Victim.ID() == victim {
				return true
			}
		}
		return false
	})
	return found
}

// awaitEviction waits until a victim has been evicted, and checks how.
func (s fixture) awaitEviction(victim string, stage eventwire.Stage, method eventwire.Method) audit.Record {
	s.TB.Helper()
	r := s.awaitRecord(audit.Agent, victim, eventwire.Done)
	if r.Stage != stage || r.Method != method || r.TraceID == "" {
		s.TB.Fatalf("want the stage %s, by %s; got %+v", stage, method, r.Event)
	}
	return r
}

// awaitExit waits until a job's master has heard of a container's end, and checks what it heard.
func (s fixture) awaitExit(job hogs, h hog, status int) {
	s.TB.Helper()
	s.Eventually(h.id+" has ended", func() bool {
		exits := stack.Must(job.Exits())(s.TB)
		at := slices.IndexFunc(exits, func(e hadoop.Exit) bool { return e.Container == h.id })
		if at >= 0 && exits[at].Status != status {
			s.TB.Fatalf("%s ended with %d, want %d", h.id, exits[at].Status, status)
		}
		return at >= 0
	})
}

// running asks the NodeManager, which knows without the ResourceManager.
func (s fixture) running(container string) bool {
	s.TB.Helper()
	listed := stack.Must(s.NodeManager.Client().Containers(s.TB.Context()))(s.TB)
	return slices.ContainsFunc(listed, func(c yarn.Container) bool { return c.ID == container && c.State.Running() })
}

// expectVictims waits for the eviction to end. Then these, and no others, have been evicted since the node began.
func (s fixture) expectVictims(want ...string) {
	s.TB.Helper()
	s.Eventually("the eviction is over", func() bool { return s.status().Evicting == "" })
	if got := s.evicted(); !slices.Equal(got, want) {
		s.TB.Fatalf("evicted %v, want %v", got, want)
	}
	s.Eventually("the node's workflow has counted each once", func() bool { return s.status().Counters.Evictions == int64(len(want)) })
}

// expectQuiet checks that nobody else is evicted for a while, and that these hogs run on.
func (s fixture) expectQuiet(survivors ...hog) {
	s.TB.Helper()
	before := s.evicted()
	s.Throughout(quietPeriod, "nobody else is evicted", func() bool {
		return slices.Equal(s.evicted(), before) && !slices.ContainsFunc(survivors, func(h hog) bool { return !s.running(h.id) })
	})
}

func (s fixture) expectKernelKills(want int) {
	s.TB.Helper()
	if kills := stack.Must(s.Cgroup.OOMKills())(s.TB); kills != want {
		s.TB.Fatalf("the kernel has killed %d processes, want %d", kills, want)
	}
}

// appVictims returns what `node history --app` says of an application.
func (s fixture) appVictims(id string) []evictionwire.VictimEvent {
	s.TB.Helper()
	return stack.Decode[[]evictionwire.VictimEvent](s.TB, s.Headroom("node", "history", "--app", id, "--json"))
}

// awaitAppVictims waits until an application's record has these victims as evicted, and nothing else.
func (s fixture) awaitAppVictims(app string, victims ...string) {
	s.TB.Helper()
	s.Eventually("the application's record is whole", func() bool {
		return slices.EqualFunc(s.appVictims(app), victims, func(c evictionwire.VictimEvent, id string) bool {
			return c.Victim.ID() == id && c.Result == eventwire.Done && c.Host == host
		})
	})
}
