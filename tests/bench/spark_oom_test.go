package bench

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
)

const topScale = 4

var rungs = []string{"base", "double_cpus", "whole_executor", "2x", "3x", "4x"}

// oomRow is one job of the mix, run in each way.
type oomRow struct {
	Name  string `json:"name"`
	When  moment `json:"when"`
	Needs int    `json:"needs"`
	// OOM is the error that failed it on stock Spark. Without one the job counts for nothing.
	OOM string `json:"oom"`

	Stock sparkOutcome `json:"stock"`
	// Reruns begins with Stock, and ends with the run at FitAt.
	Reruns   sparkOutcome `json:"reruns,omitzero"`
	FitAt    int          `json:"fit_at,omitempty"`
	AllAtTop sparkOutcome `json:"all_at_4x,omitzero"`

	Headroom sparkOutcome `json:"headroom,omitzero"`
	Climbs   int          `json:"climbs"`
	Rung     string       `json:"highest_rung,omitempty"`

	Logs string `json:"logs"`
}

func (r *sparkRig) measureOOM(ctx context.Context, j oomJob, reruns, headroom bool) (oomRow, error) {
	row := oomRow{Name: j.name, When: j.when, Needs: j.needs}
	err := r.onStandalone(ctx, j.name, j.shuffleService, func(v jobCluster) error {
		row.Logs = v.dir
		if err := row.runStock(ctx, v, j); err != nil {
			return err
		}
		if headroom {
			if err := row.runHeadroom(ctx, v, j); err != nil {
				return err
			}
		}
		if reruns {
			return row.runReruns(ctx, v, j)
		}
		return nil
	})
	fmt.Println(row)
	return row, err
}

// outOfMemory is kept apart from Headroom's own signatures, which are under test.
var outOfMemory = regexp.MustCompile(`(?m)\w*OutOfMemoryError: (Java heap space|Cannot reserve|.*(_2107|enough memory|Unable to acquire)).*|^MemoryError`)

func (row *oomRow) runStock(ctx context.Context, v jobCluster, j oomJob) error {
	run, err := v.start(ctx, "stock", j.submission(1))
	if err != nil {
		return err
	}
	if row.Stock, err = run.finish(ctx); err != nil || row.Stock.Right {
		return err
	}
	for _, log := range append([]string{run.LogFile()}, v.cluster.Logs(run.App())...) {
		text, err := os.ReadFile(log)
		if err != nil {
			return err
		}
		if row.OOM = string(outOfMemory.Find(text)); row.OOM != "" {
			return nil
		}
	}
	return fmt.Errorf("on stock Spark it failed, but not for memory; see %s", run.LogFile())
}

func (row *oomRow) runHeadroom(ctx context.Context, v jobCluster, j oomJob) error {
	run, err := v.startHeadroom(ctx, j.submission(1))
	if err != nil {
		return err
	}
	if row.Headroom, err = run.finish(ctx); err != nil {
		return err
	}
	climbs, err := run.climbs()
	highest := 0
	for _, climb := range climbs {
		highest = max(highest, slices.Index(rungs, climb.Rung))
	}
	row.Climbs, row.Rung = len(climbs), rungs[highest]
	return err
}

// runReruns reruns the job with more memory each time until it fits, and then runs it once at the largest size.
func (row *oomRow) runReruns(ctx context.Context, v jobCluster, j oomJob) error {
	row.Reruns = row.Stock
	for scale := 2; scale <= topScale; scale++ {
		if row.Reruns.Right && scale < topScale {
			continue
		}
		run, err := v.start(ctx, fmt.Sprintf("%dx", scale), j.submission(scale))
		if err != nil {
			return err
		}
		outcome, err := run.finish(ctx)
		if err != nil {
			return err
		}
		if !row.Reruns.Right {
			row.Reruns.add(outcome)
			row.FitAt = scale
		}
		row.AllAtTop = outcome
	}
	if !row.AllAtTop.Right {
		return fmt.Errorf("it does not fit at %d×", topScale)
	}
	return nil
}
