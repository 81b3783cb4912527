package backtest

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/headroom-scheduler/headroom/internal/backtest"
	"github.com/headroom-scheduler/headroom/internal/backtest/tracefile"
	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// report has the figures of one policy at its top: the forecast's if that was run, or else the first's.
type report struct {
	backtest.Result
	Simulated bool              `json:"simulated"`
	Trace     traceSummary      `json:"trace"`
	Setup     setupSummary      `json:"setup"`
	Policies  []backtest.Result `json:"policies"`

	sources []string
}

type traceSummary struct {
	Synthetic  bool `json:"synthetic"`
	Containers int  `json:"containers"`
	Jobs       int  `json:"jobs"`
	Samples    int  `json:"samples"`
	// LeftOut counts the containers that lived for under a second.
	LeftOut int `json:"left_out"`
	// Oversized counts those that use too much for a node, even alone.
	Oversized int `json:"oversized"`
}

type setupSummary struct {
	Nodes    int      `json:"nodes"`
	Hours    float64  `json:"hours"`
	Seed     uint64   `json:"seed"`
	Memory   wire.MiB `json:"node_memory_mb"`
	VCores   int      `json:"node_vcores,omitempty"`
	Baseline wire.MiB `json:"baseline_mb"`
	MaxRatio float64  `json:"max_ratio"`
}

func newReport(sources []string, trace []tracefile.Container, s backtest.Setup, results []backtest.Result) report {
	r := report{
		Result:    results[max(0, slices.IndexFunc(results, func(r backtest.Result) bool { return r.Policy == backtest.Forecast.Name }))],
		Simulated: true, Policies: results, sources: sources,
		Trace: traceSummary{Synthetic: tracefile.IsSynthetic(trace), Containers: len(trace), LeftOut: len(trace) - len(backtest.Replayable(trace))},
		Setup: setupSummary{
			Nodes: s.Nodes, Hours: s.Duration.Hours(), Seed: s.Seed, Memory: s.Physical.Memory, VCores: s.Physical.VCores,
			Baseline: s.Baseline.Or(s.Physical).Memory, MaxRatio: s.Rules.Memory.MaxRatio,
		},
	}
	jobs := map[string]bool{}
	for _, c := range trace {
		jobs[c.Job], r.Trace.Samples = true, r.Trace.Samples+len(c.Samples)
		if c.Lifetime() >= 1 && s.Oversized(c) {
			r.Trace.Oversized++
		}
	}
	delete(jobs, "")
	r.Trace.Jobs = len(jobs)
	return r
}

// Preamble says what was simulated, a sentence to a line.
func (r report) Preamble() []string {
	kind, cores := "Trace", "CPU is no limit"
	if r.Trace.Synthetic {
		kind = "Synthetic trace"
	}
	if r.Setup.VCores > 0 {
		cores = fmt.Sprintf("each has %d cores", r.Setup.VCores)
	}
	var remarks string
	if r.Trace.LeftOut > 0 {
		remarks = fmt.Sprintf(" Left out: %d that lived for under a second.", r.Trace.LeftOut)
	}
	if r.Trace.Oversized > 0 {
		remarks += fmt.Sprintf(" Too large for a node even alone: %d.", r.Trace.Oversized)
	}
	return []string{
		fmt.Sprintf("%s: %d containers of %d jobs, in %d samples.%s", kind, r.Trace.Containers, r.Trace.Jobs, r.Trace.Samples, remarks),
		fmt.Sprintf("Simulated: %d × %v for %.4g h, with a baseline of %v and a cap of %.4g×; %s; seed %d.",
			r.Setup.Nodes, r.Setup.Memory, r.Setup.Hours, r.Setup.Baseline, r.Setup.MaxRatio, cores, r.Setup.Seed),
	}
}

// Table has a row of headings, and then one for each policy.
func (r report) Table() [][]string {
	const tebibyteHour = 1 << 20 * 3600
	table := [][]string{{"Policy", "Work TiB·h", "vs static", "vs oracle", "Memory used", "Allocated", "Evicted", "By kernel", "Resizes/node·h"}}
	for _, p := range r.Policies {
		table = append(table, []string{
			p.Policy, fmt.Sprintf("%.4g", p.Work/tebibyteHour), orDash("%.2f×", p.WorkVsStatic), orDash("%.1f%%", 100*p.WorkVsOracle),
			fmt.Sprintf("%.1f%%", 100*p.MemoryUtilization), fmt.Sprintf("%.2f×", p.AllocatedRatio),
			fmt.Sprintf("%.3f%% (%d)", 100*p.EvictionRate, p.Evictions.Total()), fmt.Sprint(p.Evictions.Kernel), fmt.Sprintf("%.1f", p.ResizesPerNodeHour),
		})
	}
	if r.Setup.VCores > 0 {
		table[0] = append(table[0], "CPU used")
		for i, p := range r.Policies {
			table[i+1] = append(table[i+1], fmt.Sprintf("%.1f%%", 100*p.CPUUtilization))
		}
	}
	return table
}

func orDash(format string, value float64) string {
	if value == 0 {
		return "-"
	}
	return fmt.Sprintf(format, value)
}

func (r report) describe(w io.Writer) {
	fmt.Fprintf(w, "%s\n\n", strings.Join(r.Preamble(), "\n"))
	for _, row := range r.Table() {
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
}

// Sources names the trace's files.
func (r report) Sources() string {
	const shown = 5
	text := strings.Join(r.sources[:min(len(r.sources), shown)], ", ")
	if len(r.sources) > shown {
		text += fmt.Sprintf(" and %d more", len(r.sources)-shown)
	}
	return cli.Plain(text)
}
