package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/backtest/tracefile"
	"github.com/headroom-scheduler/headroom/internal/cache"
	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/policy/forecast"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// TestANodeLearnsAndRecords runs a job twice, under the names of two days.
func TestANodeLearnsAndRecords(t *testing.T) {
	t.Parallel()
	s := newFixture(t, wire.Size{Memory: 1792, VCores: 4}, false, policywire.Active)
	traces := filepath.Join(s.Dir, "traces")
	s.Configure(fmt.Sprintf("record: {dir: %q}\n", traces) + strings.Replace(quick(policywire.Active), "{", "{sizing: forecast, ", 1))
	s.Worker.Start()
	s.Agent.Start()
	s.Eventually("the agent is ready", s.Agent.Ready)
	const job = "batch/orders"

	first := s.SubmitJob(hadoop.Job{Name: "Orders 2026-03-01", Containers: 6, Request: request}, "-memory", "40", "-lifetime", "25s")
	profiles, profile := stack.Must(cache.Open(config.Redis{URL: s.Redis.URL}))(t), forecast.ProfileOf(policy.Container{Job: job, Request: request})
	defer profiles.Close()
	s.Eventually("Redis has the first run's lives", func() bool {
		return len(stack.Must(profiles.Histories(t.Context(), stack.Node.Cluster, []string{profile}))(t)[profile]) == 6
	})

	s.Step(t, "the second run is forecast from the first, by an agent that has only Redis to go by", func(t *testing.T) {
		stack.Check(t, s.Agent.Stop())
		s.Headroom("node", "pause", host, "--reason", "until the agent has the profile")
		s.Agent.Start()
		s.SubmitJob(hadoop.Job{Name: "Orders 2026-03-02", Containers: 60, Request: request}, "-memory", "40", "-lifetime", "25s")
		s.Eventually("a snapshot has its trend", func() bool {
			return slices.ContainsFunc(stack.Decode[policy.Snapshot](t, s.Headroom("snapshot")).Containers, func(c policy.Container) bool {
				return c.Job == job && c.Trend != nil
			})
		})
		s.Eventually("the agent has a forecast", func() bool {
			return stack.Must(profiles.Views(t.Context(), []wire.Node{stack.Node}))(t)[stack.Node].Reading.Forecast != nil
		})
		s.Headroom("node", "resume", host)
		s.Eventually("the forecast has grown the node", func() bool {
			return s.happened(func(e eventwire.Event) bool {
				return e.Action == eventwire.ActionResize && e.Result == eventwire.Done && e.To.Exceeds(e.From) && strings.Contains(e.Reason, "forecast to")
			})
		})
	})

	s.Step(t, "the recording can be backtested", func(t *testing.T) {
		stack.Check(t, s.Agent.Stop())
		tasks := slices.DeleteFunc(stack.Must(tracefile.Load(nil, traces))(t), func(c tracefile.Container) bool { return c.App != first.ID || c.Master })
		for _, c := range tasks {
			if c.Job != job || c.Request != request || c.Lifetime() < 10 || c.Samples[1].Memory < 40 || c.Samples[1].Memory > 80 {
				t.Errorf("it recorded %+v", c)
			}
		}
		if printed := s.Headroom("backtest", traces, "--node-memory", "2GiB", "--nodes", "1", "--hours", "1"); len(tasks) != 6 || !strings.Contains(printed, "oracle") {
			t.Errorf("%d tasks give\n%s", len(tasks), printed)
		}
	})
}
