package plane

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// evictionsTimeout leaves time to give a verdict before the activity times out.
const evictionsTimeout = 12 * time.Second

// Treat asks the policy what a Spark run is given, and audits the answer.
func (p *Plane) Treat(ctx context.Context, s wire.Submission) (wire.Treatment, error) {
	ctx, span := p.Tracer.Start(ctx, "treat")
	defer span.End()
	rollout, err := p.SparkRollout(ctx)
	treatment := policy.Treat(rollout, s, time.Now().UTC())
	if err != nil {
		// It may have been rolled back. Which side the job is on is not known, so it is on neither.
		treatment.Plugin, treatment.Arm, treatment.Reason = false, wire.ForcedOut, "the rollout cannot be read: "+err.Error()
	}
	p.recordRun(ctx, wire.Event{
		Action: wire.ActionTreat, Result: wire.Done, Reason: treatment.Reason,
		Spark: &wire.RunExplanation{DecideRerunInput: wire.DecideRerunInput{Submission: s}, Treatment: treatment},
	})
	return treatment, nil
}

// Judge looks up the evictions of an attempt, asks the policy whether to rerun it, and audits the answer.
func (p *Plane) Judge(ctx context.Context, c wire.DecideRerunInput) (wire.RerunDecision, error) {
	ctx, span := p.Tracer.Start(ctx, "judge")
	defer span.End()
	if c.Attempt.Outcome != wire.AppSucceeded {
		c.Evictions = p.evictions(ctx, c)
	}
	verdict := policy.Decide2(c)
	verdict.TraceID = audit.TraceID(ctx)
	span.SetAttributes(attribute.String("headroom.rule", verdict.Rule))

	event := wire.Event{Action: wire.ActionRerun, Result: wire.Ordered, Reason: verdict.Reason, Spark: &wire.RunExplanation{DecideRerunInput: c, Decision: verdict}}
	if verdict.Done() {
		event.Action, event.Result = wire.ActionConclude, wire.Done
	}
	p.recordRun(ctx, event)
	return verdict, nil
}

// evictions returns nil where they cannot be known.
func (p *Plane) evictions(ctx context.Context, c wire.DecideRerunInput) *int {
	if c.Attempt.App == "" {
		if c.Submission.Scheduler == wire.OnYARN {
			return nil
		}
		return new(0) // Headroom evicts only from YARN
	}
	ctx, cancel := context.WithTimeout(ctx, evictionsTimeout)
	defer cancel()
	record, err := p.Fleet.Evictions(ctx, c.Attempt.App)
	if err != nil {
		p.Log.Warn("cannot read an application's evictions, so it is not rerun", "app", c.Attempt.App, "error", err)
		return nil
	}
	return new(record.Omitted + len(record.Evictions))
}

func (p *Plane) recordRun(ctx context.Context, event wire.Event) {
	event.Time = time.Now()
	p.Audit.Record(ctx, wire.Node{Cluster: event.Spark.Submission.Cluster}, event, nil)
}
