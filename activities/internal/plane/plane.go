// Package plane holds the activities that workers run.
package plane

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"
	"golang.org/x/time/rate"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/cache"
	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/control"
	"github.com/headroom-scheduler/headroom/internal/node/restore"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

// Fleet is the cluster's workflows.
type Fleet interface {
	Policy(ctx context.Context) (*wire.FleetPolicy, error)
	Restraint(ctx context.Context) (wire.Limits, error)
	MayClose(ctx context.Context, node wire.Node) error
	Totals(ctx context.Context, members []control.Member, now time.Time) (wire.Rows, error)
	Post(ctx context.Context, month string, posting wire.LedgerUpdate) error

	Members(ctx context.Context) ([]control.Member, error)
	Status(ctx context.Context, node wire.Node) (wire.NodeStatus, error)
	Halt(ctx context.Context, node wire.Node, request wire.Note) error
	Suspect(ctx context.Context, node wire.Node, suspicion wire.ProbeRequest) error
	Inform(ctx context.Context, node wire.Node, policy wire.FleetPolicy) error

	Requisition(ctx context.Context, r wire.EvictionRequest) ([]string, error)
	File(ctx context.Context, app string, casualties []wire.VictimEvent) error
	Evictions(ctx context.Context, app string) (wire.AppState, error)

	Rollout(ctx context.Context, subject wire.Subject) (wire.Rollout, error)
	Enter(ctx context.Context, rollout wire.Rollout, outcomes []wire.JobOutcome) (int, error)
	JobLedgers(ctx context.Context, from, to time.Time) ([]wire.JobLedger, error)
	Try(ctx context.Context, trial wire.Trial) error
	Trial(ctx context.Context) (*wire.Trial, error)
}

// Plane is a worker's surroundings.
type Plane struct {
	Fleet Fleet
	Cache *cache.Cache
	// YARN may name no ResourceManager. A restore then uses those that the node's agent reported.
	YARN *yarn.Access

	Audit  *audit.Log
	Tracer trace.Tracer
	Log    *slog.Logger
	// Swept is told the result of each sweep.
	Swept func(wire.SweepResult)

	settings   atomic.Pointer[settings]
	restrained atomic.Pointer[reading]
	rollout    rolloutReading
	cacheDown  atomic.Bool
}

type settings struct {
	config.Worker
	// limits count until the fleet has a policy.
	limits  wire.FleetRules
	resizes *rate.Limiter
}

// Configure takes the worker's config, before the first activity and at any time after it.
func (p *Plane) Configure(cfg config.Config) {
	perSecond := cfg.Worker.ResizesPerSecond
	p.settings.Store(&settings{cfg.Worker, cfg.Policy.Fleet, rate.NewLimiter(rate.Limit(perSecond), perSecond)})
}

// Record audits what a workflow did to its own state.
func (p *Plane) Record(ctx context.Context, note wire.RecordInput) (wire.Event, error) {
	ctx, span := p.Tracer.Start(ctx, string(note.Event.Action))
	defer span.End()
	return p.Audit.Record(ctx, note.Node, note.Event, nil), nil
}

// FleetPolicy returns the fleet's policy, or nil.
func (p *Plane) FleetPolicy(ctx context.Context) (*wire.FleetPolicy, error) {
	return p.Fleet.Policy(ctx)
}

// yarnTimeout leaves time to report a failure before the activity times out.
const yarnTimeout = 25 * time.Second

// Restore writes a node's baseline to YARN.
func (p *Plane) Restore(ctx context.Context, r wire.RestoreInput) (wire.RestoreResult, error) {
	ctx, span := p.Tracer.Start(ctx, "restore")
	defer span.End()
	ctx, cancel := context.WithTimeout(ctx, yarnTimeout)
	defer cancel()

	var restored wire.RestoreResult
	var why *wire.Explanation
	if rm, err := p.YARN.ResourceManager(r.YARN.ResourceManagers...); err != nil {
		restored = restore.Refused(r, time.Now(), err)
	} else {
		restored, why = restore.Cluster{ResourceManager: rm}.Restore(ctx, r, time.Now())
	}
	if restored.Following && restored.Event.Action == wire.ActionKeep {
		return restored, nil // no container has ended since the last step
	}
	restored.Event = p.Audit.Record(ctx, r.Node, restored.Event, why)
	return restored, nil
}
