package policy

import (
	"cmp"
	"crypto/sha256"
	"math"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// OutcomeOf returns how a run of `spark submit` ended, and false if that is left to its event log.
func OutcomeOf(run wire.SparkRun) (wire.JobOutcome, bool) {
	n := len(run.Attempts)
	if n == 0 {
		return wire.JobOutcome{}, false
	}
	first, last := run.Attempts[0], run.Attempts[n-1]
	// A job that hangs is ended by its scheduler's signal. Of a driver elsewhere, only the event log tells what the plugin did.
	stopped, unseen := last.Signalled && !run.ClusterMode, run.ClusterMode && last.Cost.Driver == 0 && n == 1
	if run.Outcome == wire.AppUnknown && !stopped || unseen {
		return wire.JobOutcome{}, false
	}
	job := run.JobInfo()
	job.Tier = run.Treatment.Tier
	// The plugin declines at a level that every site logs, and says that it is installed at one that many do not.
	installed := last.Plugin.State != "declined" && (run.Treatment.Plugin || last.Plugin.State != "")
	return wire.JobOutcome{
		Key: run.Run, App: last.App, JobInfo: job, Arm: ArmOf(run.Treatment.Arm, installed, run.Scheduler == wire.OnLocal),
		StartedAt: cmp.Or(run.Treatment.Time, run.StartedAt), Seconds: last.EndedAt.Sub(first.StartedAt).Seconds(), MBSeconds: run.MBSeconds,
		Failed: run.Outcome != wire.AppSucceeded, Cause: last.Cause, Reruns: n - 1, Retries: last.Retries,
	}, true
}

// EntryOf returns a job's entry, and the ledger that it belongs in.
func EntryOf(r wire.Rollout, o wire.JobOutcome) (wire.Shard, wire.JobEntry) {
	group := wire.JobGroup{Tier: TierOf(r, o.JobInfo), Arm: o.Arm, Bucket: Bucket(o.Job)}
	for _, gate := range r.Gates {
		if !o.StartedAt.Before(gate.Since) && (r.Status.Underway() || o.StartedAt.Before(r.EndedAt)) {
			group.Step = gate.Since.UnixMilli()
		}
	}
	digest := sha256.Sum256([]byte(o.Key))
	return wire.Shard{Day: wire.DayOf(o.StartedAt), Number: group.Bucket % wire.Shards},
		wire.JobEntry{Digest: digest[:wire.DigestSize], JobRow: wire.JobRow{JobGroup: group, JobSums: SumsOf(o)}}
}

// SumsOf returns the sums of one job.
func SumsOf(o wire.JobOutcome) wire.JobSums {
	count := func(holds bool) int64 {
		if holds {
			return 1
		}
		return 0
	}
	logarithm := func(value float64) wire.Sample {
		if o.Failed || value <= 0 {
			return wire.Sample{}
		}
		return wire.Sample{N: 1, Sum: math.Round(1e4*math.Log(value)) / 1e4}
	}
	starved, retried := o.Failed && o.Cause.IsMemory(), o.Retries.OutOfMemory || o.Reruns > 0
	sums := wire.JobSums{
		Jobs: 1, Failed: count(o.Failed), OOMFailed: count(starved), Recovered: count(retried && !o.Failed), Exhausted: count(retried && starved),
		Cost: logarithm(o.MBSeconds), Duration: logarithm(o.Seconds),
	}
	// Larger executors are a cost whatever came of them. A rerun saves nothing: it throws the first run away.
	if sums.Saved = sums.Saved.Minus(o.Retries.Larger); o.Retries.OutOfMemory && !o.Failed {
		sums.Saved = sums.Saved.Plus(o.Retries.CostBeforeClimb)
	}
	return sums
}

// Noteworthy reports whether an application gets a record of its own.
func Noteworthy(o wire.JobOutcome) bool {
	return wire.CheckName(o.App) == nil && (len(o.Retries.Climbs) > 0 || o.Reruns > 0 || o.Failed && o.Cause.IsMemory())
}

// JobFigures are what memory retries did for some jobs.
type JobFigures struct {
	Day  wire.Day  `json:"day,omitempty"`
	Tier wire.Tier `json:"tier,omitempty"`

	Jobs      int64 `json:"jobs"`
	Treated   int64 `json:"treated"`
	Declined  int64 `json:"declined"`
	Recovered int64 `json:"jobs_recovered"`
	Exhausted int64 `json:"failed_after_retries"`

	MBSecondsSaved    float64 `json:"mb_seconds_saved"`
	VCoreSecondsSaved float64 `json:"vcore_seconds_saved"`

	// The OOM failure rates are nil without such jobs, and their fall unless a tier has both.
	TreatedOOMRate   *float64 `json:"treated_oom_failure_rate"`
	UntreatedOOMRate *float64 `json:"untreated_oom_failure_rate"`
	OOMFall          *float64 `json:"oom_failure_rate_fall"`
}

// JobReport is the figures of some days.
type JobReport struct {
	Tiers []JobFigures `json:"tiers"`
	Days  []JobFigures `json:"days"`
	// DaysByTier has each tier of each day.
	DaysByTier []JobFigures `json:"days_by_tier"`
	Total      JobFigures   `json:"total"`
}

// ReportJobs sums days up. Jobs without a tier come last.
func ReportJobs(days wire.JobDays) JobReport {
	report := JobReport{Days: []JobFigures{}, DaysByTier: []JobFigures{}}
	var all wire.JobRows
	for _, day := range slices.SortedFunc(slices.Values(days), func(a, b wire.JobDay) int { return cmp.Compare(a.Day, b.Day) }) {
		if tiers, total := jobFigures(day.Day, day.Rows); total.Jobs > 0 {
			report.Days, report.DaysByTier = append(report.Days, total), append(report.DaysByTier, tiers...)
		}
		all = append(all, day.Rows...)
	}
	report.Tiers, report.Total = jobFigures("", all)
	return report
}

// jobTotals are the sums behind some figures.
type jobTotals struct {
	all, treated, untreated, declined wire.JobSums
	// Of the treated jobs in tiers that have untreated ones, the OOM failures, and those that their rates would have given.
	observed, expected float64
}

func jobFigures(day wire.Day, rows wire.JobRows) (tiers []JobFigures, total JobFigures) {
	var whole jobTotals
	tiers = []JobFigures{}
	for _, tier := range append(wire.Tiers(), "") {
		var part jobTotals
		for _, row := range rows {
			if row.Tier == tier {
				part.add(row)
				whole.add(row)
			}
		}
		if part.untreated.Jobs > 0 {
			part.observed, part.expected = float64(part.treated.OOMFailed), float64(part.treated.Jobs)**oomRate(part.untreated)
			whole.observed, whole.expected = whole.observed+part.observed, whole.expected+part.expected
		}
		if part.all.Jobs > 0 {
			tiers = append(tiers, part.figures(day, tier))
		}
	}
	return tiers, whole.figures(day, "")
}

func (t *jobTotals) add(row wire.JobRow) {
	switch t.all = t.all.Plus(row.JobSums); {
	case row.Arm.HasPlugin():
		t.treated = t.treated.Plus(row.JobSums)
	case row.Arm == wire.Declined:
		t.declined = t.declined.Plus(row.JobSums)
	default:
		t.untreated = t.untreated.Plus(row.JobSums)
	}
}

func (t jobTotals) figures(day wire.Day, tier wire.Tier) JobFigures {
	f := JobFigures{
		Day: day, Tier: tier, Jobs: t.all.Jobs, Treated: t.treated.Jobs, Declined: t.declined.Jobs, Recovered: t.all.Recovered, Exhausted: t.all.Exhausted,
		MBSecondsSaved: t.all.Saved.MBSeconds, VCoreSecondsSaved: t.all.Saved.VCoreSeconds,
		TreatedOOMRate: oomRate(t.treated), UntreatedOOMRate: oomRate(t.untreated),
	}
	if t.expected > 0 {
		f.OOMFall = new(1 - t.observed/t.expected)
	}
	return f
}

func oomRate(s wire.JobSums) *float64 {
	if s.Jobs == 0 {
		return nil
	}
	return new(float64(s.OOMFailed) / float64(s.Jobs))
}
