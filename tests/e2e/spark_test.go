package e2e

import (
	"context"
	"slices"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/rig/spark"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// TestSparkSurvivesEvictions takes as many executors as fail a job that has Spark's default limits.
func TestSparkSurvivesEvictions(t *testing.T) {
	t.Parallel()
	// An eviction frees little here, since an executor holds little.
	s, _ := pressureFixture(t, tuning{memory: "overcommit_threshold: 55%, dropoff_threshold: 59%"}, "")
	const executors, fatal = 2, 3
	job := s.Spark(executors, nil)
	vip := s.runProtected()

	for len(job.Exits()) < fatal {
		lost := len(job.Exits())
		s.press(vip, 62)
		s.Eventually("Spark has lost an executor", func() bool { return len(job.Exits()) > lost })
		s.hold(vip, idle)
		s.Eventually("Spark has replaced it", func() bool { return len(job.Exits()) == len(s.evicted()) && len(job.Busy()) == executors })
	}

	exits := job.Exits()
	t.Logf("Spark lost %v", exits)
	s.Eventually("the application's record agrees with Spark", func() bool {
		appVictims := s.appVictims(job.App())
		return len(appVictims) == len(exits) && !slices.ContainsFunc(appVictims, func(c evictionwire.VictimEvent) bool {
			status := exitTerminated
			if c.Method == eventwire.ByPreemption {
				status = hadoop.ExitPreempted
			}
			return c.Result != eventwire.Done || !slices.Contains(exits, hadoop.Exit{Container: c.Victim.Container, Status: status})
		})
	})
	ctx, cancel := context.WithTimeout(t.Context(), stack.Timeout)
	defer cancel()
	if answer := stack.Must(job.Finish(ctx))(t); answer != spark.Answer {
		t.Errorf("Spark computed %d, want %d", answer, spark.Answer)
	}
	s.expectKernelKills(0)
	s.replayAll("spark")
}
