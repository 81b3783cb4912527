package bench

import (
	"fmt"
	"os"
	"testing"
	"text/tabwriter"
)

// sparkResult is bin/bench/spark.json. A figure is null if its part was not run.
type sparkResult struct {
	OOMJobs       int      `json:"oom_jobs"`
	RecoveredJobs *int     `json:"recovered_jobs"`
	CostVsRerun   *float64 `json:"cost_vs_rerun"`
	// AllAtTopVsRerun is the cost of running every job at 4× from the start, over that of the reruns.
	AllAtTopVsRerun  *float64 `json:"all_at_4x_vs_rerun"`
	FalseEscalations *int     `json:"false_escalations"`
	CPUClimbs        *int     `json:"cpu_climbs_without_oom"`
	HealthyOverhead  *float64 `json:"healthy_overhead"`

	Jobs    []oomRow       `json:"jobs"`
	Others  []otherRow     `json:"other_jobs"`
	Healthy *healthyResult `json:"healthy"`

	Spark   string  `json:"spark"`
	Cores   int     `json:"cores"`
	Lanes   int     `json:"lanes"`
	Seconds float64 `json:"seconds"`
}

// sum works out the figures from the rows.
func (r *sparkResult) sum() {
	var recovered int
	var headroom, reruns, allAtTop float64
	for _, row := range r.Jobs {
		if row.OOM == "" {
			continue
		}
		r.OOMJobs++
		headroom += row.Headroom.MBSeconds
		reruns += row.Reruns.MBSeconds
		allAtTop += row.AllAtTop.MBSeconds
		if row.Headroom.Right {
			recovered++
		} else if row.Headroom.Applications > 0 { // Giving up must not look cheap: someone still has to rerun it.
			headroom += row.Reruns.MBSeconds - row.Stock.MBSeconds
		}
	}
	if headroom > 0 {
		r.RecoveredJobs = &recovered
	}
	r.CostVsRerun, r.AllAtTopVsRerun = costRatio(headroom, reruns), costRatio(allAtTop, reruns)

	if len(r.Others) > 0 {
		r.FalseEscalations, r.CPUClimbs = new(0), new(0)
	}
	for _, row := range r.Others {
		*r.FalseEscalations += row.False
		*r.CPUClimbs += row.CPUClimbs
	}
	if r.Healthy != nil {
		r.HealthyOverhead = new(r.Healthy.overhead())
	}
}

func costRatio(cost, baseline float64) *float64 {
	if cost <= 0 || baseline <= 0 {
		return nil
	}
	return new(round(cost/baseline, 3))
}

func figure[T int | float64](x *T) string {
	if x == nil {
		return "-"
	}
	return fmt.Sprint(*x)
}

func (o sparkOutcome) String() string {
	switch {
	case o.Applications == 0:
		return "-"
	case o.Right:
		return fmt.Sprintf("%.0f in %.0f s", o.MBSeconds, o.Seconds)
	}
	return fmt.Sprintf("%.0f in %.0f s, failed", o.MBSeconds, o.Seconds)
}

const oomHeading = "job\tOOM\tfit at\tstock, MB-s\treruns\tall at 4×\tHeadroom\tover reruns\tclimbs\trung\tapplications\t"

func (row oomRow) String() string {
	var remark string
	if row.OOM == "" {
		remark = "DID NOT RUN OUT OF MEMORY; see " + row.Logs
	} else if row.Headroom.Applications > 0 && !row.Headroom.Right {
		remark = "NOT RECOVERED; see " + row.Logs
	}
	fit := "-"
	if row.Reruns.Right {
		fit = fmt.Sprint(max(row.FitAt, 1), "×")
	}
	return fmt.Sprintf("%s\t%s\t%s\t%v\t%v\t%v\t%v\t%s\t%d\t%s\t%d\t%s", row.Name, row.When, fit, row.Stock, row.Reruns, row.AllAtTop,
		row.Headroom, figure(costRatio(row.Headroom.MBSeconds, row.Reruns.MBSeconds)), row.Climbs, row.Rung, row.Headroom.Applications, remark)
}

const otherHeading = "job\tsucceeded\tfailed attempts\tcpu climbs\tlarger executors\treruns\tfalse\t"

func (row otherRow) String() string {
	var remark string
	if row.False > 0 {
		remark = "FALSELY ESCALATED; see " + row.Logs
	}
	return fmt.Sprintf("%s\t%v\t%d\t%d\t%d\t%d\t%d\t%s",
		row.Name, row.Succeeded, row.Failures, row.CPUClimbs, row.LargerClimbs, row.Reruns, row.False, remark)
}

func printRows[Row fmt.Stringer](heading string, rows []Row) {
	if len(rows) == 0 {
		return
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "\n"+heading)
	for _, row := range rows {
		fmt.Fprintln(w, row)
	}
	_ = w.Flush()
}

func (r *sparkResult) print() {
	printRows(oomHeading, r.Jobs)
	printRows(otherHeading, r.Others)
	fmt.Printf("\noom_jobs %d, recovered_jobs %s\n", r.OOMJobs, figure(r.RecoveredJobs))
	fmt.Printf("cost_vs_rerun %s, and %s for everything at 4×\n", figure(r.CostVsRerun), figure(r.AllAtTopVsRerun))
	fmt.Printf("false_escalations %s, beside %s climbs to cpu rungs\n", figure(r.FalseEscalations), figure(r.CPUClimbs))
	fmt.Printf("healthy_overhead %s\n", figure(r.HealthyOverhead))
}

func TestSparkFiguresCannotBeFlattered(t *testing.T) {
	right := func(cost float64) sparkOutcome { return sparkOutcome{Right: true, Applications: 1, MBSeconds: cost} }
	failed := func(cost float64) sparkOutcome { return sparkOutcome{Applications: 1, MBSeconds: cost} }
	r := sparkResult{Jobs: []oomRow{
		{Name: "recovered", OOM: "heap", Stock: failed(20), Reruns: right(100), AllAtTop: right(90), Headroom: right(40)},
		{Name: "given up", OOM: "heap", Stock: failed(20), Reruns: right(100), AllAtTop: right(90), Headroom: failed(30)},
		{Name: "healthy on stock", Stock: right(50), Reruns: right(50), AllAtTop: right(200), Headroom: right(1)},
	}}
	r.sum()
	got := fmt.Sprintln(r.OOMJobs, figure(r.RecoveredJobs), figure(r.CostVsRerun), figure(r.AllAtTopVsRerun), figure(r.FalseEscalations))
	if want := "2 1 0.75 0.9 -\n"; got != want {
		t.Errorf("the figures are %q, want %q", got, want)
	}
}
