package bench

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/headroom-scheduler/headroom/internal/backtest"
	"github.com/headroom-scheduler/headroom/internal/backtest/tracefile"
	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

var policyTraces = flag.String("traces", "../shared/traces/*.csv.gz", "a pattern for the traces to backtest beside a synthetic one, from the project's root")

type policyResult struct {
	Simulated bool         `json:"simulated"`
	Runs      []policyRun  `json:"runs"`
	Scaling   []scalingRow `json:"scaling"`
}

type policyRun struct {
	Trace    string  `json:"trace"`
	MaxRatio float64 `json:"max_ratio"`
	backtest.Result
}

type scalingRow struct {
	Rows            int     `json:"rows"`
	ReadSeconds     float64 `json:"read_seconds"`
	SimulateSeconds float64 `json:"simulate_seconds"`
}

// policySetup is what `headroom backtest` has by default.
func policySetup(maxRatio float64) backtest.Setup {
	cfg := config.Default()
	cfg.Policy.Rules.Memory.MaxRatio = maxRatio
	return backtest.Setup{
		Physical: wire.Size{Memory: 256 * wire.GiB}, Rules: cfg.Policy.Rules, Window: cfg.Agent.Window, Nodes: 16, Duration: 24 * time.Hour, Seed: 1,
	}
}

func BenchmarkPolicy(b *testing.B) {
	r := policyResult{Simulated: true}
	pattern := *policyTraces
	if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(stack.Root(b), pattern)
	}
	files := stack.Must(filepath.Glob(pattern))(b)
	if len(files) == 0 {
		fmt.Printf("no trace matches %s, so only a synthetic one runs; name some with ARGS=-traces=PATTERN\n", *policyTraces)
	}
	for _, file := range files {
		r.Runs = append(r.Runs, comparePolicies(b, filepath.Base(file), stack.Must(tracefile.Load(nil, file))(b))...)
	}
	r.Runs = append(r.Runs, comparePolicies(b, "synthetic", tracefile.Synthetic(1, 2000))...)

	fmt.Println()
	for _, containers := range []int{4000, 40_000} {
		row := measureScaling(b, containers)
		fmt.Printf("%d rows: read in %.2f s, simulated in %.2f s\n", row.Rows, row.ReadSeconds, row.SimulateSeconds)
		r.Scaling = append(r.Scaling, row)
	}
	save(b, "policy", r)
}

func comparePolicies(b *testing.B, name string, trace []tracefile.Container) (runs []policyRun) {
	policies := slices.Insert(backtest.Policies(), 1, katalyst, nSigma)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%s, simulated\ncap\tpolicy\twork vs oracle\tmemory used\tevicted\tby kernel\tresizes/node·h\n", name)
	for _, ratio := range []float64{1.5, 2, 3} {
		for _, r := range stack.Must(backtest.Compare(b.Context(), trace, policySetup(ratio), policies, func() {}))(b) {
			fmt.Fprintf(table, "%v×\t%s\t%.1f%%\t%.1f%%\t%.3f%%\t%d\t%.1f\n",
				ratio, r.Policy, 100*r.WorkVsOracle, 100*r.MemoryUtilization, 100*r.EvictionRate, r.Evictions.Kernel, r.ResizesPerNodeHour)
			runs = append(runs, policyRun{name, ratio, r})
		}
	}
	stack.Check(b, table.Flush())
	return runs
}

func measureScaling(b *testing.B, containers int) scalingRow {
	var file bytes.Buffer
	stack.Check(b, tracefile.Write(&file, tracefile.Synthetic(1, containers)))
	row, began := scalingRow{Rows: bytes.Count(file.Bytes(), []byte("\n")) - 1}, time.Now()
	trace := stack.Must(tracefile.Load(&file, "-"))(b)
	row.ReadSeconds, began = time.Since(began).Seconds(), time.Now()
	stack.Must(backtest.Compare(b.Context(), trace, policySetup(3), backtest.Policies(), func() {}))(b)
	row.SimulateSeconds = time.Since(began).Seconds()
	return row
}
