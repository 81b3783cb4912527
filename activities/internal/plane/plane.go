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
	"github.com/headroom-scheduler/headroom/internal/control/nodeclient"
	"github.com/headroom-scheduler/headroom/internal/node/restore"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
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

// Fleet is the cluster's workflows.
type Fleet interface {
	Policy(ctx context.Context) (*policywire.FleetPolicy, error)
	FleetLimits(ctx context.Context) (fleetwire.Limits, error)
	RequestClosePermit(ctx context.Context, node wire.Node) error
	Totals(ctx context.Context, members []nodeclient.ListedNode, now time.Time) (totalswire.Rows, error)
	UpdateLedger(ctx context.Context, month string, posting totalswire.LedgerUpdate) error

	ListNodes(ctx context.Context) ([]nodeclient.ListedNode, error)
	Status(ctx context.Context, node wire.Node) (nodewire.NodeStatus, error)
	EndLease(ctx context.Context, node wire.Node, request wire.Note) error
	Probe(ctx context.Context, node wire.Node, suspicion nodewire.ProbeRequest) error
	SendPolicy(ctx context.Context, node wire.Node, policy policywire.FleetPolicy) error

	RequestEviction(ctx context.Context, r evictionwire.EvictionRequest) ([]string, error)
	RecordVictims(ctx context.Context, app string, casualties []evictionwire.VictimEvent) error
	Evictions(ctx context.Context, app string) (evictionwire.AppState, error)

	Rollout(ctx context.Context, subject rolloutwire.Subject) (rolloutwire.Rollout, error)
	CountJobs(ctx context.Context, rollout rolloutwire.Rollout, outcomes []sparkwire.JobOutcome) (int, error)
	JobLedgers(ctx context.Context, from, to time.Time) ([]totalswire.JobLedger, error)
	SetTrial(ctx context.Context, trial rolloutwire.Trial) error
	Trial(ctx context.Context) (*rolloutwire.Trial, error)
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
	Swept func(fleetwire.SweepResult)

	settings   atomic.Pointer[settings]
	restrained atomic.Pointer[reading]
	rollout    rolloutReading
	cacheDown  atomic.Bool
}

type settings struct {
	config.Worker
	// limits count until the fleet has a policy.
	limits  policywire.FleetRules
	resizes *rate.Limiter
}

// Configure takes the worker's config, before the first activity and at any time after it.
func (p *Plane) Configure(cfg config.Config) {
	perSecond := cfg.Worker.ResizesPerSecond
	p.settings.Store(&settings{cfg.Worker, cfg.Policy.Fleet, rate.NewLimiter(rate.Limit(perSecond), perSecond)})
}

// Record audits what a workflow did to its own state.
func (p *Plane) Record(ctx context.Context, note eventwire.RecordInput) (eventwire.Event, error) {
	ctx, span := p.Tracer.Start(ctx, string(note.Event.Action))
	defer span.End()
	return p.Audit.Record(ctx, note.Node, note.Event, nil), nil
}

// FleetPolicy returns the fleet's policy, or nil.
func (p *Plane) FleetPolicy(ctx context.Context) (*policywire.FleetPolicy, error) {
	return p.Fleet.Policy(ctx)
}

// yarnTimeout leaves time to report a failure before the activity times out.
const yarnTimeout = 25 * time.Second

// Restore writes a node's baseline to YARN.
func (p *Plane) Restore(ctx context.Context, r nodewire.RestoreInput) (nodewire.RestoreResult, error) {
	ctx, span := p.Tracer.Start(ctx, "restore")
	defer span.End()
	ctx, cancel := context.WithTimeout(ctx, yarnTimeout)
	defer cancel()

	var restored nodewire.RestoreResult
	var why *capacitywire.Explanation
	if rm, err := p.YARN.ResourceManager(r.YARN.ResourceManagers...); err != nil {
		restored = restore.Refused(r, time.Now(), err)
	} else {
		restored, why = restore.Cluster{ResourceManager: rm}.Restore(ctx, r, time.Now())
	}
	if restored.Following && restored.Event.Action == eventwire.ActionKeep {
		return restored, nil // no container has ended since the last step
	}
	restored.Event = p.Audit.Record(ctx, r.Node, restored.Event, why)
	return restored, nil
}
