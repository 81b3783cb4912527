package nodeagent

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/daemon"
	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/telemetry"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// process is `headroom agent`. On a host it runs one agent, and in a pod one for each run of the NodeManager.
type process struct {
	*daemon.Daemon
	node wire.Node

	// mu is held from reading cfg until the agent that has the config is current, so that no reload is lost.
	mu  sync.Mutex
	cfg config.Config
	// current is nil between agents.
	current atomic.Pointer[Agent]
}

// begin makes the agent of an environment the current one, and hardens the process for its guard.
func (p *process) begin(ctx context.Context, env environment) (*Agent, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	g, err := env.newGuard(p.Log)
	if err != nil {
		return nil, err
	}
	a, err := New(ctx, p.Daemon, Node{
		Name: p.node, Sources: env.sources, Guard: g, YARN: env.resourceManager, Dir: checkpoint.Dir(p.cfg.StateDir), Control: p.Control,
	}, p.cfg)
	if err != nil {
		return nil, err
	}
	p.Metrics.MustRegister(a)
	p.current.Store(a)
	p.Log.Info("agent started", "version", telemetry.Version(), "node", p.node.String(), "scope", env.host.String(),
		"local_mode", p.cfg.Policy.Mode, "nodemanager", env.nodeManager, "state_dir", p.cfg.StateDir)
	privileges := g.Harden()
	p.Log.Info("privileges", "allow", fmt.Sprintf("%+v", privileges))
	for _, limit := range privileges.Limits() {
		p.Log.Warn(limit)
	}
	return a, nil
}

// run runs an agent until the context ends, or the agent retires.
func (p *process) run(ctx context.Context, a *Agent) error {
	defer p.Metrics.Unregister(a)
	defer p.current.Store(nil)
	return a.Run(ctx)
}

func (p *process) configure(cfg config.Config) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cfg = cfg
	if a := p.current.Load(); a != nil {
		a.Configure(cfg)
	}
}

func (p *process) health(ctx context.Context) map[string]error {
	if a := p.current.Load(); a != nil {
		return a.Health(ctx)
	}
	return map[string]error{"loop": nil}
}

func (p *process) readiness(ctx context.Context) map[string]error {
	a := p.current.Load()
	if a == nil {
		return map[string]error{"nodemanager": errors.New("none is watched; the log says why")}
	}
	return a.Readiness(ctx)
}
