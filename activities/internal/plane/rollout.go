package plane

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"
	"go.temporal.io/sdk/temporal"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/control/rpc"
	"github.com/headroom-scheduler/headroom/internal/policy/rerun"
	"github.com/headroom-scheduler/headroom/internal/policy/rollout"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
)

const (
	// rolloutFresh is how long a worker goes by its last reading of the rollout, and so how long a rollback takes to reach new jobs.
	rolloutFresh   = 2 * time.Second
	rolloutTimeout = 2 * time.Second

	dropped = "the fleet no longer runs the trial, since a policy was applied or its workflow was terminated"
)

// rolloutReading is the last reading of the rollout of memory retries, or its failure.
type rolloutReading struct {
	sync.Mutex
	rollout rolloutwire.Rollout
	err     error
	at      time.Time
}

// SparkRollout returns the rollout of memory retries, as it was at most a few seconds ago.
func (p *Plane) SparkRollout(ctx context.Context) (rolloutwire.Rollout, error) {
	last := &p.rollout
	last.Lock()
	defer last.Unlock()
	if time.Since(last.at) > rolloutFresh {
		// Others wait for this answer too, so one caller's leaving must not spoil it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), rolloutTimeout)
		defer cancel()
		last.rollout, last.err = p.Fleet.Rollout(ctx, rolloutwire.SparkRetries)
		last.at = time.Now()
	}
	return last.rollout, last.err
}

// Gate reads the evidence of a rollout's present step, has it judged, and audits the verdict.
func (p *Plane) Gate(ctx context.Context, r rolloutwire.Rollout) (rolloutwire.GateVerdict, error) {
	ctx, span := p.Tracer.Start(ctx, "gate", trace.WithNewRoot())
	defer span.End()
	judge := p.gateJobs
	if r.Subject == rolloutwire.NodePolicy {
		judge = p.gateNodes
	}
	verdict, err := judge(ctx, r, time.Now().UTC())
	if err != nil {
		span.RecordError(err)
		return verdict, err
	}
	verdict.TraceID = audit.TraceID(ctx)
	p.Audit.Record(ctx, wire.Node{Cluster: r.Cluster}, eventwire.Event{
		Time: verdict.Time, Action: eventwire.ActionGate, Result: eventwire.Done, Reason: verdict.Reason, Rollout: r.Subject, Gate: &verdict,
	}, nil)
	return verdict, nil
}

func (p *Plane) gateJobs(ctx context.Context, r rolloutwire.Rollout, now time.Time) (rolloutwire.GateVerdict, error) {
	ledgers, err := p.Fleet.JobLedgers(ctx, rollout.EvidenceSince(r), now)
	var rows totalswire.JobRows
	for _, ledger := range ledgers {
		rows = append(rows, ledger.Rows...)
	}
	return rollout.GateJobs(r, rows, now), err
}

func (p *Plane) gateNodes(ctx context.Context, r rolloutwire.Rollout, now time.Time) (rolloutwire.GateVerdict, error) {
	trial, err := p.Fleet.Trial(ctx)
	if err != nil {
		return rolloutwire.GateVerdict{}, err
	} else if trial == nil || !trial.Rollout.Equal(r.StartedAt) {
		return rolloutwire.GateVerdict{Time: now, Result: rolloutwire.Harm, Reason: dropped}, nil
	}
	fleetLimits, err := p.Fleet.FleetLimits(ctx)
	if err != nil {
		return rolloutwire.GateVerdict{}, err
	}
	members, err := p.Fleet.ListNodes(ctx)
	nodes := make([]nodewire.NodeMemo, len(members))
	for i, m := range members {
		nodes[i] = m.NodeMemo
	}
	return rollout.GateNodes(r, nodes, fleetLimits, now), err
}

// Enact has the fleet follow a node policy's rollout.
func (p *Plane) Enact(ctx context.Context, r rolloutwire.Rollout) error {
	trial := rolloutwire.Trial{Rollout: r.StartedAt, Policy: *r.Plan.Policy, Since: r.Gates[len(r.Gates)-1].Since, Steps: r.Begun(), Status: r.Status}
	if r.Status.Underway() {
		trial.Status = rolloutwire.Running // a pause changes nothing for the nodes
	}
	err := p.Fleet.SetTrial(ctx, trial)
	if errors.Is(err, rpc.ErrOutdated) {
		return temporal.NewNonRetryableApplicationError(dropped, wire.ErrOutdated, nil)
	}
	return err
}

// Settle counts a run that is over, if it is known how it ended.
func (p *Plane) Settle(ctx context.Context, run sparkwire.SparkRun) error {
	outcome, known := rerun.OutcomeOf(run)
	if !known {
		return nil
	}
	rollout, err := p.SparkRollout(ctx)
	if err == nil {
		_, err = p.Fleet.CountJobs(ctx, rollout, []sparkwire.JobOutcome{outcome})
	}
	if errors.Is(err, rpc.ErrInvalid) {
		p.Log.Warn("a Spark run is left out of the totals", "job", run.Job, "error", err)
		return nil
	}
	return err
}

// Carry adds a closing ledger's sums to its month's.
func (p *Plane) Carry(ctx context.Context, ledger totalswire.JobLedger) error {
	return p.Fleet.UpdateLedger(ctx, ledger.Day.Month(), totalswire.LedgerUpdate{Jobs: &ledger})
}
