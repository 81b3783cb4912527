package policy_test

import (
	"testing"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// executorOOM is a case that earns a rerun.
func executorOOM() wire.DecideRerunInput {
	return wire.DecideRerunInput{
		Submission: wire.Submission{Scheduler: wire.OnYARN, RerunSafe: true, MaxScale: wire.Scale{Driver: 4, Executor: 4}},
		Attempt: wire.Attempt{
			Number: 1, Scale: wire.Scale{Driver: 1, Executor: 1}, ExitStatus: 1, Outcome: wire.AppFailed, Ended: true, Cause: wire.ExecutorMemory,
		},
		Evictions: new(0),
	}
}

func TestOnlyThePartThatRanOutGrows(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*wire.DecideRerunInput)
		want   wire.Scale
	}{
		"executors without the plugin":            {func(*wire.DecideRerunInput) {}, wire.Scale{Driver: 1, Executor: 2}},
		"executors with only the cpu rungs":       {func(c *wire.DecideRerunInput) { c.Attempt.Plugin.State = "installed" }, wire.Scale{Driver: 1, Executor: 2}},
		"the last step":                           {func(c *wire.DecideRerunInput) { c.Attempt.Scale = wire.Scale{Driver: 2, Executor: 3} }, wire.Scale{Driver: 2, Executor: 4}},
		"a local master's tasks are the driver's": {func(c *wire.DecideRerunInput) { c.Submission.Scheduler = wire.OnLocal }, wire.Scale{Driver: 2, Executor: 1}},
		"the driver, whatever the plugin can do": {func(c *wire.DecideRerunInput) {
			c.Attempt.Cause, c.Attempt.Plugin.LargerExecutors = wire.DriverMemory, true
		}, wire.Scale{Driver: 2, Executor: 1}},
	} {
		failed := executorOOM()
		c.change(&failed)
		if got := policy.Decide2(failed); got.Rerun != c.want {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestEachSafeguardAloneStopsARerun(t *testing.T) {
	for _, c := range []struct {
		rule   string
		change func(*wire.DecideRerunInput)
	}{
		{"succeeded", func(c *wire.DecideRerunInput) { c.Attempt.Outcome = wire.AppSucceeded }},
		{"signalled", func(c *wire.DecideRerunInput) { c.Attempt.Signalled = true }},
		{"detached", func(c *wire.DecideRerunInput) { c.Attempt.Detached = true }},
		{"killed", func(c *wire.DecideRerunInput) { c.Attempt.Outcome = wire.AppKilled }},
		{"outcome_unknown", func(c *wire.DecideRerunInput) { c.Attempt.Outcome = wire.AppUnknown }},
		{"ambiguous", func(c *wire.DecideRerunInput) { c.Attempt.Cause = wire.AmbiguousKill }},
		{"not_memory", func(c *wire.DecideRerunInput) { c.Attempt.Cause = "other" }},
		{"plugin", func(c *wire.DecideRerunInput) { c.Attempt.Plugin.LargerExecutors = true }},
		{"not_safe", func(c *wire.DecideRerunInput) { c.Submission.RerunSafe = false }},
		{"not_safe", func(c *wire.DecideRerunInput) { c.Attempt.Piped = true }},
		{"other_master", func(c *wire.DecideRerunInput) { c.Attempt.OtherMaster = true }},
		{"no_growth", func(c *wire.DecideRerunInput) { c.Attempt.NoGrowth = true }},
		{"max_scale", func(c *wire.DecideRerunInput) { c.Attempt.Scale.Executor, c.Submission.MaxScale.Executor = 4, 9 }},
		{"max_scale", func(c *wire.DecideRerunInput) { c.Submission.MaxScale.Executor = 1 }},
		{"max_scale", func(c *wire.DecideRerunInput) { c.Attempt.Cause, c.Submission.MaxScale.Driver = wire.DriverMemory, 1 }},
		{"not_ended", func(c *wire.DecideRerunInput) { c.Attempt.Ended = false }},
		{"evictions_unknown", func(c *wire.DecideRerunInput) { c.Evictions = nil }},
		{"evicted", func(c *wire.DecideRerunInput) { c.Evictions = new(1) }},
		{"unattended", func(c *wire.DecideRerunInput) { c.Unattended = true }},
	} {
		failed := executorOOM()
		c.change(&failed)
		if got := policy.Decide2(failed); !got.Done() || got.Rule != c.rule || got.Reason == "" {
			t.Errorf("%s: %+v", c.rule, got)
		}
	}
}
