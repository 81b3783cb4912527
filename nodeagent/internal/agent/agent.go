// Package agent wires together the parts that run beside a NodeManager. Each part is a package, owns its state, and
// calls only parts that New makes before it.
//
// Locks that are held across I/O are taken in this order: the evictor's stage, the state directory's file lock, the
// resizer's turn, the journal's saving. A wait for any of the first three ends with the caller's context. Every other lock
// is private to one part, which calls no other part while it holds the lock. The guard takes none of them.
package agent

import (
	"cmp"
	"context"
	"log/slog"

	"go.opentelemetry.io/otel/trace"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/loop"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/assess"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/evictor"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/inspector"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/journal"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/kills"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/observe"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/preempted"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/profiles"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/reporter"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/resizer"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/sampler"
)

// ControlPlane is the workflows of the node, its fleet and its applications.
type ControlPlane interface {
	reporter.Workflow
	preempted.ControlPlane
}

// ResourceManager is all that an agent changes in YARN.
type ResourceManager interface {
	resizer.YARN
	evictor.YARN
}

// Guard kills at the critical level by itself.
type Guard interface {
	sampler.Guard
	resizer.Guard
	evictor.Guard
	kills.Guard
}

// Dir is the agent's state directory, as checkpoint.Dir has it.
type Dir interface {
	journal.Dir
	assess.Dir
	resizer.Dir
	reporter.Dir
}

// Deps are all that an agent reads and acts on.
type Deps struct {
	Node     wire.Node
	Observer *observe.Observer
	Guard    Guard
	YARN     ResourceManager
	Control  ControlPlane
	Cache    sampler.Cache
	Profiles profiles.Store
	Dir      Dir
	Audit    *audit.Log
	Tracer   trace.Tracer
	Log      *slog.Logger
}

// Agent runs one node. It has no state of its own.
type Agent struct {
	node     wire.Node
	observer *observe.Observer
	guard    Guard
	log      *loop.Log

	journal     *journal.Journal
	inspector   *inspector.Inspector
	assessor    *assess.Assessor
	lease       *resizer.Lease
	resizer     *resizer.Resizer
	sampler     *sampler.Sampler
	kills       *kills.Recorder
	evictor     *evictor.Evictor
	preemptions *preempted.Watcher
	reporter    *reporter.Reporter

	// These wake the reconcile loop, the resizer's own loop, and the watcher of preemptions.
	wake, wakeResizer, listed loop.Trigger
}

// New returns an agent that carries on from its checkpoint.
func New(ctx context.Context, d Deps, cfg config.Config) (*Agent, error) {
	log := &loop.Log{Logger: d.Log}
	j, saved, err := journal.Open(d.Node, d.Dir, d.Audit, log)
	if err != nil {
		return nil, err
	}
	a := &Agent{
		node: d.Node, observer: d.Observer, guard: d.Guard, log: log, journal: j,
		wake: make(loop.Trigger, 1), wakeResizer: make(loop.Trigger, 1), listed: make(loop.Trigger, 1),
	}
	learner := profiles.NewLearner(d.Profiles, d.Node.Cluster)
	a.inspector = inspector.New(saved.Findings, j.State().Workflow.Taints, a.wakeResizer)
	a.assessor = &assess.Assessor{Host: d.Node.Host, Dir: d.Dir, Dying: d.Guard.Dying, Observer: d.Observer, Journal: j, Inspector: a.inspector, Learner: learner}
	a.assessor.Configure(cfg)
	a.lease = resizer.NewLease(saved.Capacity, d.Node, d.Guard, a.assessor)
	a.resizer = resizer.New(ctx, resizer.Deps{
		YARN: d.YARN, Dir: d.Dir, Observer: d.Observer, Assessor: a.assessor, Inspector: a.inspector, Journal: j, Tracer: d.Tracer, Log: log,
	}, a.lease)
	a.sampler = sampler.New(sampler.Deps{
		Node: d.Node, Guard: d.Guard, Cache: d.Cache, Observer: d.Observer, Assessor: a.assessor, Lease: a.lease,
		Learner: learner, Totals: saved.Totals, Log: log, Sampled: a.wake, Listed: a.listed,
	})
	a.kills = kills.New(kills.Deps{
		Journal: j, Assessor: a.assessor, Inspector: a.inspector, Totals: saved.Totals, Learner: learner, Tracer: d.Tracer, Report: a.wake,
	}, saved.Evictions)
	a.evictor = evictor.New(ctx, evictor.Deps{
		Node: d.Node, YARN: d.YARN, Guard: d.Guard, Control: d.Control, Observer: d.Observer, Sampler: a.sampler, Assessor: a.assessor,
		Lease: a.lease, Resizer: a.resizer, Kills: a.kills, Journal: j, Tracer: d.Tracer, Log: log,
	})
	a.preemptions = &preempted.Watcher{
		Node: d.Node, Control: d.Control, Observer: d.Observer, Assessor: a.assessor, Journal: j, Kills: a.kills, Totals: saved.Totals, Tracer: d.Tracer, Log: log,
	}
	a.reporter = &reporter.Reporter{
		Node: d.Node, Workflow: d.Control, Dir: d.Dir, Observer: d.Observer, Assessor: a.assessor, Lease: a.lease, Resizer: a.resizer,
		Evictor: a.evictor, Kills: a.kills, Journal: j, Totals: saved.Totals, Tracer: d.Tracer, Log: log,
	}
	return a, nil
}

// Configure replaces the config of a running agent.
func (a *Agent) Configure(cfg config.Config) {
	a.assessor.Configure(cfg)
	a.wake.Fire()
}

// Resize is the activity of that name.
func (a *Agent) Resize(ctx context.Context, order nodewire.ResizeInput) (eventwire.Event, error) {
	return a.resizer.Resize(ctx, order), nil
}

// Survey is the activity of that name.
func (a *Agent) Survey(ctx context.Context, progress evictionwire.Progress) (evictionwire.SurveyResult, error) {
	return a.evictor.Survey(ctx, progress)
}

// Evict is the activity of that name.
func (a *Agent) Evict(ctx context.Context, order evictionwire.EvictInput) ([]eventwire.Event, error) {
	return a.evictor.Evict(ctx, order), nil
}

// Ping answers a probe, and has the agent ask for its workflow's status.
func (a *Agent) Ping(context.Context) error {
	a.reporter.RenewSoon()
	a.assessor.EndReportDelay()
	a.wake.Fire()
	return a.lease.Unfit()
}

// Health fails only for what a restart would mend.
func (a *Agent) Health(context.Context) map[string]error {
	return map[string]error{"loop": a.lease.Stuck()}
}

// Readiness fails for whatever keeps the agent from growing its node. Redis is not among those things.
func (a *Agent) Readiness(context.Context) map[string]error {
	view := a.observer.View()
	return map[string]error{
		"host":            view.HostErr,
		"nodemanager":     view.NodeManagerErr,
		"guard":           a.guard.Check(),
		"containers":      view.ContainersErr,
		"resourcemanager": view.ResourceManagerErr,
		"lease":           cmp.Or(a.reporter.Check(), a.lease.Lapsed()),
		"checkpoint":      a.journal.Check(),
	}
}
