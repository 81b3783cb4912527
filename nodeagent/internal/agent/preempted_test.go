package agent_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

// endings are what YARN and the applications' records know of ended containers.
type endings struct {
	// exits lacks those that the NodeManager has forgotten.
	exits map[string]int
	// preempted is YARN's count for each application, of which other nodes have entered some.
	preempted, entered int
}

func (n nodeManager) ExitStatus(_ context.Context, id string) (int, error) {
	if status, known := get(n.world, &n.exits)[id]; known {
		return status, nil
	}
	return 0, errDown
}

func (r resourceManager) Preempted(context.Context, string) (int, error) {
	return get(r.world, &r.preempted), get(r.world, &r.rmErr)
}

func (p plane) RequestEviction(_ context.Context, r evictionwire.EvictionRequest) (granted []string, _ error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range r.Victims {
		if p.planeErr == nil && p.entered < r.Limit {
			granted, p.entered = append(granted, c.Victim.ID()), p.entered+1
		}
	}
	return granted, p.planeErr
}

func TestPreemptionAfterALowering(t *testing.T) {
	killed := map[string]int{containerID(2): yarn.KilledByResourceManager}
	const never = 24 * time.Hour
	for name, c := range map[string]struct {
		endings
		loweredAgo time.Duration
		// fault runs as the container ends, and repair three minutes later.
		fault, repair func(*rig)
		want          int
	}{
		"is recorded":                        {endings: endings{exits: killed, preempted: 1}, want: 1},
		"also without its exit status":       {endings: endings{preempted: 1}, want: 1},
		"not long after the last lowering":   {endings: endings{exits: killed, preempted: 1}, loweredAgo: never},
		"not if it ended by itself":          {endings: endings{exits: map[string]int{containerID(2): 0}, preempted: 1}},
		"not if its master handed it back":   {endings: endings{exits: killed}},
		"not if another node has the victim": {endings: endings{exits: killed, preempted: 1, entered: 1}},
		"also without Redis": {
			endings: endings{exits: killed, preempted: 1}, want: 1,
			fault: func(r *rig) { r.cacheErr = errDown },
		},
		"also through an outage": {
			endings: endings{exits: killed, preempted: 1}, want: 1,
			fault:  func(r *rig) { r.cacheErr, r.planeErr, r.rmErr = errDown, errDown, errDown },
			repair: func(r *rig) { r.planeErr, r.rmErr = nil, nil },
		},
	} {
		t.Run(name, func(t *testing.T) {
			timeline(t, func(r *rig) {
				r.containers = []*container{{used: 1000}, {used: 1000}, {used: 1000}}
				r.start()
				time.Sleep(time.Minute)
				r.set(func() {
					r.endings, r.fleetLimits.LoweredAt, r.containers[2].endsAt = c.endings, time.Now().Add(-c.loweredAgo), time.Now()
					if c.fault != nil {
						c.fault(r)
					}
				})
				if time.Sleep(3 * time.Minute); c.repair != nil {
					r.set(func() { c.repair(r) })
					time.Sleep(3 * time.Minute)
				}
				r.expectEvictions(c.want, eventwire.ByScheduler)
			})
		})
	}
}

func TestAPreemptionBeforeALoweringIsNotBlamedOnALaterContainer(t *testing.T) {
	for name, c := range map[string]struct{ preempted, want int }{
		"that just ended":        {preempted: 1},
		"unless it is preempted": {preempted: 2, want: 1},
	} {
		t.Run(name, func(t *testing.T) {
			timeline(t, func(r *rig) {
				r.containers = []*container{{used: 1000}, {used: 1000}, {used: 1000, app: appID(1)}}
				r.start()
				time.Sleep(time.Minute)
				r.set(func() { r.preempted, r.containers[1].endsAt = 1, time.Now() })
				time.Sleep(4 * time.Minute)
				r.set(func() {
					r.preempted, r.fleetLimits.LoweredAt, r.containers[2].endsAt = c.preempted, time.Now(), time.Now()
				})
				time.Sleep(3 * time.Minute)
				r.expectEvictions(c.want, eventwire.ByScheduler)
			})
		})
	}
}

func TestLateNewsOfALoweringBlamesTheContainerThatIsKnownToHaveBeenKilled(t *testing.T) {
	timeline(t, func(r *rig) {
		r.containers = []*container{{used: 1000}, {used: 1000}, {used: 1000, app: appID(1)}}
		r.start()
		time.Sleep(time.Minute)
		ended := time.Now()
		r.set(func() {
			r.exits, r.preempted = map[string]int{containerID(2): yarn.KilledByResourceManager}, 1
			r.containers[1].endsAt, r.containers[2].endsAt = ended, ended
		})
		time.Sleep(40 * time.Second)
		r.set(func() { r.fleetLimits.LoweredAt = ended })
		time.Sleep(3 * time.Minute)
		if kills := r.reportedKills(); len(kills) != 1 || kills[0].Victim.Container != containerID(2) {
			t.Errorf("reported %+v", kills)
		}
	})
}

func (r *rig) expectEvictions(want int, method eventwire.Method) {
	r.t.Helper()
	reported, audited, totals := r.reportedKills(), r.recordsOf(eventwire.ActionEvict, eventwire.Done), get(r.world, &r.memo).Totals
	other := slices.ContainsFunc(reported, func(e eventwire.Event) bool { return e.Method != method })
	if other || len(reported) != want || len(audited) != want || totals.SincePolicy.Evictions != int64(want) || (totals.RecentEvictions > 0) != (want > 0) {
		r.t.Errorf("want %d by %s; reported %+v, audited %d, and the totals are %+v", want, method, reported, len(audited), totals)
	}
}

func TestAnOrderedPreemptionCountsOnce(t *testing.T) {
	timeline(t, func(r *rig) {
		r.used, r.containers = 0, []*container{{used: 1000}, {used: 20_000}, {used: 20_000}, {used: 20_000}}
		r.start()
		time.Sleep(time.Minute)
		r.set(func() {
			r.exits, r.preempted = map[string]int{containerID(3): yarn.KilledByResourceManager}, 1
			r.fleetLimits.LoweredAt, r.containers[3].used = time.Now(), 50_000
		})
		time.Sleep(3 * time.Minute)
		r.expectEvictions(1, eventwire.ByPreemption)
	})
}
