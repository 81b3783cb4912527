// Package node is `headroom node`.
package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/internal/control/rpc"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/starter/internal/baseline"
	"github.com/headroom-scheduler/headroom/starter/internal/session"
)

// action is what a command does to one node.
type action func(ctx context.Context, s *session.Session, node wire.Node) error

// Command returns `headroom node`.
func Command() *cobra.Command {
	group := &cobra.Command{Use: "node", Short: "Look at nodes, and steer them"}
	run := session.Flags(group)
	group.AddCommand(&cobra.Command{Use: "list", Short: "List the cluster's nodes", Args: cobra.NoArgs, RunE: run(list)})

	pause := &cobra.Command{
		Use: "pause HOST", Short: "Stop a node from growing, until resume", Args: cobra.ExactArgs(1),
		Long: `Stop a node from growing, until resume. It keeps its size, but pressure or the end
of its lease can still take it down to its baseline. Only the guard evicts there.`,
	}
	resume := &cobra.Command{Use: "resume HOST | --all", Short: "Lift a pause or a restore"}
	forHosts := []*cobra.Command{
		{Use: "show HOST", Short: "Show a node's sizes, state and last decision", Args: cobra.ExactArgs(1), RunE: run(forNode(show))},
		run.Steer(pause, forNode(steer(nodewire.UpdatePause))),
		run.Steer(resume, orAll(resume, "fleet resume", forNode(steer(nodewire.UpdateResume)), baseline.ResumeFleet)),
		historyCommand(run), restoreCommand(run), retireCommand(run), taintCommand(run), untaintCommand(run), drainCommand(run),
	}
	for _, cmd := range forHosts {
		cmd.ValidArgsFunction = completeHost(run)
	}
	group.AddCommand(forHosts...)
	return group
}

func restoreCommand(run session.Runner) *cobra.Command {
	cmd := &cobra.Command{
		Use: "restore HOST | --all", Short: "Put a node at its baseline, and hold it there until resume",
		Long: `Put a node at its baseline, and hold it there until resume. No container is killed:
where YARN preempts, a node that runs more than its baseline shrinks as its containers end.

It needs neither the node's agent nor the control plane: if the node's workflow does
not answer, it writes to the ResourceManager itself.

With --all it is the emergency stop, as "headroom fleet stop" is.`,
	}
	var flags baseline.Flags
	flags.AddTo(cmd)
	restore := orAll(cmd, "fleet stop", forNode(flags.RestoreNode), flags.StopFleet)
	cmd.MarkFlagsMutuallyExclusive("all", "yarn-id")
	cmd.MarkFlagsMutuallyExclusive("all", "memory")
	return run.Steer(cmd, restore)
}

// orAll lets --all stand in place of a command's host.
func orAll(cmd *cobra.Command, sameAs string, forOne, forAll session.Action) session.Action {
	all := cmd.Flags().Bool("all", false, fmt.Sprintf("the same as %q", sameAs))
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if *all && len(args) > 0 || !*all && len(args) != 1 {
			return errors.New("give one HOST, or --all")
		}
		return nil
	}
	return func(ctx context.Context, s *session.Session, args []string) error {
		if *all {
			return forAll(ctx, s, args)
		}
		return forOne(ctx, s, args)
	}
}

func forNode(do action) session.Action {
	return func(ctx context.Context, s *session.Session, args []string) error {
		node := wire.Node{Cluster: s.Config.Cluster, Host: args[0]}
		if err := node.Check(); err != nil {
			return cli.BadInput(err)
		}
		err := do(ctx, s, node)
		if errors.Is(err, rpc.ErrNotRunning) {
			return fmt.Errorf("cluster %s has no node %s; `headroom node list` names them", node.Cluster, node.Host)
		}
		return err
	}
}

func completeHost(run session.Runner) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (hosts []string, _ cobra.ShellCompDirective) {
		if len(args) == 0 {
			// A shell has no use for the error.
			_ = run(func(ctx context.Context, s *session.Session, _ []string) error {
				ctx, cancel := context.WithTimeout(ctx, completionTimeout)
				defer cancel()
				members, err := s.Control.ListNodes(ctx)
				for _, m := range members {
					hosts = append(hosts, m.Host)
				}
				return err
			})(cmd, nil)
		}
		return hosts, cobra.ShellCompDirectiveNoFileComp
	}
}

const completionTimeout = 2 * time.Second

func steer(update wire.Update[wire.Note, nodewire.NodeStatus]) action {
	return func(ctx context.Context, s *session.Session, node wire.Node) error {
		status, err := s.Control.UpdateNode(ctx, node, update, s.Note)
		if err != nil {
			return err
		}
		if fleetLimits, err := s.Control.FleetLimits(ctx); update == nodewire.UpdateResume && err != nil {
			s.Command.PrintErrf("warning: it is not known whether the emergency stop still holds it: %v\n", err)
		} else if update == nodewire.UpdateResume && fleetLimits.Stop != nil {
			s.Command.PrintErrln("warning: the emergency stop still holds it; `headroom fleet resume` lifts that")
		}
		return cli.Report(s.Command, s.JSON, status, func(w io.Writer) {
			fmt.Fprintf(w, "%s is %sd\n", node.Host, update)
		})
	}
}
