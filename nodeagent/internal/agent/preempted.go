package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy/eviction"
	"github.com/headroom-scheduler/headroom/internal/policy/fleet"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/observe"
)

const (
	// doubtWait lets containers that are known to have been killed, on any node, take YARN's count first.
	doubtWait = 15 * time.Second
	// newsWait is how long word of a lowering may take to come round, through its node's workflow and the sweep.
	newsWait = 90 * time.Second
	// suspectRetry follows a lookup that failed.
	suspectRetry = 30 * time.Second
)

// suspect is a container that YARN may have preempted because Headroom lowered capacity.
type suspect struct {
	observe.Departure
	due time.Time
	// counted is true once YARN's count of its application's preemptions was seen to have risen.
	counted bool
	// newsBy is when to stop waiting for word of a lowering.
	newsBy time.Time
}

// watchPreemptions records the containers that YARN's own preemption ends after a lowering. YARN names them only
// to their masters, so it takes three things: the ResourceManager ended the container, its count of the application's
// preemptions has risen, and the application's record, which all nodes share, has fewer of them than that count.
func (a *Agent) watchPreemptions(ctx context.Context) {
	// Exit statuses are read apart from the rest, which may wait for the ResourceManager or Temporal.
	found := make(chan suspect, maxUnreported)
	var reading sync.WaitGroup
	defer reading.Wait()
	reading.Go(func() { whenever(ctx, a.listed.departures, func(ctx context.Context) { a.findSuspects(ctx, found) }) })

	var suspects []suspect
	every(ctx, observe.ContainerInterval, func(ctx context.Context) {
		for len(found) > 0 && len(suspects) < maxUnreported {
			suspects = append(suspects, <-found)
		}
		suspects = a.settleSuspects(ctx, suspects)
	})
}

func (a *Agent) findSuspects(ctx context.Context, found chan<- suspect) {
	killed, unknown := a.Observer.TakeDepartures(ctx)
	for i, d := range slices.Concat(killed, unknown) {
		s := suspect{Departure: d, due: d.Time}
		if i >= len(killed) {
			s.due = s.due.Add(doubtWait)
		}
		select {
		case found <- s:
		default: // after a long outage
		}
	}
}

// settleSuspects records or drops those that are due, and returns the rest.
func (a *Agent) settleSuspects(ctx context.Context, suspects []suspect) (left []suspect) {
	now, evicting := a.Now(), a.checkpointed().Evicting
	byApp := map[string][]suspect{}
	for _, s := range suspects {
		switch {
		case a.book.WasEvicted(s.ID): // it is on record as a victim
		case now.Before(s.due), slices.ContainsFunc(evicting, func(e eventwire.Event) bool { return e.Victim.ID() == s.ID }):
			left = append(left, s)
		default:
			byApp[s.App] = append(byApp[s.App], s)
		}
	}
	fleetLimits := sync.OnceValues(func() (fleetwire.Limits, error) {
		ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
		defer cancel()
		return a.Control.FleetLimits(ctx)
	})
	var failures error
	for _, group := range byApp {
		waiting, err := a.settleApp(ctx, group, fleetLimits)
		for i := 0; err != nil && i < len(waiting); i++ {
			waiting[i].due, waiting[i].newsBy = now.Add(suspectRetry), time.Time{}
		}
		left, failures = append(left, waiting...), cmp.Or(failures, err)
	}
	if len(byApp) > 0 && ctx.Err() == nil {
		a.troubles.note("find out whether YARN has preempted containers", failures)
	}
	return left
}

// settleApp takes the suspects of one application, and returns those that must wait.
func (a *Agent) settleApp(ctx context.Context, group []suspect, askFleet func() (fleetwire.Limits, error)) ([]suspect, error) {
	group, err := a.countPreemptions(ctx, group)
	if err != nil || len(group) == 0 {
		return group, err
	}
	now := a.Now()
	a.mu.Lock()
	fleetLimits := a.heard.Limits
	a.mu.Unlock()
	var ours, waiting []suspect
	for _, s := range group {
		if s.newsBy.IsZero() {
			s.newsBy = now.Add(newsWait)
		}
		overdue := !now.Before(s.newsBy)
		if _, lowered := fleet.LoweredBefore(fleetLimits, s.Time); !lowered && overdue {
			// Without Redis, an agent hears little.
			if fleetLimits, err = askFleet(); err != nil {
				return group, err
			}
		}
		if _, lowered := fleet.LoweredBefore(fleetLimits, s.Time); lowered {
			ours = append(ours, s)
		} else if !overdue {
			waiting = append(waiting, s)
		}
	}
	if err := a.recordPreempted(ctx, ours, fleetLimits); err != nil {
		return append(waiting, ours...), err
	}
	return waiting, nil
}

// countPreemptions drops the suspects since whose time YARN has preempted nothing of their application.
func (a *Agent) countPreemptions(ctx context.Context, group []suspect) ([]suspect, error) {
	if !slices.ContainsFunc(group, func(s suspect) bool { return !s.counted }) {
		return group, nil
	}
	count, err := a.preemptedOf(ctx, group[0].App)
	if err != nil {
		return group, err
	}
	for i := range group {
		group[i].counted = count > group[i].PreemptedBefore
	}
	return slices.DeleteFunc(group, func(s suspect) bool { return !s.counted }), nil
}

// preemptedOf reads YARN's count, which is none for an application that it has forgotten.
func (a *Agent) preemptedOf(ctx context.Context, app string) (int, error) {
	count, err := a.Observer.ResourceManager.Preempted(ctx, app)
	if errors.Is(err, yarn.ErrUnknownApplication) {
		return 0, nil
	}
	return count, err
}

// recordPreempted journals as many of one application's suspects as its record has room for.
func (a *Agent) recordPreempted(ctx context.Context, group []suspect, fleetLimits fleetwire.Limits) error {
	if len(group) == 0 {
		return nil
	}
	ctx, span := a.Tracer.Start(ctx, "preempted")
	defer span.End()
	// Other nodes may have entered later victims since the count was last read.
	count, err := a.preemptedOf(ctx, group[0].App)
	if err != nil {
		return err
	}
	lowered, _ := fleet.LoweredBefore(fleetLimits, group[0].Time)
	plan := evictionwire.Plan{Method: eventwire.ByScheduler, Reason: fmt.Sprintf(
		"YARN preempted it, and Headroom had lowered this node or another at about %s", lowered.UTC().Format("15:04 MST"))}
	request := evictionwire.EvictionRequest{Cluster: a.Node.Cluster, App: group[0].App, Limit: count}
	for _, s := range group {
		plan.Victims = []eventwire.Victim{eviction.Preempted(s.Container)}
		request.Victims = append(request.Victims, evictionwire.VictimEvent{Host: a.Node.Host, Event: a.eventsOf(ctx, plan, s.Time, eventwire.Done)[0]})
	}
	asking, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	granted, err := a.Control.RequestEviction(asking, request)
	var events []eventwire.Event
	for _, c := range request.Victims {
		if slices.Contains(granted, c.Victim.ID()) {
			events = append(events, c.Event)
		}
	}
	if len(events) > 0 {
		a.journalKills(ctx, events, a.assess().rationale(plan))
	}
	return err
}
