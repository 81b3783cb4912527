package policy_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

func TestAJobStaysInAsTheShareGrows(t *testing.T) {
	if got := policy.Bucket("orders"); got != 88 {
		t.Errorf("the hash has changed, to %d, which moves jobs in and out of running rollouts", got)
	}
	in := map[string]bool{}
	for _, percent := range []int{10, 50, 100} {
		for i := range 2000 {
			job := fmt.Sprint("job-", i)
			if policy.Assign(rolloutAt(1, percent), wire.JobInfo{Job: job, Tier: wire.AdHoc}).Arm == wire.Treated {
				in[job] = true
			} else if in[job] {
				t.Fatalf("%s has dropped out at %d%%", job, percent)
			}
		}
		if n := len(in); n < 20*percent-60 || n > 20*percent+60 {
			t.Errorf("%d of 2000 are in at %d%%", n, percent)
		}
	}
}

func TestAssign(t *testing.T) {
	r := rolloutAt(100)
	r.Plan.Rules = []wire.TierRule{{Tier: wire.Tier2, Users: []string{"etl"}, Jobs: []string{"load-*"}}, {Tier: wire.AdHoc, Queues: []string{"root.adhoc*"}}}
	r.Plan.ForceIn, r.Plan.ForceOut = []string{"keen*"}, []string{"keen-not"}
	back := r
	back.Status = wire.RolledBack
	for _, c := range []struct {
		rollout wire.Rollout
		job     wire.JobInfo
		tier    wire.Tier
		arm     wire.Arm
	}{
		{r, wire.JobInfo{Job: "load-a", Queue: "root.adhoc.x"}, wire.AdHoc, wire.Treated},
		{r, wire.JobInfo{Job: "load-a", Queue: "root.adhoc.x", User: "etl"}, wire.Tier2, wire.Untreated},
		{r, wire.JobInfo{Job: "load-a", User: "etl", Tier: wire.AdHoc}, wire.AdHoc, wire.Treated},
		{r, wire.JobInfo{Job: "unheard-of"}, wire.Tier1, wire.Untreated},
		{r, wire.JobInfo{Job: "keen"}, wire.Tier1, wire.ForcedIn},
		{r, wire.JobInfo{Job: "keen-not", Tier: wire.AdHoc}, wire.AdHoc, wire.ForcedOut},
		{back, wire.JobInfo{Job: "keen", Tier: wire.AdHoc}, wire.AdHoc, wire.Untreated},
		{wire.Rollout{}, wire.JobInfo{Job: "a"}, "", ""},
	} {
		if got := policy.Assign(c.rollout, c.job); got.Tier != c.tier || got.Arm != c.arm {
			t.Errorf("%+v gets %+v", c.job, got)
		}
	}
	if !policy.Treat(wire.Rollout{}, wire.Submission{}, today).Plugin || policy.Treat(r, wire.Submission{Tier: wire.AdHoc, Obstacle: wire.SwitchedOff}, today).Plugin {
		t.Error("the wrapper's job gets the plugin without a rollout, and never against its will")
	}
}

func TestAJobCountsInTheArmAndStepThatItReallyHad(t *testing.T) {
	r := rolloutAt(10, 50)
	for _, c := range []struct {
		assigned wire.Arm
		plugin   string
		started  time.Duration
		arm      wire.Arm
		step     int64
	}{
		{wire.Treated, "installed", time.Minute, wire.Treated, today.UnixMilli()},
		{wire.Treated, "", -time.Minute, wire.Treated, today.Add(-time.Hour).UnixMilli()},
		{wire.Treated, "faulted", -2 * time.Hour, wire.Treated, 0},
		{wire.Treated, "declined", 0, wire.Declined, today.UnixMilli()},
		{wire.Untreated, "", 0, wire.Untreated, today.UnixMilli()},
		{wire.Untreated, "installed", 0, wire.ForcedIn, today.UnixMilli()},
	} {
		outcome, known := policy.OutcomeOf(wire.SparkRun{
			Outcome: wire.AppSucceeded, Attempts: []wire.DecidedAttempt{{Attempt: wire.Attempt{Plugin: wire.PluginReport{State: c.plugin}}}},
			Treatment: wire.Treatment{Plugin: c.assigned.HasPlugin(), Assignment: wire.Assignment{Arm: c.assigned}, Time: today.Add(c.started)},
		})
		if _, entry := policy.EntryOf(r, outcome); !known || entry.Arm != c.arm || entry.Step != c.step {
			t.Errorf("%+v is entered as %+v", c, entry)
		}
	}
}
