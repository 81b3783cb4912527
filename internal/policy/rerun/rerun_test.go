package rerun_test

import (
	"testing"

	"github.com/headroom-scheduler/headroom/internal/policy/rerun"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
)

// executorOOM is a case that earns a rerun.
func executorOOM() sparkwire.DecideRerunInput {
	return sparkwire.DecideRerunInput{
		Submission: sparkwire.Submission{Scheduler: sparkwire.OnYARN, RerunSafe: true, MaxScale: sparkwire.Scale{Driver: 4, Executor: 4}},
		Attempt: sparkwire.Attempt{
			Number: 1, Scale: sparkwire.Scale{Driver: 1, Executor: 1}, ExitStatus: 1, Outcome: sparkwire.AppFailed, Ended: true, Cause: sparkwire.ExecutorMemory,
		},
		Evictions: new(0),
	}
}

func TestOnlyThePartThatRanOutGrows(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*sparkwire.DecideRerunInput)
		want   sparkwire.Scale
	}{
		"executors without the plugin":            {func(*sparkwire.DecideRerunInput) {}, sparkwire.Scale{Driver: 1, Executor: 2}},
		"executors with only the cpu rungs":       {func(c *sparkwire.DecideRerunInput) { c.Attempt.Plugin.State = "installed" }, sparkwire.Scale{Driver: 1, Executor: 2}},
		"the last step":                           {func(c *sparkwire.DecideRerunInput) { c.Attempt.Scale = sparkwire.Scale{Driver: 2, Executor: 3} }, sparkwire.Scale{Driver: 2, Executor: 4}},
		"a local master's tasks are the driver's": {func(c *sparkwire.DecideRerunInput) { c.Submission.Scheduler = sparkwire.OnLocal }, sparkwire.Scale{Driver: 2, Executor: 1}},
		"the driver, whatever the plugin can do": {func(c *sparkwire.DecideRerunInput) {
			c.Attempt.Cause, c.Attempt.Plugin.LargerExecutors = sparkwire.DriverMemory, true
		}, sparkwire.Scale{Driver: 2, Executor: 1}},
	} {
		failed := executorOOM()
		c.change(&failed)
		if got := rerun.Decide(failed); got.Rerun != c.want {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestEachSafeguardAloneStopsARerun(t *testing.T) {
	for _, c := range []struct {
		rule   string
		change func(*sparkwire.DecideRerunInput)
	}{
		{"succeeded", func(c *sparkwire.DecideRerunInput) { c.Attempt.Outcome = sparkwire.AppSucceeded }},
		{"signalled", func(c *sparkwire.DecideRerunInput) { c.Attempt.Signalled = true }},
		{"detached", func(c *sparkwire.DecideRerunInput) { c.Attempt.Detached = true }},
		{"killed", func(c *sparkwire.DecideRerunInput) { c.Attempt.Outcome = sparkwire.AppKilled }},
		{"outcome_unknown", func(c *sparkwire.DecideRerunInput) { c.Attempt.Outcome = sparkwire.AppUnknown }},
		{"ambiguous", func(c *sparkwire.DecideRerunInput) { c.Attempt.Cause = sparkwire.AmbiguousKill }},
		{"not_memory", func(c *sparkwire.DecideRerunInput) { c.Attempt.Cause = "other" }},
		{"plugin", func(c *sparkwire.DecideRerunInput) { c.Attempt.Plugin.LargerExecutors = true }},
		{"not_safe", func(c *sparkwire.DecideRerunInput) { c.Submission.RerunSafe = false }},
		{"not_safe", func(c *sparkwire.DecideRerunInput) { c.Attempt.Piped = true }},
		{"other_master", func(c *sparkwire.DecideRerunInput) { c.Attempt.OtherMaster = true }},
		{"no_growth", func(c *sparkwire.DecideRerunInput) { c.Attempt.NoGrowth = true }},
		{"max_scale", func(c *sparkwire.DecideRerunInput) { c.Attempt.Scale.Executor, c.Submission.MaxScale.Executor = 4, 9 }},
		{"max_scale", func(c *sparkwire.DecideRerunInput) { c.Submission.MaxScale.Executor = 1 }},
		{"max_scale", func(c *sparkwire.DecideRerunInput) {
			c.Attempt.Cause, c.Submission.MaxScale.Driver = sparkwire.DriverMemory, 1
		}},
		{"not_ended", func(c *sparkwire.DecideRerunInput) { c.Attempt.Ended = false }},
		{"evictions_unknown", func(c *sparkwire.DecideRerunInput) { c.Evictions = nil }},
		{"evicted", func(c *sparkwire.DecideRerunInput) { c.Evictions = new(1) }},
		{"unattended", func(c *sparkwire.DecideRerunInput) { c.Unattended = true }},
	} {
		failed := executorOOM()
		c.change(&failed)
		if got := rerun.Decide(failed); !got.Done() || got.Rule != c.rule || got.Reason == "" {
			t.Errorf("%s: %+v", c.rule, got)
		}
	}
}
