package policy_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// rolloutAt has begun one step of ad hoc jobs for each percentage, an hour apart, the last at today.
func rolloutAt(percents ...int) wire.Rollout {
	r := wire.Rollout{Status: wire.Running}
	for i, percent := range percents {
		r.Plan.Steps = append(r.Plan.Steps, wire.Step{Tier: wire.AdHoc, Percent: percent, Bake: wire.Duration(time.Hour), Evidence: 1000})
		r.Gates = append(r.Gates, wire.Gate{Since: today.Add(time.Duration(i+1-len(percents)) * time.Hour)})
	}
	return r
}

// jobs gives each of some buckets 100 jobs, of which about some fail and the rest take about some seconds.
func jobs(from, to int, arm wire.Arm, step time.Time, failed int, seconds float64) (rows wire.JobRows) {
	for bucket := from; bucket < to; bucket++ {
		row := wire.JobRow{JobGroup: wire.JobGroup{Tier: wire.AdHoc, Arm: arm, Bucket: bucket, Step: step.UnixMilli()}}
		for i := range 100 {
			row.JobSums = row.Plus(policy.SumsOf(wire.JobOutcome{Failed: i < failed+bucket%3-1, Seconds: seconds + float64(bucket%5)}))
		}
		rows = append(rows, row)
	}
	return rows
}

func TestTheGateOfJobs(t *testing.T) {
	past, baked := today.Add(-48*time.Hour), today.Add(time.Hour)
	rest := jobs(25, 100, wire.Untreated, today, 5, 100)
	treated := func(failed int, seconds float64) wire.JobRows {
		return jobs(0, 25, wire.Treated, today, failed, seconds)
	}
	for _, c := range []struct {
		name    string
		percent int
		rows    []wire.JobRows
		now     time.Time
		want    wire.GateResult
		says    string
	}{
		{"jobs like the rest pass", 25, []wire.JobRows{treated(5, 100), rest}, baked, wire.Pass, "2500 treated jobs"},
		{"but not before their time", 25, []wire.JobRows{treated(5, 100), rest}, today, wire.Wait, "1h0m0s more of the bake time"},
		{"nor too few", 25, []wire.JobRows{treated(5, 100)[:3], rest}, baked, wire.Wait, "700 more treated jobs"},
		{"nor alone", 25, []wire.JobRows{treated(5, 100)}, baked, wire.Wait, "100 more jobs to compare with"},
		{"twice the failures roll back at once", 25, []wire.JobRows{treated(10, 100), rest}, today, wire.Harm, "failures at 9.96%, against 5.00%"},
		{"a few more may be chance", 25, []wire.JobRows{treated(8, 100)[:4], treated(7, 100)[4:10], jobs(25, 28, wire.Untreated, today, 5, 100)}, baked, wire.Wait, "tell harm from chance"},
		{"slow jobs are harm", 25, []wire.JobRows{treated(5, 200), rest}, baked, wire.Harm, "duration"},
		{"one job that always fails is not", 25, []wire.JobRows{treated(5, 100), jobs(7, 8, wire.Treated, today, 200, 0), jobs(7, 8, wire.Treated, today, 200, 0), rest}, baked, wire.Wait, "chance"},
		{"even if it is most of them", 25, append(slices.Repeat([]wire.JobRows{jobs(7, 8, wire.Treated, today, 30, 100)}, 200), treated(5, 100), rest), baked, wire.Wait, "chance"},
		{"jobs that go missing hold the step", 25, []wire.JobRows{treated(5, 100)[:11], rest, jobs(0, 100, wire.Untreated, past, 5, 100)}, baked, wire.Wait, "about 2500 were due"},
		{"jobs that failed as much before are no harm", 25, []wire.JobRows{
			treated(20, 100), rest, jobs(0, 25, wire.Untreated, past, 20, 100), jobs(25, 100, wire.Untreated, past, 5, 100),
		}, baked, wire.Pass, ""},
		{"nor a bad night for all", 25, []wire.JobRows{
			treated(30, 100), jobs(25, 100, wire.Untreated, today, 30, 100), jobs(0, 100, wire.Untreated, past, 5, 100),
		}, baked, wire.Pass, ""},
		{"declined and forced jobs are no evidence", 25, []wire.JobRows{
			jobs(0, 25, wire.Declined, today, 5, 100), jobs(0, 25, wire.ForcedIn, today, 90, 100), rest,
		}, baked, wire.Wait, "1000 more treated jobs"},
		{"with none left, the time before counts", 100, []wire.JobRows{jobs(0, 100, wire.Treated, today, 10, 100), jobs(0, 100, wire.Untreated, past, 5, 100)}, today, wire.Harm, "failures"},
		{"a step of none only counts", 0, []wire.JobRows{rest[:4]}, baked, wire.Wait, "600 more untreated jobs"},
		{"until there are enough", 0, []wire.JobRows{rest}, baked, wire.Pass, ""},
		{"the time before can also clear it", 100, []wire.JobRows{jobs(0, 100, wire.Treated, today, 5, 100), jobs(0, 100, wire.Untreated, past, 5, 100)}, baked, wire.Pass, ""},
	} {
		var rows wire.JobRows
		for _, more := range c.rows {
			rows = append(rows, more...)
		}
		if v := policy.GateJobs(rolloutAt(c.percent), rows, c.now); v.Result != c.want || !strings.Contains(v.Reason, c.says) {
			t.Errorf("%s: got %+v", c.name, v)
		}
	}
}

