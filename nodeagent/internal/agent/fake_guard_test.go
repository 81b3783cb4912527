package agent_test

import (
	"context"
	"maps"
	"syscall"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/guard"
	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
)

// fakeGuard keeps the guard's list, and kills only on a test's cue. internal/node/guard tests the real one.
type fakeGuard struct{ *world }

func (fakeGuard) Run(ctx context.Context)      { <-ctx.Done() }
func (s fakeGuard) Configure(b guard.Settings) { s.set(func() { s.briefing = b }) }
func (s fakeGuard) Events() <-chan guard.Event { return s.events }
func (s fakeGuard) Kills() uint64              { return get(s.world, &s.guardKills) }

func (s fakeGuard) Check() error { return get(s.world, &s.guardErr) }

func (s fakeGuard) Dying() guard.Dying {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.claims, func(id string, at time.Time) bool { return s.number(id) < 0 || time.Since(at) > 30*time.Second })
	dying := guard.Dying{Generation: s.generation, Held: map[string]wire.MiB{}}
	for id := range s.claims {
		dying.Held[id] = s.containers[s.number(id)].used
	}
	return dying
}

func (s fakeGuard) Claim(generation uint64, victims []eventwire.Victim) bool {
	if before := get(s.world, &s.onClaim); before != nil {
		before()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if generation != s.generation {
		return false
	}
	s.generation++
	for _, v := range victims {
		s.claims[v.Container] = time.Now()
	}
	return true
}

func (s fakeGuard) Release(victims []eventwire.Victim) {
	for _, v := range victims {
		s.set(func() { delete(s.claims, v.Container) })
	}
}

func (s fakeGuard) Signal(v eventwire.Victim, signal syscall.Signal) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.kill(map[syscall.Signal]string{syscall.SIGTERM: "direct term", syscall.SIGKILL: "direct kill"}[signal], v.Container, signal == syscall.SIGTERM) {
		return host.ErrNoProcess
	}
	return nil
}

// guardKill is the guard at the critical level. It reports whether it was armed.
func (w *world) guardKill(n int) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.briefing.Armed {
		w.guardKills, w.generation, w.claims[containerID(n)] = w.guardKills+1, w.generation+1, time.Now()
		w.kill("guard", containerID(n), false)
	}
	victim := eventwire.Victim{Container: containerID(n), App: appID(n)}
	w.events <- guard.Event{
		Time: time.Now(), Shadow: !w.briefing.Armed, Plan: evictionwire.Plan{Stage: eventwire.StageExtremeKill, Method: eventwire.ByGuard, Victims: []eventwire.Victim{victim}},
	}
	return w.briefing.Armed
}
