package activities

import (
	"context"

	"go.temporal.io/sdk/worker"

	"github.com/headroom-scheduler/headroom/activities/internal/decide"
	"github.com/headroom-scheduler/headroom/activities/internal/eviction"
	"github.com/headroom-scheduler/headroom/activities/internal/node"
	"github.com/headroom-scheduler/headroom/activities/internal/rollout"
	"github.com/headroom-scheduler/headroom/activities/internal/spark"
	"github.com/headroom-scheduler/headroom/activities/internal/sweep"
	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/daemon"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

// ControlPlane is the activities that workers run, on the cluster's own task queue.
type ControlPlane struct {
	daemon   *daemon.Daemon
	decider  *decide.Decider
	sweeper  *sweep.Sweeper
	node     *node.Activities
	eviction *eviction.Activities
	rollout  *rollout.Activities
	spark    *spark.Activities
}

// NewControlPlane gives each subject's activities what they need. onSweep is told the result of each sweep.
func NewControlPlane(cfg config.Config, d *daemon.Daemon, access *yarn.Access, onSweep func(fleetwire.SweepResult)) *ControlPlane {
	c := d.Control
	p := &ControlPlane{
		daemon:   d,
		decider:  &decide.Decider{Fleet: c.Fleet, Log: d.Log},
		sweeper:  &sweep.Sweeper{Workflows: c, Cache: d.Cache, YARN: access, Tracer: d.Tracer, Log: d.Log, OnSweep: onSweep},
		node:     &node.Activities{YARN: access, Cache: d.Cache, Audit: d.Audit, Tracer: d.Tracer, Log: d.Log},
		eviction: &eviction.Activities{Apps: c.Apps},
		rollout:  &rollout.Activities{Fleet: c.Fleet, Nodes: c.Nodes, Ledgers: c.Ledgers, Audit: d.Audit, Tracer: d.Tracer},
		spark:    &spark.Activities{Workflows: c, Audit: d.Audit, Tracer: d.Tracer, Log: d.Log},
	}
	p.Configure(cfg)
	return p
}

// Register registers the activities.
func (p *ControlPlane) Register(r worker.ActivityRegistry) {
	Register(r, eventwire.Record, p.record)
	Register(r, nodewire.ReadFleetPolicy, p.readFleetPolicy)
	Register(r, nodewire.Decide, p.decider.Decide)
	Register(r, nodewire.Restore, p.node.Restore)
	Register(r, nodewire.HandOverTotals, p.node.HandOverTotals)
	Register(r, fleetwire.Sweep, p.sweeper.Sweep)
	Register(r, evictionwire.RequestEviction, p.eviction.RequestEviction)
	Register(r, evictionwire.RecordVictims, p.eviction.RecordVictims)
	Register(r, rolloutwire.JudgeGate, p.rollout.JudgeGate)
	Register(r, rolloutwire.ApplyRollout, p.rollout.Apply)
	Register(r, sparkwire.Treat, p.spark.Treat)
	Register(r, sparkwire.DecideRerun, p.spark.DecideRerun)
	Register(r, sparkwire.CountRun, p.spark.CountRun)
	Register(r, totalswire.AddToMonth, p.spark.AddToMonth)
}

// Configure takes a reloaded config.
func (p *ControlPlane) Configure(cfg config.Config) {
	p.decider.Configure(cfg)
	p.sweeper.Configure(cfg)
}

// ReadFleetLimits reads the fleet's limits afresh, for the decisions that follow. Call it every few seconds.
func (p *ControlPlane) ReadFleetLimits(ctx context.Context) (fleetwire.Limits, error) {
	return p.decider.ReadFleetLimits(ctx)
}

// SparkRollout returns the rollout of memory retries, as it was at most a few seconds ago.
func (p *ControlPlane) SparkRollout(ctx context.Context) (rolloutwire.Rollout, error) {
	return p.spark.CurrentRollout(ctx)
}

// record audits a change that a workflow made to its own state.
func (p *ControlPlane) record(ctx context.Context, in eventwire.RecordInput) (eventwire.Event, error) {
	ctx, span := p.daemon.Tracer.Start(ctx, string(in.Event.Action))
	defer span.End()
	return p.daemon.Audit.Record(ctx, in.Node, in.Event, nil), nil
}

func (p *ControlPlane) readFleetPolicy(ctx context.Context, _ wire.None) (*policywire.FleetPolicy, error) {
	return p.daemon.Control.Policy(ctx)
}
