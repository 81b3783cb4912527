package nodeagent

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/headroom-scheduler/headroom/activities"
	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/internal/control"
	"github.com/headroom-scheduler/headroom/internal/daemon"
	"github.com/headroom-scheduler/headroom/internal/simulation"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/simulate"
)

// SimulateCommand returns the command behind `temporal-dev --simulate`. It is no part of `headroom`.
func SimulateCommand() *cobra.Command {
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
		fleet := &simulate.Fleet{
			Cluster: simulation.NewCluster(*nodes, *seed, *grown), Config: cfg, Daemon: d,
			Serve: func(client *control.Client, node wire.Node, a activities.Agent) *control.Server {
				return queueServer(client, node, a, d.Log)
			},
		}
		if err := fleet.Run(cmd.Context()); err != nil {
			return err
		}
		return cli.PrintJSON(cmd.OutOrStdout(), fleet.Cluster.Status())
	}
	return cmd
}
