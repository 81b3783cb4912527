package spark

import (
	"context"
	"sync"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
)

const (
	// rolloutFresh is how long a worker uses its last reading of the rollout, and so how long a rollback takes to reach new jobs.
	rolloutFresh   = 2 * time.Second
	rolloutTimeout = 2 * time.Second
)

// rolloutReading is the last reading of the rollout of memory retries, or its failure.
type rolloutReading struct {
	sync.Mutex
	rollout rolloutwire.Rollout
	err     error
	at      time.Time
}

// CurrentRollout returns the rollout of memory retries, as it was at most a few seconds ago.
func (a *Activities) CurrentRollout(ctx context.Context) (rolloutwire.Rollout, error) {
	last := &a.rollout
	last.Lock()
	defer last.Unlock()
	if time.Since(last.at) > rolloutFresh {
		// Other callers share this answer, so it must not fail because this caller gave up.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), rolloutTimeout)
		defer cancel()
		last.rollout, last.err = a.Workflows.Rollout(ctx, rolloutwire.SparkRetries)
		last.at = time.Now()
	}
	return last.rollout, last.err
}
