package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/starter/internal/session"
)

func historyCommand(run session.Runner) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history HOST | --app ID [HOST]",
		Short: "List a node's recent decisions, or an application's evictions, oldest first",
		Long: `List a node's recent decisions, oldest first. With --app, list what was evicted of an
application in the last 30 days, on any node, even one that no longer exists, and its
containers in which the kernel killed for their own memory limit.`,
		Example: "  headroom node history dn-17\n  headroom node history --app application_1700000000000_0042",
		Args:    cobra.MaximumNArgs(1),
	}
	app := cmd.Flags().String("app", "", "`id` of an application, or of any of its containers")
	cmd.RunE = run(func(ctx context.Context, s *session.Session, args []string) error {
		switch {
		case cmd.Flags().Changed("app"):
			return appHistory(ctx, s, *app, args)
		case len(args) == 0:
			return cli.BadInput(errors.New("name a host, or an application with --app"))
		}
		return forNode(history)(ctx, s, args)
	})
	return cmd
}

func history(ctx context.Context, s *session.Session, node wire.Node) error {
	events, err := s.Control.History(ctx, node)
	if err != nil {
		return err
	}
	// An agent's journal can arrive late.
	slices.SortStableFunc(events, func(a, b eventwire.Event) int { return a.Time.Compare(b.Time) })
	return cli.Report(s.Command, s.JSON, events, func(w io.Writer) {
		if len(events) == 0 {
			fmt.Fprintf(w, "nothing has happened to %s yet\n", node.Host)
		}
		for _, e := range events {
			describeEvent(w, e, "")
		}
	})
}

func appHistory(ctx context.Context, s *session.Session, id string, hosts []string) error {
	app, ok := wire.ApplicationOf(strings.TrimSpace(id))
	if !ok {
		return cli.BadInput(fmt.Errorf("--app: %q is not the id of an application or a container; one looks like application_1700000000000_0042", id))
	}
	record, err := s.Control.Evictions(ctx, app)
	if err != nil {
		return err
	}
	victims := slices.DeleteFunc(append([]evictionwire.VictimEvent{}, slices.Concat(record.Evictions, record.OOMKills)...), func(c evictionwire.VictimEvent) bool {
		return len(hosts) > 0 && c.Host != hosts[0]
	})
	slices.SortStableFunc(victims, func(a, b evictionwire.VictimEvent) int { return a.Time.Compare(b.Time) })
	if record.Omitted > 0 {
		s.Command.PrintErrf("%d earlier evictions are left out; the nodes' audit logs have them\n", record.Omitted)
	}
	return cli.Report(s.Command, s.JSON, victims, func(w io.Writer) {
		if len(victims) == 0 {
			fmt.Fprintf(w, "cluster %s has no record of evicting anything of %s in the last 30 days\n", s.Config.Cluster, app)
		}
		for _, c := range victims {
			describeEvent(w, c.Event, c.Host+": ")
		}
	})
}

func describeEvent(w io.Writer, e eventwire.Event, prefix string) {
	fmt.Fprintf(w, "%s\t%s\n", e.Time.UTC().Format(time.RFC3339), cli.Plain(prefix+audit.Sentence(e)))
	if e.Reason != "" {
		fmt.Fprintf(w, "\t  %s\n", cli.Plain(e.Reason))
	}
	if e.TraceID != "" {
		fmt.Fprintf(w, "\t  trace %s\n", cli.Plain(e.TraceID))
	}
}
