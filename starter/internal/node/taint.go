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

func taintCommand(run session.Runner) *cobra.Command {
	cmd := &cobra.Command{
		Use: "taint HOST KEY", Short: "Close a node for a while, killing nothing", Args: cobra.ExactArgs(2),
		Long: fmt.Sprintf(`Close a node: it shrinks to its floor, and its containers run on.
KEY is one of %v.`, capacitywire.TaintKeys()),
		Example: `  headroom node taint dn-17 HighDiskTaint --for 4h --reason "replacing a disk"`,
	}
	lasts := cmd.Flags().Duration("for", time.Hour, "how long the taint lasts; 0 is until untaint")
	return run.Steer(cmd, forNode(func(ctx context.Context, s *session.Session, node wire.Node) error {
		return retaint(ctx, s, node, nodewire.UpdateTaint, wire.Duration(*lasts))
	}))
}

func untaintCommand(run session.Runner) *cobra.Command {
	cmd := &cobra.Command{
		Use: "untaint HOST [KEY]", Short: "Remove one of a node's taints, or all of them", Args: cobra.RangeArgs(1, 2),
		Long: `Remove one of a node's taints, or all of them, which also ends a drain.
An inspection that still finds its cause brings its taint back.`,
	}
	return run.Steer(cmd, forNode(func(ctx context.Context, s *session.Session, node wire.Node) error {
		return retaint(ctx, s, node, nodewire.UpdateUntaint, 0)
	}))
}

// taintUpdate adds a taint, or removes some.
type taintUpdate = wire.Update[capacitywire.TaintRequest, nodewire.NodeStatus]

// retaint sends an update for the key that may follow the host, and lists the taints that the node then has.
func retaint(ctx context.Context, s *session.Session, node wire.Node, update taintUpdate, lasts wire.Duration) error {
	request := capacitywire.TaintRequest{Note: s.Note, For: lasts}
	if args := s.Command.Flags().Args(); len(args) > 1 {
		request.Key = keyNamed(args[1])
		if err := request.Key.Check(); err != nil {
			return cli.BadInput(err)
		}
	}
	if lasts < 0 {
		return cli.BadInput(fmt.Errorf("--for: %v is negative; give something like 2h, or 0 for no limit", lasts))
	}
	status, err := send(ctx, s, node, update, request)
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

// keyNamed takes a key in any case, with or without "Taint".
func keyNamed(name string) capacitywire.TaintKey {
	for _, known := range capacitywire.TaintKeys() {
		if strings.EqualFold(name, string(known)) || strings.EqualFold(name+"Taint", string(known)) {
			return known
		}
	}
	return capacitywire.TaintKey(name)
}

func send(ctx context.Context, s *session.Session, node wire.Node, update taintUpdate, request capacitywire.TaintRequest) (nodewire.NodeStatus, error) {
	status, err := s.Control.Taint(ctx, node, update, request)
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
