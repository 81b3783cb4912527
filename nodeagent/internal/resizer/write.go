package resizer

import (
	"context"
	"errors"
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
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

const (
	// ReadTimeout is how long a write or an eviction waits for the locks, and then for one answer of the ResourceManager.
	ReadTimeout = 5 * time.Second
	// WriteTimeout is how long YARN has to confirm a change.
	WriteTimeout = 20 * time.Second
)

// lock takes the two locks of every write, or gives up when the context ends.
func (r *Resizer) lock(ctx context.Context, givingBack bool) (unlock func(), err error) {
	waiting, cancel := context.WithTimeout(ctx, WriteTimeout)
	defer cancel()
	unlockDir, err := r.Dir.LockResizes(waiting)
	switch {
	case err != nil && ctx.Err() == nil && givingBack:
		// The directory is gone, or another process has kept the lock for longer than any write takes.
		// Neither may keep a node from its baseline.
		r.Log.Warn("giving capacity back without the state directory's lock", "error", err)
		unlockDir = func() {}
	case err != nil:
		return nil, err
	}
	if err := r.awaitTurn(ctx); err != nil {
		unlockDir()
		return nil, err
	}
	return func() { r.turn.Release(1); unlockDir() }, nil
}

// exclusively reads the node from YARN, and runs a write before any other writer on the node can outdate that reading.
func (r *Resizer) exclusively(ctx context.Context, write func(yarn.Node) error) error {
	waiting, stopWaiting := context.WithTimeout(ctx, ReadTimeout)
	defer stopWaiting()
	unlock, err := r.lock(waiting, false)
	if err != nil {
		return err
	}
	defer unlock()
	ctx, cancel := context.WithTimeout(ctx, ReadTimeout)
	defer cancel()
	node, err := r.readResizable(ctx)
	if err != nil {
		return err
	}
	return write(node)
}

func (r *Resizer) readResizable(ctx context.Context) (yarn.Node, error) {
	node, err := r.Observer.AskResourceManager(ctx)
	if err != nil {
		return node, err
	}
	return node, node.Resizable()
}

// write is the agent's one way to change its size in YARN: journal, resize, audit. The caller has
// called lock. seq is that of the order, or 0 if the agent acts by itself.
func (r *Resizer) write(ctx context.Context, nodeID string, event eventwire.Event, why *capacitywire.Explanation, seq int64) eventwire.Event {
	// A write that has begun is seen through, even if the agent is told to stop.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), WriteTimeout)
	defer cancel()
	now, preempts := r.Assessor.Now(), event.Action == eventwire.ActionPreempt
	deadline := now.Deadline
	deadline.None = deadline.None && !preempts
	journal := func(s *checkpoint.Capacity) {
		s.Journal = appendRecent(slices.DeleteFunc(slices.Clone(s.Journal), event.Is), event)
		if seq > 0 {
			s.LastOrder, s.LastResult = seq, event
		}
	}

	// A full disk may stop the node from growing, or from preempting, but never from shrinking or from its baseline.
	toBaseline := event.Action == eventwire.ActionRestore && !capacity.Leases(now.Inputs.Conditions, event.To)
	mustSave := preempts || event.To.Exceeds(event.From) && !toBaseline
	// What is saved first is what a crash leaves behind.
	event.Time, event.TraceID, event.Allocated = now.Time.UTC(), audit.TraceID(ctx), now.Inputs.Allocated.Memory
	event.Result, event.Error = eventwire.Failed, "the agent died before YARN answered"
	err := r.saved.Save(func(s *checkpoint.Capacity) {
		changeLease(s, sizeSent, now, event.To)
		s.Unconfirmed, s.Deadline, s.InFlight = appendRecent(s.Unconfirmed, event.To), deadline, &checkpoint.Write{Event: event, Explanation: why}
		if preempts {
			s.Armed = &checkpoint.Preemption{NodeID: nodeID, Size: event.To, Closed: now.ClosedSize()}
		}
		journal(s)
	}, mustSave)
	switch {
	case err != nil && mustSave:
		event.Result, event.Error = eventwire.Refused, "cannot journal it: "+err.Error()
	case err != nil:
		// A crash would now leave no trace. A record that the disk refuses goes to the process's log.
		event.Error = "cannot journal it, so this stands unless a second record follows: " + err.Error()
		r.Journal.Audit(ctx, event, why)
		fallthrough
	default:
		event.SetResult(r.send(ctx, nodeID, event, deadline))
	}

	event = r.Journal.Audit(ctx, event, why)
	r.saved.Update(func(s *checkpoint.Capacity) {
		if event.Result != eventwire.Refused {
			s.ResizedAt = now.Time // a write that failed cost the ResourceManager as much
		}
		if event.Result == eventwire.Done {
			changeLease(s, sizeConfirmed, now, event.To)
			if s.Unconfirmed = nil; !deadline.None && !preempts && event.To != event.From {
				s.Deadline.MovedAt = now.Time
			}
			if event.Action == eventwire.ActionDisarm {
				s.Armed = nil
			}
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

func (r *Resizer) send(ctx context.Context, nodeID string, event eventwire.Event, deadline checkpoint.Deadline) error {
	ctx, span := r.Tracer.Start(ctx, "yarn resize", trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(attribute.String("yarn.node_id", nodeID)))
	defer span.End()
	resize := r.YARN.Resize
	switch {
	case event.Action == eventwire.ActionPreempt:
		resize = r.YARN.Preempt
	case event.Action == eventwire.ActionDisarm || !deadline.None:
		resize = r.YARN.Disarm
	}
	node, err := resize(ctx, nodeID, event.To)
	if err != nil {
		span.SetStatus(codes.Error, err.Error())
		return err
	}
	span.SetAttributes(
		attribute.Int64("yarn.capacity.memory_mb", int64(node.Capacity.Memory)),
		attribute.Int("yarn.capacity.vcores", node.Capacity.VCores))
	r.Observer.Resized(node)
	return nil
}

func failure(event eventwire.Event) error {
	if event.Result == eventwire.Done {
		return nil
	}
	return errors.New(event.Error)
}
