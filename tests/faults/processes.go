package faults

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
	"github.com/headroom-scheduler/headroom/tests/faults/plan"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// handle is one of the stack's processes, as it runs now.
type handle struct {
	pid   int
	done  <-chan struct{} // nil for Redis
	kill  func()
	start func(context.Context) error
}

func (r *rig) process(target plan.Target) handle {
	ours := func(d *stack.Daemon) handle { return handle{d.PID(), d.Done(), d.Kill, d.TryStart} }
	switch rm, nm := r.YARN.ResourceManager, r.NodeManager; target {
	case plan.Agent:
		return ours(r.Agent)
	case plan.Worker:
		return ours(r.Worker)
	case plan.Temporal:
		return ours(r.Temporal)
	case plan.Redis:
		return handle{r.Redis.PID, nil, r.Redis.Kill, r.TryStartRedis}
	case plan.ResourceManager:
		return handle{rm.PID(), rm.Done(), rm.Kill, rm.Start}
	case plan.NodeManager:
		// As systemd would, end the containers that the next NodeManager will not know.
		return handle{nm.PID(), nm.Done(), nm.Kill, func(ctx context.Context) error { return errors.Join(nm.KillOrphans(), nm.Start(ctx)) }}
	}
	panic(target + " is not a process")
}

func (h handle) signal(signal syscall.Signal) error {
	select {
	case <-h.done:
		return errors.New("it has ended by itself")
	default:
	}
	if h.pid <= 0 { // which kill takes for a whole group
		return errors.New("it has no process of its own")
	}
	return syscall.Kill(h.pid, signal)
}

// stopAgent waits longer than Process.Stop would, since an agent tries for 30 s to give back.
func (r *rig) stopAgent(ctx context.Context) error { return terminate(ctx, r.Agent.Process) }

func terminate(ctx context.Context, p *process.Process) error {
	if err := p.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	select {
	case <-p.Done():
		return nil
	case <-ctx.Done():
		return p.Explain(errors.New("it does not stop"))
	}
}

// secondAgent starts one more agent for the node. The second agent may run or refuse to; the checker judges only what it does.
func (r *rig) secondAgent(ctx context.Context, action plan.Action) (repair, error) {
	dir, err := os.MkdirTemp(r.Dir, string(action))
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	r.rivals = append(r.rivals, dir)
	r.mu.Unlock()
	stateDir := dir
	if action == plan.Twin {
		stateDir = r.agentDir
	}
	env, err := r.agentEnv(filepath.Join(dir, "agent.yaml"), stateDir, "")
	if err != nil {
		return nil, err
	}
	p, err := process.Start(process.Spec{
		Name: fmt.Sprint("the ", action), Path: r.program, Args: []string{"agent"}, Env: append(r.Env(), env...), LogFile: filepath.Join(dir, "agent.log"),
	})
	if err != nil {
		return nil, err
	}
	return func() error {
		defer p.Kill()
		if err := terminate(ctx, p); !errors.Is(err, os.ErrProcessDone) {
			return err
		}
		return nil
	}, nil
}
