package observe

import (
	"context"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

// maxDepartures bounds those that nobody has taken.
const maxDepartures = 1024

// Departure is a container that has left the NodeManager's list.
type Departure struct {
	// Container is as it was last seen, and Time is when it was first missed.
	policy.Container
	Time time.Time
	// PreemptedBefore is how many containers YARN had preempted of its application, when that was last read.
	PreemptedBefore int
	// InDoubt is true if its exit status could not be read, so that it may have ended by itself.
	InDoubt bool
}

// noteDepartures compares a new list with the last. The caller holds o.mu.
func (o *Observer) noteDepartures(side nodeManagerSide) {
	if !side.run.SameNodeManager(o.local.run) {
		return
	}
	apps := *o.apps.Load()
	for _, c := range o.local.containers {
		if _, listed := o.tracked[c.ID]; !listed && len(o.departures) < maxDepartures {
			o.departures = append(o.departures, Departure{Container: c, Time: side.at, PreemptedBefore: apps[c.App].Preempted})
		}
	}
}

// TakeDepartures returns the containers that have left since the last call, without those that are known to have
// ended otherwise than by the ResourceManager's order. Call it after each sample: the NodeManager soon forgets.
func (o *Observer) TakeDepartures(ctx context.Context) (taken []Departure) {
	o.mu.Lock()
	departures := o.departures
	o.departures = nil
	o.mu.Unlock()
	statuses, errs := inParallel(departures, func(d Departure) (int, error) { return o.NodeManager.ExitStatus(ctx, d.ID) })
	for i, d := range departures {
		if d.InDoubt = errs[i] != nil; d.InDoubt || statuses[i] == yarn.KilledByResourceManager {
			taken = append(taken, d)
		}
	}
	return taken
}
