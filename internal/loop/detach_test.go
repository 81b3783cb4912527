package loop_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/headroom-scheduler/headroom/internal/loop"
)

func TestDetachedWorkIsAwaitedUntilItOutlastsItsContextByTheTimeout(t *testing.T) {
	for takes, want := range map[time.Duration]time.Duration{time.Second: time.Second, 62 * time.Second: 62 * time.Second, time.Hour: 65 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			began := time.Now()
			<-loop.Detach(ctx, 5*time.Second, func(context.Context) { time.Sleep(takes) })
			if waited := time.Since(began); waited != want {
				t.Errorf("work of %v was awaited for %v, want %v", takes, waited, want)
			}
			time.Sleep(takes) // for work that was abandoned
		})
	}
}
