package agent

import (
	"context"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/policy/capacity"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
)

const writeTimeout = 20 * time.Second

// write is the agent's one way to change its size in YARN: journal, resize, audit. The caller
// holds a.writing. seq is that of the order, or 0 if the agent acts by itself.
func (a *Agent) write(ctx context.Context, nodeID string, event eventwire.Event, why *capacitywire.Explanation, seq int64) eventwire.Event {
	// A write that has begun is seen through, even if the agent is told to stop.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	seen := a.assess()
	now, before, deadline := a.Now(), seen.state, seen.deadline()
	leased := capacity.Leases(seen.Inputs.Conditions, event.To)
	if event.Action == eventwire.ActionPreempt {
		deadline.None = false
	}
	journal := func(s *checkpoint.State) {
		others := slices.DeleteFunc(slices.Clone(s.Journal), event.Is)
		s.Journal = appendRecent(others, event)
		if seq > 0 {
			s.LastOrder, s.LastResult = seq, event
		}
	}

	// What is saved first is what a crash leaves behind.
	event.Time, event.TraceID, event.Allocated = now.UTC(), audit.TraceID(ctx), seen.Inputs.Allocated.Memory
	event.Result, event.Error = eventwire.Failed, "the agent died before YARN answered"
	err := a.update(func(s *checkpoint.State) {
		s.Leased, s.Unconfirmed, s.Deadline = s.Leased || leased, appendRecent(s.Unconfirmed, event.To), deadline
		s.InFlight = &checkpoint.Write{Event: event, Explanation: why}
		if event.Action == eventwire.ActionPreempt {
			s.Armed = &checkpoint.Preemption{NodeID: nodeID, Size: event.To, Closed: capacity.ClosedSize(seen.Inputs.Conditions, seen.Rules)}
		}
		journal(s)
	})
	// A full disk may stop the node from growing, or from preempting, but never from shrinking or from its baseline.
	grows := event.To.Exceeds(event.From) && (leased || event.Action != eventwire.ActionRestore) || event.Action == eventwire.ActionPreempt
	if err != nil && !grows {
		// A crash would now leave no trace. A record that the disk refuses goes to the process's log.
		intent := event
		intent.Error = "cannot journal it, so this stands unless a second record follows: " + err.Error()
		a.Audit.Record(ctx, a.Node, intent, why)
	}
	if err != nil && grows {
		event.Result, event.Error = eventwire.Refused, "cannot journal it: "+err.Error()
	} else if err := a.resize(ctx, nodeID, event, deadline); err != nil {
		event.Error = err.Error()
	} else {
		event.Result, event.Error = eventwire.Done, ""
	}

	event = a.Audit.Record(ctx, a.Node, event, why)
	a.remember(func(s *checkpoint.State) {
		switch event.Result {
		case eventwire.Done:
			s.Leased, s.Unconfirmed, s.ResizedAt = leased, nil, now
			if !deadline.None && event.Action != eventwire.ActionPreempt && event.To != event.From {
				s.Deadline.MovedAt = now
			}
			if event.Action == eventwire.ActionDisarm {
				s.Armed = nil
			}
		case eventwire.Failed:
			s.ResizedAt = now // it cost the ResourceManager as much
		case eventwire.Refused:
			s.Leased, s.Unconfirmed, s.Armed = before.Leased, before.Unconfirmed, before.Armed
		}
		s.InFlight = nil
		journal(s)
	})
	return event
}

// appendRecent returns a new slice with the item last, and the oldest dropped if there are too many.
func appendRecent[T any](items []T, item T) []T {
	return slices.Concat(items[max(0, len(items)+1-nodewire.MaxJournal):], []T{item})
}

func (a *Agent) resize(ctx context.Context, nodeID string, event eventwire.Event, deadline checkpoint.Deadline) error {
	ctx, span := a.Tracer.Start(ctx, "yarn resize", trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(attribute.String("yarn.node_id", nodeID)))
	defer span.End()
	resize := a.YARN.Resize
	switch {
	case event.Action == eventwire.ActionPreempt:
		resize = a.YARN.Preempt
	case event.Action == eventwire.ActionDisarm || !deadline.None:
		resize = a.YARN.Disarm
	}
	node, err := resize(ctx, nodeID, event.To)
	if err != nil {
		span.SetStatus(codes.Error, err.Error())
		return err
	}
	span.SetAttributes(
		attribute.Int64("yarn.capacity.memory_mb", int64(node.Capacity.Memory)),
		attribute.Int("yarn.capacity.vcores", node.Capacity.VCores))
	a.Observer.Resized(node)
	return nil
}
