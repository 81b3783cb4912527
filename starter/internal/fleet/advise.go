package fleet

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/internal/policy/fleet"
	"github.com/headroom-scheduler/headroom/internal/policy/totals"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
	"github.com/headroom-scheduler/headroom/starter/internal/session"
)

// advise goes by the fleet's policy, or else by that of the command's own config.
func advise(ctx context.Context, s *session.Session, _ []string) error {
	members, err := s.Control.ListNodes(ctx)
	if err != nil {
		return err
	}
	applied, err := s.Control.Policy(ctx)
	if err != nil {
		return err
	}
	var nodes []totalswire.NodeTotals
	for _, m := range members {
		if m.Totals != nil && fleet.Present(m.NodeMemo, time.Now()) {
			nodes = append(nodes, *m.Totals)
		}
	}
	advice := totals.Advise(nodes, applied.Or(s.Config.Policy))
	return cli.Report(s.Command, s.JSON, advice, func(w io.Writer) {
		if len(advice) == 0 {
			fmt.Fprintf(w, "no node of cluster %s has sent its totals yet; each does about once each agent.resync\n", s.Config.Cluster)
		}
		for _, a := range advice {
			fmt.Fprintf(w, "%s: %d nodes of %v, at %.0f%% of their memory and %.0f%% of their CPU over %.1f hours\n  bound by %s\n",
				cli.Plain(cmp.Or(a.Class, "(no class)")), a.Nodes, a.Physical, 100*a.MemoryUtilization, 100*a.CPUUtilization, a.Hours, a.Binds)
			for _, sentence := range a.Advice {
				fmt.Fprintf(w, "  %s\n", sentence)
			}
		}
	})
}
