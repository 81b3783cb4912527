package nodeagent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/worker"

	"github.com/headroom-scheduler/headroom/activities"
	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/control"
	"github.com/headroom-scheduler/headroom/internal/daemon"
	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/node/guard"
	"github.com/headroom-scheduler/headroom/internal/telemetry"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/agent"
)

// process is `headroom agent`. On a host it keeps one watch, and in a pod one for each run of the NodeManager.
type process struct {
	*daemon.Daemon
	node wire.Node

	// mu is held from reading cfg until the watch that has it is current, so that no reload is lost.
	mu  sync.Mutex
	cfg config.Config
	// current is nil between watches.
	current atomic.Pointer[watch]
}

// watch is an agent with its guard and its task queue.
type watch struct {
	*agent.Agent
	guard *guard.Guard
	queue *control.Server
}

func (p *process) begin(ctx context.Context, env environment) (*watch, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	g, err := env.newGuard(p.Log)
	if err != nil {
		return nil, err
	}
	a, err := agent.New(ctx, agent.Parts{
		Node: p.node, Observer: env.observer, Guard: g, YARN: env.resourceManager, Control: p.Control, Cache: p.Cache, Profiles: p.Cache,
		Dir: checkpoint.Dir(p.cfg.StateDir), Audit: p.Audit, Tracer: p.Tracer, Log: p.Log, Now: time.Now,
	}, p.cfg)
	if err != nil {
		return nil, err
	}
	w := &watch{a, g, queueServer(p.Control, p.node, a, p.Log)}
	p.Metrics.MustRegister(a)
	p.current.Store(w)
	p.Log.Info("agent started", "version", telemetry.Version(), "node", p.node.String(), "scope", env.host.String(),
		"local_mode", p.cfg.Policy.Mode, "nodemanager", env.nodeManager, "state_dir", p.cfg.StateDir)
	return w, nil
}

// run keeps a watch until the context ends, or the agent retires.
func (p *process) run(ctx context.Context, w *watch) error {
	defer p.Metrics.Unregister(w.Agent)
	defer p.current.Store(nil)
	privileges := w.guard.Harden()
	p.Log.Info("privileges", "allow", fmt.Sprintf("%+v", privileges))
	for _, limit := range privileges.Limits() {
		p.Log.Warn(limit)
	}

	ctx, stop := context.WithCancel(ctx)
	var serving sync.WaitGroup
	defer serving.Wait()
	defer stop()
	serving.Go(func() { w.queue.Run(ctx) })
	return w.Run(ctx)
}

func (p *process) configure(cfg config.Config) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cfg = cfg
	if w := p.current.Load(); w != nil {
		w.Configure(cfg)
	}
}

func (p *process) health(ctx context.Context) map[string]error {
	if w := p.current.Load(); w != nil {
		return w.Health(ctx)
	}
	return map[string]error{"loop": nil}
}

func (p *process) readiness(ctx context.Context) map[string]error {
	w := p.current.Load()
	if w == nil {
		return map[string]error{"nodemanager": errors.New("none is watched; the log says why")}
	}
	checks := w.Readiness(ctx)
	checks["queue"] = w.queue.Check()
	return checks
}

func queueServer(client *control.Client, node wire.Node, a activities.Agent, log *slog.Logger) *control.Server {
	return &control.Server{
		Client: client, Queue: node.Queue(), Log: log,
		// Temporal limits the pollers of a namespace, so a node takes only one.
		Options:  worker.Options{DisableWorkflowWorker: true, MaxConcurrentActivityTaskPollers: 1, MaxConcurrentActivityExecutionSize: 8},
		Register: func(r worker.Registry) { activities.RegisterAgent(r, a) },
	}
}
