package node

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/starter/internal/session"
)

func taintCommands(run session.Runner, reason *string) []*cobra.Command {
	taint := &cobra.Command{
		Use: "taint HOST KEY", Short: "Close a node for a while, killing nothing", Args: cobra.ExactArgs(2),
		Long: fmt.Sprintf(`Close a node: it shrinks to its floor, and its containers run on.
KEY is one of %v.`, capacitywire.TaintKeys()),
		Example: `  headroom node taint dn-17 HighDiskTaint --for 4h --reason "replacing a disk"`,
	}
	lasts := taint.Flags().Duration("for", time.Hour, "how long the taint lasts; 0 is until untaint")
	taint.RunE = run(keyed(func(key capacitywire.TaintKey) action {
		return retaint(nodewire.UpdateTaint, capacitywire.TaintRequest{Key: key, For: wire.Duration(*lasts)}, *reason)
	}))

	untaint := &cobra.Command{
		Use: "untaint HOST [KEY]", Short: "Remove one of a node's taints, or all of them", Args: cobra.RangeArgs(1, 2),
		Long: `Remove one of a node's taints, or all of them, which also ends a drain.
An inspection that still finds its cause brings its taint back.`,
	}
	untaint.RunE = run(keyed(func(key capacitywire.TaintKey) action {
		return retaint(nodewire.UpdateUntaint, capacitywire.TaintRequest{Key: key}, *reason)
	}))

	commands := []*cobra.Command{taint, untaint, drainCommand(run, reason)}
	for _, cmd := range commands {
		cmd.ValidArgsFunction = completeHost(run)
	}
	return commands
}

// keyed reads the key that may follow the host, in any case, with or without "Taint".
func keyed(do func(capacitywire.TaintKey) action) session.Action {
	return func(ctx context.Context, s *session.Session, args []string) error {
		var key capacitywire.TaintKey
		if len(args) > 1 {
			key = capacitywire.TaintKey(args[1])
			for _, known := range capacitywire.TaintKeys() {
				if strings.EqualFold(args[1], string(known)) || strings.EqualFold(args[1]+"Taint", string(known)) {
					key = known
				}
			}
			if err := key.Check(); err != nil {
				return cli.BadInput(err)
			}
		}
		return forNode(do(key))(ctx, s, args)
	}
}

func retaint(update wire.Update[capacitywire.TaintRequest, nodewire.NodeStatus], t capacitywire.TaintRequest, reason string) action {
	return func(ctx context.Context, s *session.Session, node wire.Node) error {
		status, err := send(ctx, s, node, update, t, reason)
		if err != nil {
			return err
		}
		return cli.Report(s.Command, s.JSON, status, func(w io.Writer) {
			if len(status.Taints) == 0 {
				fmt.Fprintf(w, "%s has no taints\n", node.Host)
			}
			for _, t := range status.Taints {
				fmt.Fprintf(w, "%s has %s\n", node.Host, cli.Plain(describeTaint(t)))
			}
		})
	}
}

func send(ctx context.Context, s *session.Session, node wire.Node, update wire.Update[capacitywire.TaintRequest, nodewire.NodeStatus], t capacitywire.TaintRequest, reason string) (status nodewire.NodeStatus, err error) {
	if t.For < 0 {
		return status, cli.BadInput(fmt.Errorf("--for: %v is negative; give something like 2h, or 0 for no limit", t.For))
	}
	if t.Note, err = session.Note(reason); err != nil {
		return status, err
	}
	ctx, span := s.Tracer.Start(ctx, "node "+string(update))
	defer span.End()
	status, err = s.Control.Taint(ctx, node, update, t)
	if why := staysOpen(status); err == nil && update == nodewire.UpdateTaint && why != "" {
		s.Command.PrintErrf("warning: %s will not close, since %s\n", node.Host, why)
	}
	return status, err
}

// staysOpen says why a taint would not close a node, or "".
func staysOpen(status nodewire.NodeStatus) string {
	switch {
	case status.Last == nil || !status.SilentSince.IsZero():
		return "its agent is not reporting"
	case status.Last.Mode != policywire.Active:
		return "it is in shadow mode"
	case status.Pause != nil:
		return "it is paused, which keeps it at its baseline or above; resume it"
	}
	return ""
}

func describeTaint(t capacitywire.Taint) string {
	text := fmt.Sprintf("%s:%s since %v ago", t.Key, t.Effect, age(t.Since))
	if t.By != "" {
		text += ", by " + t.By
	}
	if !t.Until.IsZero() {
		text += ", until " + t.Until.UTC().Format(time.RFC3339)
	}
	return text + ": " + cmp.Or(t.Reason, "no reason given")
}
