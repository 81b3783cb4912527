package spark

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/internal/spark/jobname"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
	"github.com/headroom-scheduler/headroom/starter/internal/session"
)

const maxRuns = 1000

func runsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "runs [JOB]",
		Short: "Show the latest runs of `spark submit`, with each attempt's diagnosis and cost",
		Args:  cobra.MaximumNArgs(1),
	}
	limit := cmd.Flags().Int32("limit", 20, "how many runs to show")
	cmd.RunE = session.Flags(cmd)(func(ctx context.Context, s *session.Session, args []string) error {
		if *limit < 1 || *limit > maxRuns {
			return cli.BadInput(fmt.Errorf("--limit is %d; give 1 to %d", *limit, maxRuns))
		}
		var job string
		if len(args) > 0 {
			job = jobname.Literal(args[0])
		}
		runs, err := s.Control.SparkRuns(ctx, job, *limit)
		if err != nil {
			return err
		}
		return cli.Report(cmd, s.JSON, runs, func(w io.Writer) { describeRuns(w, runs) })
	})
	return cmd
}

func describeRuns(w io.Writer, runs []sparkwire.SparkRun) {
	const row = "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n"
	fmt.Fprintf(w, row, "JOB", "RUN", "DRIVER", "EXECUTORS", "APPLICATION", "OUTCOME", "CAUSE", "MB-SECONDS", "VERDICT")
	for _, run := range runs {
		for _, a := range run.Attempts {
			cost := "-"
			if total := a.Cost.Total(); total > 0 {
				cost = fmt.Sprintf("%.0f", total)
			}
			decision := "rerun: " + a.Decision.Reason
			if a.Decision.Done() {
				decision = "done: " + a.Decision.Reason
			}
			if a.OutputLost {
				decision += "; some of its output could not be written"
			}
			fmt.Fprintf(w, row, run.Job, run.Run, fmt.Sprint(a.Scale.Driver, "×"), fmt.Sprint(a.Scale.Executor, "×"),
				cli.Plain(cmp.Or(a.App, "-")), cli.Plain(string(a.Outcome)), cli.Plain(string(a.Cause)), cost, cli.Plain(decision))
		}
		if note := unreported(run); note != "" {
			fmt.Fprintf(w, row, run.Job, run.Run, "-", "-", "-", sparkwire.AppUnknown, "-", "-", note)
		}
	}
}

// unreported describes the attempt that a run has no report of, if there is one.
func unreported(run sparkwire.SparkRun) string {
	switch n := len(run.Attempts); {
	case n > 0 && run.Attempts[n-1].Decision.Done():
		return ""
	case run.Ending == sparkwire.SubmitterLost:
		return "the submitter vanished"
	case run.Ending == sparkwire.SubmitterLeft && n == 0:
		return "the submitter got no answer in time"
	case run.Ending == sparkwire.SubmitterLeft:
		return "the submitter did not rerun it"
	}
	return "running"
}
