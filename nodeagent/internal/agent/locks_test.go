package agent_test

import (
	"context"
	"errors"
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
)

// hang makes the agent's next call of one kind to the ResourceManager take ten minutes, with whatever lock the caller holds.
func (r *rig) hang(lag *time.Duration) {
	r.set(func() { *lag = 10 * time.Minute })
	time.Sleep(61 * time.Second)
	r.set(func() { *lag = 0 })
}

func TestAnEvictionDoesNotWaitForACallThatHangs(t *testing.T) {
	for name, c := range map[string]struct {
		hang func(*rig)
		want string
	}{
		"about the node": {func(r *rig) { r.hang(&r.rmLag) }, "direct term 3"},
		"about an application": {func(r *rig) {
			r.set(func() { r.containers = append(r.containers, &container{}) })
			r.hang(&r.applicationLag)
		}, "term 3"},
	} {
		t.Run(name, func(t *testing.T) {
			timeline(t, func(r *rig) {
				r.crowded()
				r.favourNewest()
				r.stageOrder()
				c.hang(r)
				began := time.Now()
				_, err := r.agent.Evict(t.Context(), r.nextOrder())
				if r.must(err); time.Since(began) > 30*time.Second {
					t.Errorf("the survey and the stage took %v", time.Since(began))
				}
				r.expectKills(0, c.want)
			})
		})
	}
}

func TestVictimsAreRankedAfreshWhileACallAboutTheNodeHangs(t *testing.T) {
	timeline(t, func(r *rig) {
		r.crowded()
		r.favourNewest()
		r.stageOrder()
		r.hang(&r.rmLag)
		r.set(func() { r.containers[3].priority = 5 })
		_, err := r.agent.Evict(t.Context(), r.nextOrder())
		r.must(err)
		r.expectKills(0, "direct term 2")
	})
}

func TestClosingANodeDoesNotWaitForACallThatHangs(t *testing.T) {
	timeline(t, func(r *rig) {
		r.crowded()
		r.hang(&r.rmLag)
		r.raiseUsage(91_000)
		order, began := r.nextOrder(), time.Now()
		events, err := r.agent.Evict(t.Context(), order)
		if r.must(err); events[0].Action != eventwire.ActionClose || events[0].Result != eventwire.Failed || time.Since(began) > 10*time.Second {
			t.Errorf("after %v: %+v", time.Since(began), events)
		}
	})
}

func TestAWaitForAnEarlierStageEndsWithItsContext(t *testing.T) {
	timeline(t, func(r *rig) {
		r.crowded()
		r.favourNewest()
		r.containers[3].linger = time.Hour
		order := r.stageOrder()
		var first sync.WaitGroup
		defer first.Wait()
		first.Go(func() { _, _ = r.agent.Evict(t.Context(), order) }) // it has no error to give
		synctest.Wait()

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		began := time.Now()
		_, surveyErr := r.agent.Survey(ctx, order.Progress)
		events, err := r.agent.Evict(ctx, order)
		if r.must(err); !errors.Is(surveyErr, context.DeadlineExceeded) || events[0].Result != eventwire.Refused || time.Since(began) > time.Second {
			t.Errorf("after %v: %v, and %+v", time.Since(began), surveyErr, events)
		}
	})
}

func TestGivingBackWaitsForTheFileLock(t *testing.T) {
	timeline(t, func(r *rig) {
		r.grown()
		unlock, err := r.dir.LockResizes(t.Context())
		r.must(err)
		leaseEnds["shadow mode"](r)
		r.after(15*time.Second, atCap)
		unlock()
		r.after(time.Second, baseline)
	})
}

func TestALockThatIsNeverReleasedKeepsNoNodeFromItsBaseline(t *testing.T) {
	timeline(t, func(r *rig) {
		r.grown()
		unlock, err := r.dir.LockResizes(t.Context())
		r.must(err)
		defer unlock()
		leaseEnds["shadow mode"](r)
		r.after(time.Minute, baseline)
	})
}

func TestGivingBackDoesWithoutAStateDirectoryThatIsGone(t *testing.T) {
	timeline(t, func(r *rig) {
		r.grown()
		r.must(os.RemoveAll(string(r.dir)))
		r.must(r.stop())
		r.after(0, baseline)
	})
}
