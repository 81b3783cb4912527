package totals_test

import (
	"testing"

	"github.com/headroom-scheduler/headroom/internal/policy/totals"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
)

func TestTheFallInOOMFailuresIsWithinTiers(t *testing.T) {
	row := func(tier sparkwire.Tier, arm sparkwire.Arm, jobs, failed int64) totalswire.JobRow {
		return totalswire.JobRow{JobGroup: totalswire.JobGroup{Tier: tier, Arm: arm}, JobSums: totalswire.JobSums{Jobs: jobs, OOMFailed: failed}}
	}
	// Ad hoc jobs fail far more, and only they are treated. Over all jobs it would look like a rise.
	report := totals.ReportJobs(totalswire.JobDays{{Day: "2026-03-10", Rows: totalswire.JobRows{
		row(sparkwire.AdHoc, sparkwire.Treated, 200, 5), row(sparkwire.AdHoc, sparkwire.Untreated, 100, 10), row(sparkwire.AdHoc, sparkwire.Declined, 7, 7), row(sparkwire.Tier1, sparkwire.Untreated, 9900, 0),
	}}})
	if f := report.Total; *f.OOMFall != 0.75 || *f.UntreatedOOMRate != 0.001 || f.Declined != 7 || report.Tiers[1].OOMFall != nil || len(report.DaysByTier) != 2 {
		t.Errorf("got %+v", report)
	}
}
