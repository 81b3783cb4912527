package node

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/starter/internal/session"
)

func retireCommand(run session.Runner) *cobra.Command {
	cmd := &cobra.Command{
		Use: "retire HOST", Short: "Forget a node that is gone for good", Args: cobra.ExactArgs(1),
		Long: `Forget a node that is gone for good: end its workflow, and remove its keys. Its totals
stay in the fleet's. If YARN still has the node with extra capacity, that goes back first.

It refuses while the node's agent runs. There, use ` + "`headroom agent retire`.",
	}
	return run.Steer(cmd, forNode(func(ctx context.Context, s *session.Session, node wire.Node) error {
		status, err := s.Control.Retire(ctx, node, nodewire.RetireRequest{Note: s.Note, Gone: true})
		if err != nil {
			return err
		}
		return cli.Report(cmd, s.JSON, status, func(w io.Writer) { fmt.Fprintf(w, "%s is retired\n", node.Host) })
	}))
}
