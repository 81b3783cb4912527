package agents

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/internal/daemon"
	"github.com/headroom-scheduler/headroom/temporal-dev/simulation"
)

// Command returns the command behind `temporal-dev --simulate`.
func Command() *cobra.Command {
	cmd := &cobra.Command{Use: "simulate", Short: "Run real agents on simulated nodes, and print what became of those", Args: cobra.NoArgs}
	load := cli.ConfigFlag(cmd)
	nodes := cmd.Flags().Int("nodes", 1, "how many")
	seed := cmd.Flags().Uint64("seed", 1, "draws their containers")
	grown := cmd.Flags().Bool("grown", false, "begin overcommitted, as after an hour, and not at the baseline")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		if *nodes < 1 {
			return cli.BadInput(fmt.Errorf("--nodes: %d is too few; give 1 or more", *nodes))
		}
		d, err := daemon.Open(cmd.Context(), cfg, audit.Agent, cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		defer d.Close()
		f := &fleet{cluster: simulation.NewCluster(*nodes, *seed, *grown), config: cfg, daemon: d}
		if err := f.run(cmd.Context()); err != nil {
			return err
		}
		return cli.PrintJSON(cmd.OutOrStdout(), f.cluster.Status())
	}
	return cmd
}