func TestEachLookAtTheEvidenceTakesMoreToConvince(t *testing.T) {
	r, rows := rolloutAt(25), append(jobs(0, 25, wire.Treated, today, 8, 100), jobs(25, 100, wire.Untreated, today, 5, 100)...)
	for _, c := range []struct {
		last  wire.GateVerdict
		want  wire.GateResult
		looks int
	}{
		{wire.GateVerdict{}, wire.Harm, 1},
		{wire.GateVerdict{HarmTests: 10_000, LastHarmTest: wire.HarmTest{Treated: 1000}}, wire.Wait, 10_001},
		{wire.GateVerdict{HarmTests: 1, LastHarmTest: wire.HarmTest{Time: today, Treated: 2000, Lost: 150}}, wire.Wait, 1}, // too little is new
		{wire.GateVerdict{HarmTests: 1, LastHarmTest: wire.HarmTest{Time: today, Treated: 2000, Lost: 100}}, wire.Harm, 2},
		{wire.GateVerdict{HarmTests: 1, LastHarmTest: wire.HarmTest{Time: today.Add(-time.Hour), Treated: 2000, Lost: 150}}, wire.Harm, 2},
	} {
		r.Gates[0].Verdict = c.last
		if v := policy.GateJobs(r, rows, today); v.Result != c.want || v.HarmTests != c.looks {
			t.Errorf("after %+v: got %+v", c.last, v)
		}
	}
}

func TestTheGateOfNodes(t *testing.T) {
	nodes := func(n int, class string, canary bool, evictions, ooms int64) (memos []wire.NodeMemo) {
		for i := range n {
			stint := wire.CountsSincePolicy{PolicyAt: today, Containers: 500, Evictions: evictions + int64(i%2), OOMs: ooms}
			memos = append(memos, wire.NodeMemo{PolicyAt: today, Canary: canary, Totals: &wire.NodeTotals{Class: class, SincePolicy: stint}})
		}
		return memos
	}
	fleet := append(nodes(50, "large", false, 0, 0), nodes(10, "small", false, 50, 0)...)
	stale := nodes(4, "large", true, 100, 0)
	for i := range stale {
		stale[i].Totals.SincePolicy.PolicyAt = today.Add(-time.Hour)
	}
	for _, c := range []struct {
		name        string
		canaries    []wire.NodeMemo
		fleetLimits wire.Limits
		want        wire.GateResult
		says        string
	}{
		{"a few evictions are the price of overcommitting", nodes(4, "large", true, 2, 0), wire.Limits{}, wire.Pass, ""},
		{"many are harm", nodes(4, "large", true, 50, 0), wire.Limits{}, wire.Harm, "evictions"},
		{"even on one canary", nodes(1, "large", true, 50, 0), wire.Limits{}, wire.Harm, "evictions"},
		{"but not in a class that has as many", nodes(4, "small", true, 50, 0), wire.Limits{}, wire.Pass, ""},
		{"nor in a mix of both", append(nodes(4, "small", true, 50, 0), nodes(1, "large", true, 0, 0)...), wire.Limits{}, wire.Pass, ""},
		{"a new class is held against all", nodes(4, "new", true, 200, 0), wire.Limits{}, wire.Harm, "evictions"},
		{"the kernel's kills are harm", nodes(4, "large", true, 0, 4), wire.Limits{}, wire.Harm, "kernel_oom_kills"},
		{"an earlier step's counts are no evidence", stale, wire.Limits{}, wire.Wait, "1000 more treated containers"},
		{"nothing passes under a stop", nodes(4, "large", true, 0, 0), wire.Limits{Stop: &wire.Pause{}}, wire.Wait, "emergency stop"},
	} {
		if v := policy.GateNodes(rolloutAt(10), append(c.canaries, fleet...), c.fleetLimits, today.Add(time.Hour)); v.Result != c.want || !strings.Contains(v.Reason, c.says) {
			t.Errorf("%s: got %+v", c.name, v)
		}
	}
}
