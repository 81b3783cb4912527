package nodeagent

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/loop"
	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/agent"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/sidecar"
)

const (
	// neighbourInterval is how often a sidecar looks whether its NodeManager has come or gone.
	neighbourInterval = 250 * time.Millisecond
	// lastGuardCheck lets the guard see whether it was the kernel that ended the NodeManager.
	lastGuardCheck = 2 * time.Second
)

// runInPod serves the socket from the start, since the NodeManager's entrypoint calls it,
// and starts an agent for each run of the NodeManager, since each is a new container.
func (p *process) runInPod(ctx context.Context, cfg config.Config) error {
	if cfg.Node.Cgroup != "" || cfg.Node.PIDFile != "" || cfg.Node.Physical.Memory > 0 {
		return cli.BadInput(errors.New("a sidecar's node is its NodeManager's container; remove node.cgroup, node.pid_file and node.physical.memory"))
	}
	pod := sidecar.Open(cfg, p.Log)
	stop, err := sidecar.API{Node: p.node.Host, Pod: pod, Agent: p.agent, NoNodeManager: noNodeManager}.Serve(ctx)
	if err != nil {
		return err
	}
	defer stop()
	if err := p.Serve(ctx, cfg.Agent.Listen, p.health, p.readiness); err != nil {
		return err
	}

	for ctx.Err() == nil {
		if env, nodeManager := p.awaitNodeManager(ctx, cfg, pod); nodeManager != nil {
			p.runBeside(ctx, env, nodeManager)
		}
	}
	// Kubernetes stops a sidecar after the other containers. With the NodeManager there, only the agent is restarting.
	if noNodeManager() {
		p.endPodWorkflow(context.WithoutCancel(ctx), checkpoint.Dir(cfg.StateDir))
	}
	return nil
}

func noNodeManager() bool {
	_, err := host.FindNodeManager(host.Procfs)
	return errors.Is(err, host.ErrNoProcess)
}

func (p *process) agent() *agent.Agent {
	if a := p.current.Load(); a != nil {
		return a.Agent
	}
	return nil
}

// awaitNodeManager returns nil if the context ends first.
func (p *process) awaitNodeManager(ctx context.Context, cfg config.Config, pod *sidecar.Pod) (environment, *host.NodeManager) {
	for said := ""; ctx.Err() == nil; loop.Sleep(ctx, 4*neighbourInterval) {
		var env environment
		nodeManager, err := host.FindNodeManager(host.Procfs)
		if err == nil {
			env, err = detect(cfg, placement{neighbour: nodeManager, pod: pod})
		}
		if err == nil {
			return env, nodeManager
		}
		if err.Error() != said {
			said = err.Error()
			p.Log.Warn("waiting for the NodeManager", "error", err)
		}
	}
	return environment{}, nil
}

// runBeside returns once the NodeManager or the context has ended. A sidecar that exited
// for an error would take its pod out of service, so one that cannot go on stands by.
func (p *process) runBeside(ctx context.Context, env environment, nodeManager *host.NodeManager) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		defer stop()
		for ctx.Err() == nil && nodeManager.Running() {
			loop.Sleep(ctx, neighbourInterval)
		}
		loop.Sleep(ctx, lastGuardCheck)
	}()
	a, err := p.begin(ctx, env)
	if err == nil {
		err = p.run(ctx, a)
	}
	if err != nil {
		p.Log.Error("the node is no longer watched", "error", err)
	}
	<-ctx.Done()
}

func (p *process) endPodWorkflow(ctx context.Context, dir checkpoint.Dir) {
	state, err := dir.Load()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		p.Log.Warn("cannot read the checkpoint, so the node's last totals are lost", "error", err)
	}
	if err := endWorkflow(ctx, p.Control, p.node, nodewire.RetireRequest{Note: wire.Note{Reason: "the pod has ended"}, AgentEnded: true, Totals: state.Totals}); err != nil {
		p.Log.Warn("cannot end the node's workflow; a worker will, after worker.retire_after", "error", err)
	}
}
