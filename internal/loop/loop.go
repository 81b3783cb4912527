// Package loop holds what loops have in common: timers, backoff, and the logging of a failure that lasts.
package loop

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"
)

// Every calls do at once, and then at each interval until the context ends.
func Every(ctx context.Context, interval time.Duration, do func(context.Context)) {
	for tick := time.Tick(interval); ctx.Err() == nil; {
		do(ctx)
		select {
		case <-ctx.Done():
		case <-tick:
		}
	}
}

// Sleep reports whether the time passed before the context ended.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// Detach runs work that a failing disk or the kernel may block for good. The channel
// is closed when the work has returned, or once it has outlasted its context by the timeout.
func Detach(ctx context.Context, timeout time.Duration, work func(context.Context)) <-chan struct{} {
	over, end := context.WithCancel(context.Background())
	go func() {
		defer end()
		defer context.AfterFunc(ctx, func() { time.AfterFunc(timeout, end) })()
		work(ctx)
	}()
	return over.Done()
}

// Trigger wakes a loop. Make one with room for one value.
type Trigger chan struct{}

// Fire never waits: a loop that is busy comes round once more.
func (t Trigger) Fire() {
	select {
	case t <- struct{}{}:
	default:
	}
}

// Run calls do after each Fire, until the context ends.
func (t Trigger) Run(ctx context.Context, do func(context.Context)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-t:
			do(ctx)
		}
	}
}

// Thousands of agents share whatever is failing, so only what keeps a node safe is retried soon.
const (
	minBackoff       = 2 * time.Second
	MaxUrgentBackoff = 20 * time.Second
	MaxBackoff       = 3 * time.Minute
)

// Backoff spaces out attempts that fail. The zero value lets the next attempt go at once.
type Backoff struct {
	last time.Time
	wait time.Duration
}

// Over reports whether the next attempt may go.
func (b *Backoff) Over() bool { return time.Since(b.last) >= b.wait }

// After takes the result of an attempt.
func (b *Backoff) After(err error, limit time.Duration) {
	if err == nil {
		*b = Backoff{}
		return
	}
	b.Extend(limit)
}

// Extend doubles the wait, up to a limit.
func (b *Backoff) Extend(limit time.Duration) {
	b.last, b.wait = time.Now(), Jittered(min(max(2*b.wait, minBackoff), limit))
}

// Jittered keeps agents that started together from calling together. It takes up to a fifth off.
func Jittered(d time.Duration) time.Duration { return d - rand.N(d/5+1) }

// Log logs a failure when it begins and when it ends, and not once a second in between.
type Log struct {
	*slog.Logger
	failing sync.Map // by task
}

// Result takes the result of one attempt at a task, such as "renew the lease".
func (l *Log) Result(task string, err error) {
	if err != nil {
		if _, known := l.failing.LoadOrStore(task, true); !known {
			l.Warn("cannot "+task, "error", err)
		}
	} else if _, known := l.failing.LoadAndDelete(task); known {
		l.Info("can " + task + " again")
	}
}
