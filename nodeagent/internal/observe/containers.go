package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

// launchGrace is how long YARN may list a container as running while it has no
// process. After that we must be looking in the wrong place.
const launchGrace = 15 * time.Second

type nodeManagerSide struct {
	run         wire.YARNNode // its node id and start
	baseline    wire.Size     // of that run
	provisional bool          // the baseline is an earlier config's
	capacity    wire.Size

	containers []policy.Container // replaced whole, never changed
	unreadable error              // why the list may be short, or the first container that could not be measured

	at  time.Time
	err error
}

// tracked is what one sample of a container leaves for the next.
type tracked struct {
	at      time.Time // of cpuTime
	cpuTime time.Duration
	vcores  *float64
	age     time.Duration
	// missingSince is when it was first seen running without a process.
	missingSince time.Time
}

// SampleContainers asks the NodeManager for its containers, and measures them.
func (o *Observer) SampleContainers(ctx context.Context) {
	o.listing.Lock()
	defer o.listing.Unlock()
	side, err := o.identify(ctx)
	if err == nil {
		err = o.list(ctx, &side)
	}
	side.err = err
	o.mu.Lock()
	defer o.mu.Unlock()
	o.noteDepartures(side)
	o.local = side
	o.local.containers = o.ranked(side.containers)
}

// SetOOMScores gives the processes of each container an oom_score_adj, and returns the first failure.
func (o *Observer) SetOOMScores(score func(policy.Container) int) (err error) {
	o.listing.Lock()
	defer o.listing.Unlock()
	for _, c := range o.View().Snapshot.Containers {
		if c.Usage.Memory != nil && *c.Usage.Memory > 0 {
			err = cmp.Or(err, o.Containers.SetOOMScore(host.ContainerRef{ID: c.ID, App: c.App}, score(c)))
		}
	}
	return err
}

// measure returns the containers with their usage, and why the first unknown one is unknown.
func (o *Observer) measure(listed []yarn.Container, now time.Time) (containers []policy.Container, unreadable error) {
	refs := make([]host.ContainerRef, len(listed))
	for i, c := range listed {
		refs[i] = host.ContainerRef{ID: c.ID, App: c.App}
	}
	containers = make([]policy.Container, len(listed))
	next, requests := make(map[string]tracked, len(listed)), make(map[string]wire.Size, len(listed))
	for i, reading := range o.Containers.Read(refs) {
		c, t := listed[i], o.tracked[listed[i].ID]
		usage, err := t.advance(c.State, reading, now)
		unreadable = cmp.Or(unreadable, err)
		next[c.ID] = t
		requests[c.ID] = c.Request
		containers[i] = policy.Container{
			ID: c.ID, App: c.App, Request: c.Request, Opportunistic: c.Opportunistic, Usage: usage, AgeSeconds: new(math.Round(t.age.Seconds())),
		}
		if !c.State.Running() {
			containers[i].State = string(c.State)
		}
	}
	o.requests.Store(&requests)
	o.tracked = next
	return containers, unreadable
}

// advance takes in a reading, and returns the container's usage.
func (t *tracked) advance(state yarn.ContainerState, r host.ContainerReading, now time.Time) (wire.Usage, error) {
	if errors.Is(r.Err, host.ErrNoProcess) {
		if !state.Running() || t.missingSince.IsZero() {
			t.missingSince = now
		}
		if now.Sub(t.missingSince) > launchGrace {
			return wire.Usage{}, fmt.Errorf("%w, though YARN lists it as running; check yarn.local_dirs, and that the agent sees the NodeManager's processes", r.Err)
		}
		return wire.Using(0, 0), nil // it is about to start, or has just ended
	}
	if r.Err != nil {
		return wire.Usage{}, r.Err
	}

	t.missingSince, t.age = time.Time{}, r.Age
	switch elapsed := now.Sub(t.at); {
	case t.at.IsZero():
		// Its whole life so far has to stand in for the last few seconds.
		t.at, t.cpuTime, t.vcores = now, r.CPUTime, new(cores(r.CPUTime, max(r.Age, time.Second)))
	case elapsed >= time.Second: // over less, the kernel's ticks are too coarse
		t.at, t.cpuTime, t.vcores = now, r.CPUTime, new(cores(r.CPUTime-t.cpuTime, elapsed))
	}
	return wire.Usage{Memory: &r.Used, VCores: t.vcores}, nil
}

func (o *Observer) describeContainers(v *View) {
	side, s := &o.local, &v.Snapshot
	v.YARN = side.run
	s.Baseline = o.Baseline.Or(side.baseline)
	v.BaselineStated = side.provisional || o.Baseline != wire.Size{}
	s.Capacity = side.capacity
	s.Containers = side.containers
	v.NodeManagerErr = staleness(side.err, side.at, v.Time, containerStale)
	if v.ContainersErr = side.unreadable; v.NodeManagerErr != nil || v.ContainersErr != nil {
		return
	}
	var memory wire.MiB
	var vcores float64
	for _, c := range side.containers {
		memory, vcores = memory+*c.Usage.Memory, vcores+*c.Usage.VCores
	}
	s.YARNUsage = wire.Using(memory, math.Round(1000*vcores)/1000)
}
