package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/otel/trace"

	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/internal/loop"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/starter/internal/session"
)

const drainInterval = 2 * time.Second

func drainCommand(run session.Runner) *cobra.Command {
	cmd := &cobra.Command{
		Use: "drain HOST", Short: "Close a node until its NodeManager restarts, killing nothing", Args: cobra.ExactArgs(1),
		Long: `Give a node the NeedToStopTaint. It shrinks to its floor, and its containers run on.
The taint goes when the NodeManager restarts, or with untaint.

YARN can still place as much as the floor on the node, so on a busy cluster it may
never be empty. To be sure, decommission it in YARN once it has drained that far.`,
		Example: `  headroom node drain dn-17 --wait 2h --reason "kernel upgrade"`,
	}
	wait := cmd.Flags().Duration("wait", 0, "wait this `long` for the last container to end, and fail if it does not")
	return run.Steer(cmd, forNode(func(ctx context.Context, s *session.Session, node wire.Node) error {
		if *wait < 0 {
			return cli.BadInput(fmt.Errorf("--wait: %v is negative; give something like 2h", *wait))
		}
		s.Note.Reason = cmp.Or(s.Note.Reason, "drained by an operator")
		status, err := send(ctx, s, node, nodewire.UpdateTaint, capacitywire.TaintRequest{Note: s.Note, Key: capacitywire.NeedToStopTaint})
		trace.SpanFromContext(ctx).End() // The wait can take hours.
		state := "draining"
		if err == nil && *wait > 0 {
			state = "drained"
			status, err = awaitEmpty(s, status, *wait)
		}
		if err != nil {
			return err
		}
		return cli.Report(s.Command, s.JSON, status, func(w io.Writer) { fmt.Fprintf(w, "%s is %s\n", node.Host, state) })
	}))
}

// awaitEmpty trusts only a report that has the taint. The agent of a draining node sends
// one when the node empties, and when it fills again.
func awaitEmpty(s *session.Session, status nodewire.NodeStatus, wait time.Duration) (nodewire.NodeStatus, error) {
	ctx, cancel := context.WithTimeout(s.Command.Context(), wait)
	defer cancel()
	left := errors.New("its agent has not reported since")
	for {
		if why := staysOpen(status); why != "" {
			return status, fmt.Errorf("%s cannot drain, since %s", status.Host, why)
		}
		if !slices.ContainsFunc(status.Taints, func(t capacitywire.Taint) bool { return t.Key == capacitywire.NeedToStopTaint }) {
			return status, fmt.Errorf("the drain of %s has been ended; see `headroom node history %[1]s`", status.Host)
		}
		if in := status.Last.Inputs; slices.Contains(in.Taints, capacitywire.NeedToStopTaint) {
			if in.Empty() {
				return status, nil
			}
			left = errors.New("it still runs containers")
		}
		if !loop.Sleep(ctx, drainInterval) {
			return status, fmt.Errorf("%s is not drained, and goes on draining: %w", status.Host, left)
		}
		if latest, err := s.Control.Status(ctx, status.Node); err == nil {
			status = latest
		} else if ctx.Err() == nil {
			left = err
		}
	}
}
