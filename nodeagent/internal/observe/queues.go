package observe

import (
	"context"
	"maps"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy/eviction"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

// The ages at which the scheduler's queues are read again. Every agent asks, and the reply is large.
const (
	queuesUnneeded = time.Hour        // while YARN gives each application's full path
	queuesNeeded   = 10 * time.Minute // while it gives some only a last name
	queuesInDoubt  = time.Minute      // after a failure, for a name that they lack, and before an eviction
)

// queueTree is what the ResourceManager last said of its queues.
type queueTree struct {
	queues  yarn.Queues
	triedAt time.Time
	err     error
}

// LearnQueues reads the scheduler's queues if they are due, and finds each application's among them.
// It returns the latest outcome. After a failure, applications are still looked up in the earlier tree.
func (o *Observer) LearnQueues(ctx context.Context, evicting bool) (yarn.Queues, error) {
	if err := o.learning.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer o.learning.Release(1)
	tree, apps := &o.tree, *o.apps.Load()
	if now := o.Now(); tree.triedAt.IsZero() || now.Sub(tree.triedAt) >= tree.maxAge(apps, evicting) {
		queues, err := o.ResourceManager.Queues(ctx)
		if tree.triedAt, tree.err = now, err; err == nil {
			tree.queues = queues
			o.publish(maps.Clone(apps))
		}
	}
	return tree.queues, tree.err
}

func (t queueTree) maxAge(apps applications, evicting bool) time.Duration {
	if t.err != nil {
		return queuesInDoubt
	}
	age := queuesUnneeded
	for _, app := range apps {
		switch {
		case app.Queue == "" || eviction.IsQueuePath(app.Queue):
		case evicting || len(t.queues.Named(app.Queue)) == 0:
			return queuesInDoubt
		default:
			age = queuesNeeded
		}
	}
	return age
}

// place returns a queue's full path, or else its name and the several queues that have it, if any do.
func (t queueTree) place(name string) (queue string, possible []string) {
	if eviction.IsQueuePath(name) {
		return name, nil
	}
	if possible = t.queues.Named(name); len(possible) == 1 {
		return possible[0], nil
	}
	return name, possible
}
