package bench

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/headroom-scheduler/headroom/internal/devstack/spark"
)

const healthyRounds = 3

// healthyResult has the seconds that a stage of empty tasks took in each round.
type healthyResult struct {
	Tasks  int       `json:"tasks"`
	Stock  []float64 `json:"stock_seconds"`
	Plugin []float64 `json:"plugin_seconds"`
}

func (h *healthyResult) overhead() float64 {
	median := func(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }
	return round(median(h.Plugin)/median(h.Stock), 3)
}

func (r *sparkRig) measureHealthy(ctx context.Context, tasks int) (*healthyResult, error) {
	h := &healthyResult{Tasks: tasks}
	return h, r.onStandalone(ctx, "healthy", false, func(v venue) error {
		for range healthyRounds { // They take turns, so that a change in the machine's pace meets both.
			stock, err := v.timeStage(ctx, tasks, "")
			if err != nil {
				return err
			}
			plugin, err := v.timeStage(ctx, tasks, r.plugin)
			if err != nil {
				return err
			}
			h.Stock, h.Plugin = append(h.Stock, stock), append(h.Plugin, plugin)
			fmt.Printf("healthy: %v s on stock Spark, %v s with the plugin\n", stock, plugin)
		}
		return os.RemoveAll(v.dir) // Its logs are hundreds of megabytes.
	})
}

var jobTook = regexp.MustCompile(`Job 0 finished: .*, took ([\d.]+) (m?s)`)

// timeStage returns the seconds from the submission of a job's only stage to its end.
func (v venue) timeStage(ctx context.Context, tasks int, plugin string) (float64, error) {
	// An event log would slow both contenders alike, and so hide some of the plugin's cost.
	conf := map[string]string{"spark.driver.memory": "1g", "spark.eventLog.enabled": "false"}
	maps.Copy(conf, sharedConf)
	if err := os.RemoveAll(filepath.Join(v.dir, "run")); err != nil {
		return 0, err
	}
	run, err := v.start(ctx, "run", spark.Submission{Workload: spark.Workload{Kind: spark.Skew, Tasks: tasks}, Plugin: plugin, Conf: conf})
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, sparkPatience)
	defer cancel()
	result, err := run.Wait(ctx)
	if err != nil {
		return 0, err
	}
	match := jobTook.FindStringSubmatch(result.Output)
	if match == nil || result.Answer != run.answer {
		return 0, fmt.Errorf("it exited with %d and the answer %d, not %d", result.Status, result.Answer, run.answer)
	}
	if plugin != "" && (!strings.Contains(result.Output, "Headroom: installed") || strings.Contains(result.Output, "Headroom: faulted")) {
		return 0, fmt.Errorf("the plugin was not at work to the end; see %s", run.LogFile())
	}
	took, err := time.ParseDuration(match[1] + match[2])
	return round(took.Seconds(), 2), err
}
