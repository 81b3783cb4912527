package plane

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/policy/rerun"
	"github.com/headroom-scheduler/headroom/internal/policy/rollout"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
)

// evictionsTimeout leaves time to give a verdict before the activity times out.
const evictionsTimeout = 12 * time.Second

// Treat asks the policy what a Spark run is given, and audits the answer.
func (p *Plane) Treat(ctx context.Context, s sparkwire.Submission) (sparkwire.Treatment, error) {
	ctx, span := p.Tracer.Start(ctx, "treat")
	defer span.End()
	current, err := p.SparkRollout(ctx)
	treatment := rollout.Treat(current, s, time.Now().UTC())
	if err != nil {
		// It may have been rolled back. Which side the job is on is not known, so it is on neither.
		treatment.Plugin, treatment.Arm, treatment.Reason = false, sparkwire.ForcedOut, "the rollout cannot be read: "+err.Error()
	}
	p.recordRun(ctx, eventwire.Event{
		Action: eventwire.ActionTreat, Result: eventwire.Done, Reason: treatment.Reason,
		Spark: &sparkwire.RunExplanation{DecideRerunInput: sparkwire.DecideRerunInput{Submission: s}, Treatment: treatment},
	})
	return treatment, nil
}

// Judge looks up the evictions of an attempt, asks the policy whether to rerun it, and audits the answer.
func (p *Plane) Judge(ctx context.Context, c sparkwire.DecideRerunInput) (sparkwire.RerunDecision, error) {
	ctx, span := p.Tracer.Start(ctx, "judge")
	defer span.End()
	if c.Attempt.Outcome != sparkwire.AppSucceeded {
		c.Evictions = p.evictions(ctx, c)
	}
	verdict := rerun.Decide(c)
	verdict.TraceID = audit.TraceID(ctx)
	span.SetAttributes(attribute.String("headroom.rule", verdict.Rule))

	event := eventwire.Event{Action: eventwire.ActionRerun, Result: eventwire.Ordered, Reason: verdict.Reason, Spark: &sparkwire.RunExplanation{DecideRerunInput: c, Decision: verdict}}
	if verdict.Done() {
		event.Action, event.Result = eventwire.ActionConclude, eventwire.Done
	}
	p.recordRun(ctx, event)
	return verdict, nil
}

// evictions returns nil where they cannot be known.
func (p *Plane) evictions(ctx context.Context, c sparkwire.DecideRerunInput) *int {
	if c.Attempt.App == "" {
		if c.Submission.Scheduler == sparkwire.OnYARN {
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

func (p *Plane) recordRun(ctx context.Context, event eventwire.Event) {
	event.Time = time.Now()
	p.Audit.Record(ctx, wire.Node{Cluster: event.Spark.Submission.Cluster}, event, nil)
}
