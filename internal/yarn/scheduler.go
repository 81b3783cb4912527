package yarn

import (
	"context"
	"errors"
	"net/url"
	"sync"
	"time"
)

// ErrSchedulerStarting means that the ResourceManager has not yet published what
// Scheduler needs. It does so within about 10 s of its first node registering.
var ErrSchedulerStarting = errors.New("the scheduler has not yet counted any node")

// Scheduler reads the active ResourceManager's scheduler settings, by a dozen
// small requests that take no scheduler lock. It fails where /conf and /jmx are
// not open to the user, and with ErrSchedulerStarting; Site.Scheduler is the fallback.
//
// CountsVCores is never wrongly true. It is wrongly false on a cluster so small
// that no queue allows its application masters more than one vcore in all.
func (rm *ResourceManager) Scheduler(ctx context.Context) (_ Scheduler, err error) {
	defer annotate(&err, "read the scheduler's settings")
	return onActive(ctx, rm, func(ctx context.Context, d daemon) (Scheduler, error) {
		// A standby serves /conf and /jmx too, with no queues behind them.
		if _, err := activeInfo(ctx, d); err != nil {
			return Scheduler{}, err
		}
		return d.settings(ctx).scheduler(func() (bool, error) { return usesDominantCalculator(ctx, d) })
	})
}

// schedulerLife is how long RecentScheduler keeps an answer.
const schedulerLife = time.Minute

type recentScheduler struct {
	sync.Mutex
	value Scheduler
	at    time.Time
}

// RecentScheduler is Scheduler for a caller who asks for many nodes in turn.
func (rm *ResourceManager) RecentScheduler(ctx context.Context) (_ Scheduler, err error) {
	recent := &rm.scheduler
	recent.Lock()
	defer recent.Unlock()
	if time.Since(recent.at) > schedulerLife {
		if recent.value, err = rm.Scheduler(ctx); err == nil {
			recent.at = time.Now()
		}
	}
	return recent.value, err
}

// usesDominantCalculator tells CapacityScheduler's calculator by its arithmetic,
// because no API names it: capacity-scheduler.xml is not part of /conf. The
// default calculator gives every amount that it computes exactly one vcore, and
// one such amount is each queue's limit for application masters.
func usesDominantCalculator(ctx context.Context, d daemon) (bool, error) {
	const attribute = "Hadoop:service=ResourceManager,name=QueueMetrics,*::AMResourceLimitVCores"
	jmx := request{path: "/jmx", query: url.Values{"get": {attribute}}, limit: maxQueueList}
	queues, err := get[list[struct{ AMResourceLimitVCores number }]](ctx, d.do, jmx, "beans")
	if err != nil {
		return false, err
	}
	var most int64
	for _, queue := range queues {
		most = max(most, queue.AMResourceLimitVCores.value)
	}
	if most == 0 {
		return false, ErrSchedulerStarting
	}
	return most > 1, nil
}
