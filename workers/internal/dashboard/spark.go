package dashboard

import (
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
	ByTier, ByDay []jobRow
}

// jobRow is some figures, with the length of the bar of their recovered jobs.
type jobRow struct {
	totals.JobFigures
	Bar string
}

func (d *dashboard) readSpark(ctx context.Context, days int) (totals.JobReport, error) {
	now := time.Now().UTC()
	sums, err := d.workflows.JobDays(ctx, now.AddDate(0, 0, 1-days), now)
	return totals.ReportJobs(sums), err
}

func (d *dashboard) serveSpark(w http.ResponseWriter, r *http.Request) {
	days, err := strconv.Atoi(r.URL.Query().Get("days"))
	if err != nil || !slices.Contains(periods, days) {
		days = defaultDays
	}
	if report, frame, ok := load(d, w, r, d.spark, days, "spark", "Spark"); ok {
		p := sparkPage{Days: days, Periods: periods, Total: report.Total, ByTier: jobRows(report.Tiers), ByDay: jobRows(report.Days)}
		slices.Reverse(p.ByDay)
		d.pages.spark.render(w, http.StatusOK, frame, p)
	}
}

func jobRows(figures []totals.JobFigures) (rows []jobRow) {
	var most int64
	for _, f := range figures {
		most = max(most, f.Recovered)
	}
	for _, f := range figures {
		rows = append(rows, jobRow{f, length(float64(f.Recovered), float64(most))})
	}
	return rows
}
