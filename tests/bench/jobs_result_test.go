package bench

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/rig/spark"
)

// jobsHarm is what went wrong in a phase, or in all of a way's phases.
type jobsHarm struct {
	Failed        int `json:"jobs_failed"` // also by a wrong answer, or by being cut off
	KernelKills   int `json:"kernel_oom_kills"`
	ExecutorsLost int `json:"executors_lost"` // for any reason
	Evictions     int `json:"evictions"`
	// Preemptions is YARN's own count, so it includes the evictions that were made by preemption.
	Preemptions int `json:"yarn_preemptions"`
}

func (h *jobsHarm) add(more jobsHarm) {
	h.Failed += more.Failed
	h.KernelKills += more.KernelKills
	h.ExecutorsLost += more.ExecutorsLost
	h.Evictions += more.Evictions
	h.Preemptions += more.Preemptions
}

type phaseResult struct {
	Seconds float64 `json:"seconds"`
	CutOff  bool    `json:"cut_off"`
	jobsHarm
	nodeUse
}

type wayResult struct {
	jobsHarm
	Phases map[string]phaseResult `json:"phases"`
}

// jobsScore compares a way with stock YARN. What was not run is null.
type jobsScore struct {
	Slack           *float64 `json:"slack_time_vs_stock"`
	Hungry          *float64 `json:"hungry_time_vs_stock"`
	Busy            *float64 `json:"busy_time_vs_stock"`
	BusyMinCapacity *float64 `json:"busy_min_capacity_vs_baseline"`
	Failed          *int     `json:"jobs_failed"`
	KernelKills     *int     `json:"kernel_oom_kills"`
}

type jobsResult struct {
	jobsScore                      // Headroom's
	Fixed     jobsScore            `json:"fixed"`
	Ways      map[string]wayResult `json:"ways"`

	Ratio  float64 `json:"fixed_ratio"`
	Seed   uint64  `json:"seed"`
	Cores  int     `json:"machine_cores"`
	Hadoop string  `json:"hadoop"`
	Spark  string  `json:"spark"`
}

func compareWays(ways map[string]wayResult) jobsResult {
	return jobsResult{
		jobsScore: ways[headroomWay].against(ways[stockWay]), Fixed: ways[fixedWay].against(ways[stockWay]), Ways: ways,
		Ratio: *jobsRatioFlag, Seed: *jobsSeedFlag, Cores: runtime.NumCPU(), Hadoop: hadoop.Version(), Spark: spark.Version(),
	}
}

func (w wayResult) against(stock wayResult) jobsScore {
	if len(w.Phases) == 0 {
		return jobsScore{}
	}
	// A job that fails may end early, so a phase with a failure has no time to compare.
	timeOf := func(phase string) *float64 {
		ours, theirs := w.Phases[phase], stock.Phases[phase]
		if ours.Seconds == 0 || theirs.Seconds == 0 || ours.Failed+theirs.Failed > 0 {
			return nil
		}
		ratio := ours.Seconds / theirs.Seconds
		return &ratio
	}
	score := jobsScore{Slack: timeOf("slack"), Hungry: timeOf("hungry"), Busy: timeOf("busy"), Failed: &w.Failed, KernelKills: &w.KernelKills}
	if busy, ran := w.Phases["busy"]; ran {
		ratio := float64(busy.MinCapacity) / float64(jobsBaseline)
		score.BusyMinCapacity = &ratio
	}
	return score
}

func (r jobsResult) print() {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nphase\tway\tseconds\tvs stock\tfailed\tkernel kills\texecutors lost\tevictions\tpreemptions\t"+
		"capacity\texecutors\tuse of request, median\tpeak memory\tCPU")
	scores := map[string]jobsScore{fixedWay: r.Fixed, headroomWay: r.jobsScore}
	for _, phase := range jobsPhases {
		for way := range strings.SplitSeq(allJobsWays, ",") {
			p, ran := r.Ways[way].Phases[phase.name]
			if !ran {
				continue
			}
			score, versus := scores[way], "-"
			if ratio := map[string]*float64{"slack": score.Slack, "hungry": score.Hungry, "busy": score.Busy}[phase.name]; ratio != nil {
				versus = fmt.Sprintf("%.2f", *ratio)
			} else if p.CutOff {
				versus = "cut off"
			}
			fmt.Fprintf(table, "%s\t%s\t%.0f\t%s\t%d\t%d\t%d\t%d\t%d\t%d-%d\t%.1f\t%.0f%%\t%.0f%%\t%.0f%%\n",
				phase.name, way, p.Seconds, versus, p.Failed, p.KernelKills, p.ExecutorsLost, p.Evictions, p.Preemptions,
				int64(p.MinCapacity), int64(p.MaxCapacity), p.Executors, 100*p.ExecutorShareMedian, 100*p.PeakMemory, 100*p.CPU)
		}
	}
	table.Flush()
}

func TestJobsFiguresCannotBeFlattered(t *testing.T) {
	r := compareWays(map[string]wayResult{
		stockWay: {Phases: map[string]phaseResult{"slack": {Seconds: 400}, "hungry": {Seconds: 200}}},
		headroomWay: {jobsHarm: jobsHarm{Failed: 1}, Phases: map[string]phaseResult{
			"slack": {Seconds: 300}, "hungry": {Seconds: 50, jobsHarm: jobsHarm{Failed: 1}}, "busy": {Seconds: 100},
		}},
	})
	if r.Slack == nil || *r.Slack != 0.75 || *r.Failed != 1 {
		t.Errorf("300 s against 400 s, with one failed job, scored %+v", r.jobsScore)
	}
	if r.Hungry != nil {
		t.Errorf("a phase that ended early by a failure has the time %v", *r.Hungry)
	}
	if r.Busy != nil || r.Fixed != (jobsScore{}) {
		t.Errorf("what was not run has a score: %+v", r)
	}
}
