package node

import (
	"context"
	"fmt"
	"io"

	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/starter/internal/session"
)

const retireHelp = `Forget a node that is gone for good: end its workflow, and remove its keys. Its totals
stay in the fleet's. If YARN still has the node with extra capacity, that goes back first.

It refuses while the node's agent runs. There, use ` + "`headroom agent retire`."

func retire(reason *string) action {
	return func(ctx context.Context, s *session.Session, node wire.Node) error {
		note, err := session.Note(*reason)
		if err != nil {
			return err
		}
		ctx, span := s.Tracer.Start(ctx, "node retire")
		defer span.End()
		status, err := s.Control.Retire(ctx, node, nodewire.RetireRequest{Note: note, Gone: true})
		if err != nil {
			return err
		}
		return cli.Report(s.Command, s.JSON, status, func(w io.Writer) { fmt.Fprintf(w, "%s is retired\n", node.Host) })
	}
}
