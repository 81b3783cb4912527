// Package backtest is `headroom backtest`, and `headroom trace`, which makes up input for it.
package backtest

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/headroom-scheduler/headroom/internal/backtest"
	"github.com/headroom-scheduler/headroom/internal/backtest/tracefile"
	"github.com/headroom-scheduler/headroom/internal/cli"
)

// Command returns `headroom backtest`.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backtest TRACE...",
		Short: "Simulate what each policy would gain and cost on a trace",
		Long: `Pack a trace's containers onto simulated nodes, through the policy and eviction code of
production, and compare the policies. It calls nothing, and changes nothing.

A TRACE is a CSV file, gzipped or not, a directory of them, or - for standard input.
Agents record one if their config has record.dir.`,
		Example: `  headroom backtest traces/ --node-memory 256GiB --max-ratio 2 --report backtest.html
  headroom trace generate | headroom backtest -`,
		Args: cobra.MinimumNArgs(1),
	}
	load, asJSON, options := cli.ConfigFlag(cmd), cli.JSONFlag(cmd), addOptions(cmd.Flags())
	page := cmd.Flags().String("report", "", "also write an HTML report with plots to this `file`")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		signal.Reset() // there is nothing to clean up, and no context ends a read
		cfg, err := load()
		if err != nil {
			return err
		}
		setup, policies, err := options.resolve(cfg)
		if err == nil && *page != "" {
			err = checkPage(*page)
		}
		if err != nil {
			return cli.BadInput(err)
		}
		trace, err := tracefile.Load(cmd.InOrStdin(), paths...)
		if err == nil {
			err = setup.Check(trace)
		}
		if err != nil {
			return cli.BadInput(err)
		}
		results, err := compare(cmd.Context(), trace, setup, policies, cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		r := newReport(paths, trace, setup, results)
		if err := cli.Report(cmd, *asJSON, r, r.describe); err != nil || *page == "" {
			return err
		}
		return r.writePage(*page)
	}
	return cmd
}

// compare shows its progress only on a terminal.
func compare(ctx context.Context, trace []tracefile.Container, setup backtest.Setup, policies []backtest.Policy, stderr io.Writer) ([]backtest.Result, error) {
	file, isFile := stderr.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) {
		return backtest.Compare(ctx, trace, setup, policies, func() {})
	}
	bar := progressbar.NewOptions(len(policies)*int(setup.Duration.Minutes()),
		progressbar.OptionSetWriter(stderr), progressbar.OptionSetDescription("simulating"),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	// The bar's errors are dropped: a terminal that cannot show it is no reason to stop.
	defer func() { _ = bar.Finish() }()
	return backtest.Compare(ctx, trace, setup, policies, func() { _ = bar.Add(1) })
}

// maxSynthetic keeps a generated trace within about a gigabyte.
const maxSynthetic = 100_000

// TraceCommand returns `headroom trace`.
func TraceCommand() *cobra.Command {
	generate := &cobra.Command{
		Use:   "generate",
		Short: "Print a synthetic trace",
		Long: `Print a synthetic trace, to try the backtest on. Its jobs hold steady, ramp up, saw up and
down, or spike late. It is made up, and predicts nothing about your cluster.`,
		Args: cobra.NoArgs,
	}
	seed := generate.Flags().Uint64("seed", 1, "the same seed gives the same trace")
	containers := generate.Flags().Int("containers", 2000, "how many containers it has")
	generate.RunE = func(cmd *cobra.Command, _ []string) error {
		if *containers < 1 || *containers > maxSynthetic {
			return cli.BadInput(fmt.Errorf("--containers is %d; use 1 to %d", *containers, maxSynthetic))
		}
		return tracefile.Write(cmd.OutOrStdout(), tracefile.Synthetic(*seed, *containers))
	}
	cmd := &cobra.Command{Use: "trace", Short: "Make usage traces for the backtest"}
	cmd.AddCommand(generate)
	return cmd
}
