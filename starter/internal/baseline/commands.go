// Package baseline returns nodes to their baselines: one with `node restore`, and all with the emergency stop.
// Both work without the control plane, by writing to the ResourceManager.
package baseline

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom-scheduler/headroom/starter/internal/session"
)

// defaultWait is how long a command follows nodes that run more than their baselines.
const defaultWait = 5 * time.Minute

// FleetCommands returns `fleet stop` and `fleet resume`.
func FleetCommands(run session.Runner) []*cobra.Command {
	stop := &cobra.Command{
		Use: "stop", Short: "The emergency stop: put every node at its baseline, until resume", Args: cobra.NoArgs,
		Long: `The emergency stop: put every node at its baseline, until "headroom fleet resume".
No container is killed. No node grows, and only the guard evicts.

If no worker answers, the command writes to the ResourceManager itself.`,
		Example: `  headroom fleet stop --reason "jobs are failing"`,
	}
	resume := &cobra.Command{Use: "resume", Short: "Lift the emergency stop", Args: cobra.NoArgs}

	var flags Flags
	stop.Flags().DurationVar(&flags.wait, "wait", defaultWait, "how long to wait for the nodes")
	stop.Flags().BoolVar(&flags.direct, "direct", false, "write to the ResourceManager without trying the workers first")
	return []*cobra.Command{run.Steer(stop, flags.StopFleet), run.Steer(resume, ResumeFleet)}
}
