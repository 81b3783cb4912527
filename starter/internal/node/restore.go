package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/internal/telemetry"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/starter/internal/session"
)

// signalTimeout is short: Temporal has probably just failed to answer.
const signalTimeout = 3 * time.Second

// restored is the result of `node restore`.
type restored struct {
	wire.Node
	Capacity wire.Size `json:"capacity"`
	// Via is "workflow" or "direct".
	Via string `json:"via"`
	// HeldBy lists where the hold is stored: "workflow", "node", or both.
	HeldBy []string `json:"held_by"`
}

func restoreNode(ctx context.Context, s *session.Session, node wire.Node, reason string, flags directFlags) error {
	request, err := session.Request(cmp.Or(reason, "restored by an operator"))
	if err != nil {
		return err
	}
	if err := flags.parse(); err != nil {
		return cli.BadInput(err)
	}
	ctx, span := s.Tracer.Start(ctx, "node restore")
	defer span.End()

	if !flags.given() {
		status, err := s.Control.Steer(ctx, node, wire.UpdateRestore, request)
		if err == nil {
			return report(s, restored{Node: node, Capacity: status.Intended, Via: "workflow", HeldBy: []string{"workflow"}})
		}
		if s.Command.Context().Err() != nil {
			return err
		}
		s.Command.PrintErrf("warning: %v\nrestoring through the ResourceManager instead\n", err)
	}
	// The workflow may have used up the time.
	ctx, cancel := context.WithTimeout(trace.ContextWithSpan(s.Command.Context(), span), s.Timeout+signalTimeout)
	defer cancel()
	return restoreDirectly(ctx, s, node, request, flags)
}

// restoreDirectly sets the hold first, so that nothing grows the node again behind the restore.
func restoreDirectly(ctx context.Context, s *session.Session, node wire.Node, request wire.Request, flags directFlags) error {
	result := restored{Node: node, Via: "direct", HeldBy: []string{}}
	dir := checkpoint.Dir(s.Config.StateDir)
	local, here := localState(s, dir, node)
	if here {
		if err := dir.SetHold(wire.Pause{Request: request, Since: time.Now().UTC()}); err != nil {
			s.Command.PrintErrf("warning: %v\n", err)
		} else {
			result.HeldBy = append(result.HeldBy, "node")
		}
		defer awaitAgent(ctx, s, dir)()
	}
	signalling, cancel := context.WithTimeout(ctx, signalTimeout)
	defer cancel()
	if s.Control.LeavePause(signalling, node, request) == nil {
		result.HeldBy = append(result.HeldBy, "workflow")
	}

	cluster, restoration, err := locate(ctx, s.Config, node, local, flags)
	if err != nil {
		return err
	}
	restoration.Request, restoration.Reopen = request, true
	outcome, why := cluster.Restore(ctx, restoration, time.Now())
	event := outcome.Event
	audited(ctx, s, func(log *audit.Log) { log.Record(ctx, node, event, why) })
	if event.Result != wire.Done {
		return errors.New(event.Error)
	}
	result.Capacity = event.To
	if err := report(s, result); err != nil || len(result.HeldBy) > 0 {
		return err
	}
	return fmt.Errorf("the hold is stored nowhere, and an agent will infer it only if it sees the size change; "+
		"run this on %s itself, or run `headroom node pause %[1]s` once Temporal is back", node.Host)
}

// localState returns the node's checkpoint, and whether the directory is that of the node's agent.
func localState(s *session.Session, dir checkpoint.Dir, node wire.Node) (_ checkpoint.State, here bool) {
	state, err := dir.Load()
	if err == nil && state.Node == node {
		return state, true
	}
	name, _ := s.Config.NodeName() // "" is no node's name
	return checkpoint.State{}, errors.Is(err, checkpoint.ErrCorrupt) && name == node.Host
}

// awaitAgent waits for a resize that the agent has begun, but not for an agent that hangs.
func awaitAgent(ctx context.Context, s *session.Session, dir checkpoint.Dir) (unlock func()) {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout/3)
	defer cancel()
	unlock, err := dir.LockResizes(ctx)
	if err != nil {
		s.Command.PrintErrf("warning: %v\n", err)
		return func() {}
	}
	return unlock
}

// audited has restores recorded. An operator without a state directory can still restore.
func audited(ctx context.Context, s *session.Session, record func(*audit.Log)) {
	errorsOnly := telemetry.NewLogger(s.Command.ErrOrStderr(), slog.LevelError, false)
	log, err := audit.Open(ctx, s.Config.StateDir, audit.Operator, s.Config.Audit, errorsOnly)
	if err == nil {
		record(log)
		err = log.Close()
	}
	if err != nil {
		s.Command.PrintErrf("warning: no audit record: %v\n", err)
	}
}

func report(s *session.Session, r restored) error {
	return cli.Report(s.Command, s.JSON, r, func(w io.Writer) {
		fmt.Fprintf(w, "%s is at its baseline of %v\n", r.Host, r.Capacity)
		if len(r.HeldBy) > 0 {
			fmt.Fprintf(w, "it stays there until `headroom node resume %s`\n", r.Host)
		}
	})
}
