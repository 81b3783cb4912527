package policy_test

import (
	"testing"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

func TestTheFallInOOMFailuresIsWithinTiers(t *testing.T) {
	row := func(tier wire.Tier, arm wire.Arm, jobs, failed int64) wire.JobRow {
		return wire.JobRow{JobGroup: wire.JobGroup{Tier: tier, Arm: arm}, JobSums: wire.JobSums{Jobs: jobs, OOMFailed: failed}}
	}
	// Ad hoc jobs fail far more, and only they are treated. Over all jobs it would look like a rise.
	report := policy.ReportJobs(wire.JobDays{{Day: "2026-03-10", Rows: wire.JobRows{
		row(wire.AdHoc, wire.Treated, 200, 5), row(wire.AdHoc, wire.Untreated, 100, 10), row(wire.AdHoc, wire.Declined, 7, 7), row(wire.Tier1, wire.Untreated, 9900, 0),
	}}})
	if f := report.Total; *f.OOMFall != 0.75 || *f.UntreatedOOMRate != 0.001 || f.Declined != 7 || report.Tiers[1].OOMFall != nil || len(report.DaysByTier) != 2 {
		t.Errorf("got %+v", report)
	}
}
