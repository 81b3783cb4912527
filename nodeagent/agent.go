package nodeagent

import (
	"context"
	"sync"

	"go.temporal.io/sdk/worker"

	"github.com/headroom-scheduler/headroom/activities"
	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/control"
	"github.com/headroom-scheduler/headroom/internal/daemon"
	"github.com/headroom-scheduler/headroom/internal/loop"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/agent"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/observe"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/part"
)

// Node is what an agent measures and acts on. `headroom agent` detects a real one, and temporal-dev supplies simulated ones.
type Node struct {
	Name    wire.Node
	Sources Sources
	Guard   part.Guard
	YARN    part.ResourceManager
	Dir     part.Dir
	// Control takes the agent's calls to workflows.
	Control part.ControlPlane
}

// Sources are where an agent reads its node: the kernel, the disks and YARN.
type Sources = observe.Sources

// Agent is one node's agent, with the server of the task queue on which its orders arrive.
type Agent struct {
	*agent.Agent
	Queue *control.Server
}

// New returns the agent of a node.
func New(ctx context.Context, d *daemon.Daemon, node Node, cfg config.Config) (*Agent, error) {
	a, err := agent.New(ctx, part.Outside{
		Node: node.Name, Observer: observe.New(node.Sources), Guard: node.Guard, YARN: node.YARN, Dir: node.Dir, Control: node.Control,
		Cache: d.Cache, Profiles: d.Cache, Audit: d.Audit, Tracer: d.Tracer, Log: &loop.Log{Logger: d.Log},
	}, cfg)
	if err != nil {
		return nil, err
	}
	return &Agent{a, &control.Server{
		Client: d.Control, Queue: node.Name.Queue(), Log: d.Log,
		// Temporal limits the pollers of a namespace, so a node takes only one.
		Options:  worker.Options{DisableWorkflowWorker: true, MaxConcurrentActivityTaskPollers: 1, MaxConcurrentActivityExecutionSize: 8},
		Register: func(r worker.Registry) { activities.RegisterAgent(r, a) },
	}}, nil
}

// Run runs the agent and serves its queue, until the context ends or the agent retires.
func (a *Agent) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var serving sync.WaitGroup
	defer serving.Wait()
	defer stop()
	serving.Go(func() { a.Queue.Run(ctx) })
	return a.Agent.Run(ctx)
}

// Readiness fails for whatever keeps the agent from growing its node.
func (a *Agent) Readiness(ctx context.Context) map[string]error {
	checks := a.Agent.Readiness(ctx)
	checks["queue"] = a.Queue.Check()
	return checks
}
