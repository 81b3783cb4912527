// Package agent is the loop that runs beside a NodeManager. It samples, asks the
// node's workflow for a decision when one is due, checks and carries out orders, keeps
// the guard informed, and returns the node to its baseline when its lease ends.
//
// An Agent is a value: its host, YARN, control plane and clock are handed in.
package agent

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/cache"
	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/observe"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/profiles"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/totals"
)

// ControlPlane is the node's workflow, and its fleet's.
type ControlPlane interface {
	FleetLimits(ctx context.Context) (fleetwire.Limits, error)
	Renew(ctx context.Context, node wire.Node, renewal nodewire.RenewRequest) (nodewire.WorkflowStatus, error)
	Report(ctx context.Context, node wire.Node, report nodewire.Report) (nodewire.ReportResult, error)
	RequestEviction(ctx context.Context, r evictionwire.EvictionRequest) ([]string, error)
}

// ResourceManager is all that an agent changes in YARN.
type ResourceManager interface {
	Resize(ctx context.Context, id string, size wire.Size) (yarn.Node, error)
	Disarm(ctx context.Context, id string, size wire.Size) (yarn.Node, error)
	Preempt(ctx context.Context, id string, size wire.Size) (yarn.Node, error)
	Signal(ctx context.Context, container string, signal yarn.Signal) error
	KillApplication(ctx context.Context, id, diagnostics string) error
}

// Cache is Redis.
type Cache interface {
	Publish(ctx context.Context, node wire.Node, samples []cache.Sample, view *cache.View) (*fleetwire.Limits, error)
	Withdraw(ctx context.Context, node wire.Node) error
}

// Parts are what an agent is made of.
type Parts struct {
	Node     wire.Node
	Observer *observe.Observer
	Guard    Guard
	YARN     ResourceManager
	Control  ControlPlane
	Cache    Cache
	// Profiles is where jobs' lives are kept.
	Profiles profiles.Store
	Dir      Dir
	Audit    *audit.Log
	Tracer   trace.Tracer
	Log      *slog.Logger
	Now      func() time.Time
}

// Agent runs one node.
type Agent struct {
	Parts
	config   atomic.Pointer[config.Config]
	troubles troubles
	learner  *profiles.Learner
	book     *totals.Counter

	// wake has the reconcile loop look at the node, and nudged has it renew first.
	wake   chan struct{}
	nudged atomic.Bool
	// urged has the node closed or disarmed now, if it must be.
	urged chan struct{}
	// listed tells those who learn about the containers that there may be new ones.
	listed struct{ applications, jobs, departures chan struct{} }
	// sampled takes samples of the containers to the recording.
	sampled chan observe.View
	// orders counts those that arrived, each of which gets its audit record.
	orders atomic.Int64

	// writing is held from reading YARN's size until a write that rests on it is done.
	writing sync.Mutex
	saving  sync.Mutex
	// evicting lets one stage run at a time.
	evicting sync.Mutex

	mu    sync.Mutex
	state checkpoint.State
	// term voids every earlier order when it changes. A restart changes it too.
	term     string
	stopping bool
	// loopAt is when the reconcile loop last came round, and sightedAt when it last
	// had both the node's usage and its size.
	loopAt, sightedAt time.Time
	unpublished       []cache.Sample
	heard             hearsay
	// findings are those of the last inspection.
	findings    []capacitywire.Finding
	inspectedAt time.Time
	// survey is the number of the last survey, and open is true until its order comes.
	survey int64
	open   bool
	// spent has the applications that a survey was lately told have no signal budget left.
	spent    []string
	spentAt  time.Time
	killedAt time.Time

	startedAt time.Time
	// reprieved are the victims whose SIGKILL died with the last agent. It is set once, at the start.
	reprieved []eventwire.Event
	// pace belongs to the reconcile loop.
	pace pace
}

// New returns an agent that carries on from its checkpoint.
func New(ctx context.Context, parts Parts, cfg config.Config) (*Agent, error) {
	now := parts.Now()
	a := &Agent{Parts: parts, wake: make(chan struct{}, 1), urged: make(chan struct{}, 1), term: newTerm(), startedAt: now, loopAt: now, sightedAt: now}
	a.troubles.log, a.troubles.ongoing = parts.Log, map[string]error{}
	a.learner, a.sampled = profiles.NewLearner(parts.Profiles, parts.Node.Cluster), make(chan observe.View, 1)
	a.listed.applications, a.listed.jobs = make(chan struct{}, 1), make(chan struct{}, 1)
	a.listed.departures = make(chan struct{}, 1)
	a.config.Store(&cfg)
	if err := a.recover(ctx); err != nil {
		return nil, err
	}
	return a, nil
}

// Configure replaces the config of a running agent.
func (a *Agent) Configure(cfg config.Config) {
	a.config.Store(&cfg)
	a.rouse()
}

// Run runs the agent until the context ends, and then returns the node to its baseline.
// It ends early once it has retired, and, with observe.ErrUnsupported, on a node that it must not manage.
func (a *Agent) Run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	// Sampling and guarding go on until the end: the last report needs them.
	sampling, stop := context.WithCancel(context.WithoutCancel(ctx))
	var samplers sync.WaitGroup
	defer samplers.Wait()
	defer stop()
	defer cancel()
	samplers.Go(func() { every(sampling, observe.NodeInterval, a.sampleNode) })
	samplers.Go(func() { every(sampling, observe.ContainerInterval, a.sampleContainers) })
	samplers.Go(func() { whenever(sampling, a.listed.applications, a.learnApplications) })
	samplers.Go(func() { whenever(sampling, a.listed.jobs, a.learnJobs) })
	samplers.Go(func() { a.watchPreemptions(sampling) })
	samplers.Go(func() { a.record(sampling) })
	if a.Observer.Disks != nil {
		samplers.Go(func() { every(sampling, observe.DiskInterval, a.sampleDisks) })
		// A failing disk can block a walk for good, so nothing waits for it.
		go every(sampling, observe.DiskInterval, a.measureHolders)
	}
	samplers.Go(func() { a.guard(sampling) })
	samplers.Go(func() { a.tend(ctx) })
	samplers.Go(func() { a.finishInterrupted(ctx) })

	for {
		select {
		case <-ctx.Done():
			return a.stop(context.WithoutCancel(ctx))
		case <-a.wake:
			switch err := a.reconcile(ctx); {
			case errors.Is(err, observe.ErrUnsupported):
				return err
			case errors.Is(err, errRetired):
				cancel()
				a.Log.Info("the node no longer needs its agent")
				return a.stop(sampling)
			}
		}
	}
}

func (a *Agent) rouse() { poke(a.wake) }
