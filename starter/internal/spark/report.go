package spark

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/internal/policy/totals"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/starter/internal/period"
	"github.com/headroom-scheduler/headroom/starter/internal/session"
)

// savings is the result of `spark report`.
type savings struct {
	Cluster string   `json:"cluster"`
	From    wire.Day `json:"from"`
	To      wire.Day `json:"to"`
	totals.JobReport
}

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "report", Short: "Show what memory retries have recovered and saved, by tier and by day", Args: cobra.NoArgs}
	cmd.RunE = session.Flags(cmd)(period.Over(cmd, func(ctx context.Context, s *session.Session, p period.Period) error {
		days, err := s.Control.JobDays(ctx, p.First, p.Last)
		if err != nil {
			return err
		}
		report := savings{s.Config.Cluster, wire.DayOf(p.First), wire.DayOf(p.Last), totals.ReportJobs(days)}
		return cli.Report(cmd, s.JSON, report, report.describe)
	}))
	return cmd
}

func (s savings) describe(w io.Writer) {
	if s.Total.Jobs == 0 {
		fmt.Fprintf(w, "cluster %s has no jobs from %s to %s; `spark submit` and `spark ingest` report them\n", s.Cluster, s.From, s.To)
		return
	}
	percent := func(share *float64) string {
		if share == nil {
			return "-"
		}
		return fmt.Sprintf("%.1f%%", 100**share)
	}
	row := func(name string, f totals.JobFigures) {
		fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%d\t%d\t%.0f\t%.0f\t%s\t%s\t%s\n", name, f.Jobs, f.Treated, f.Declined, f.Recovered, f.Exhausted,
			f.MBSecondsSaved, f.VCoreSecondsSaved, percent(f.TreatedOOMRate), percent(f.UntreatedOOMRate), percent(f.OOMFall))
	}
	fmt.Fprintf(w, "cluster %s, %s to %s (UTC). Savings are estimates.\n\n", s.Cluster, s.From, s.To)
	fmt.Fprint(w, "\tJOBS\tTREATED\tDECLINED\tRECOVERED\tFAILED AFTER RETRIES\tMB-S SAVED\tVCORE-S SAVED\tOOM, TREATED\tUNTREATED\tFALL\n")
	for _, f := range s.Tiers {
		row(cmp.Or(string(f.Tier), "(no tier)"), f)
	}
	for _, f := range s.Days {
		row(string(f.Day), f)
	}
	row("total", s.Total)
}
