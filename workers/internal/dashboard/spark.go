package dashboard

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy/totals"
)

const defaultDays = 7

// periods are the numbers of days on offer. Each open day is sixteen workflows to ask.
var periods = []int{1, defaultDays, 30}

type sparkPage struct {
	Days    int
	Periods []int
	Total   totals.JobFigures
	// ByDay has the newest first.
	ByTier, ByDay jobTable
}

type jobTable []totals.JobFigures

// Bar is the length of the bar of a row's recovered jobs.
func (t jobTable) Bar(row totals.JobFigures) string {
	most := slices.MaxFunc(t, func(a, b totals.JobFigures) int { return cmp.Compare(a.Recovered, b.Recovered) })
	return length(float64(row.Recovered), float64(most.Recovered))
}

func (d *dashboard) readSpark(ctx context.Context, days int) (sparkPage, error) {
	now := time.Now().UTC()
	sums, err := d.workflows.JobDays(ctx, now.AddDate(0, 0, 1-days), now)
	report := totals.ReportJobs(sums)
	slices.Reverse(report.Days)
	return sparkPage{Days: days, Periods: periods, Total: report.Total, ByTier: report.Tiers, ByDay: report.Days}, err
}

func (d *dashboard) serveSpark(w http.ResponseWriter, r *http.Request) {
	days, err := strconv.Atoi(r.URL.Query().Get("days"))
	if err != nil || !slices.Contains(periods, days) {
		days = defaultDays
	}
	if p, frame, ok := load(d, w, r, d.spark, days, "spark", "Spark"); ok {
		d.pages.spark.render(w, http.StatusOK, frame, p)
	}
}
