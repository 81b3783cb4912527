// Package nodeagent is what runs on a node: `headroom agent`, and `headroom snapshot`,
// which shows what an agent would see there.
package nodeagent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os/signal"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/worker"

	"github.com/headroom-scheduler/headroom/activities"
	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/control"
	"github.com/headroom-scheduler/headroom/internal/daemon"
	"github.com/headroom-scheduler/headroom/internal/telemetry"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/agent"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/observe"
)

// Command returns `headroom agent`.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "Run beside a NodeManager, and resize and guard its node",
		Long: `Run beside a NodeManager, as its user or as root. It resizes its node and evicts as the
node's workflow orders, and kills by itself just before the kernel would. It starts in
shadow mode, which changes nothing. A file named no-kill in state_dir stops all kills.

SIGHUP reloads the config. SIGTERM gives back the extra capacity, and exits.`,
		Example: "  HADOOP_CONF_DIR=/etc/hadoop/conf TEMPORAL_ADDRESS=temporal:7233 headroom agent",
		Args:    cobra.NoArgs,
	}
	load := cli.ConfigFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		err := run(cmd.Context(), load, cmd.ErrOrStderr())
		if errors.Is(err, observe.ErrUnsupported) {
			return cli.BadInput(err)
		}
		return err
	}
	return cmd
}

func run(ctx context.Context, load func() (config.Config, error), stderr io.Writer) error {
	hangups := daemon.Hangups()
	defer signal.Stop(hangups)
	cfg, err := load()
	if err != nil {
		return err
	}
	env, err := detect(cfg, "")
	if err != nil {
		return err
	}
	if env.resourceManager == nil {
		return cli.BadInput(errors.New("no ResourceManager is named; set HADOOP_CONF_DIR, or yarn.resourcemanagers in the config"))
	}
	d, err := daemon.Open(ctx, cfg, audit.Agent, stderr)
	if err != nil {
		return err
	}
	defer d.Close()

	guard, err := env.newGuard(d.Log)
	if err != nil {
		return err
	}
	a, err := agent.New(ctx, agent.Parts{
		Node: env.node, Observer: env.observer, Guard: guard, YARN: env.resourceManager, Control: d.Control, Cache: d.Cache, Profiles: d.Cache,
		Dir: checkpoint.Dir(cfg.StateDir), Audit: d.Audit, Tracer: d.Tracer, Log: d.Log, Now: time.Now,
	}, cfg)
	if err != nil {
		return err
	}
	d.Metrics.MustRegister(a)
	server := queueServer(d.Control, env.node, a, d.Log)
	ready := func(ctx context.Context) map[string]error {
		checks := a.Readiness(ctx)
		checks["queue"] = server.Check()
		return checks
	}
	if err := d.Serve(ctx, cfg.Agent.Listen, a.Health, ready); err != nil {
		return err
	}

	d.Log.Info("agent started", "version", telemetry.Version(), "node", env.node.String(), "scope", env.host.String(),
		"local_mode", cfg.Policy.Mode, "nodemanager", env.nodeManager, "state_dir", cfg.StateDir)
	privileges := guard.Harden()
	d.Log.Info("privileges", "allow", fmt.Sprintf("%+v", privileges))
	for _, limit := range privileges.Limits() {
		d.Log.Warn(limit)
	}
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { server.Run(ctx) })
	running.Go(func() { d.ReloadOn(ctx, hangups, cfg, load, a.Configure) })
	return a.Run(ctx)
}

func queueServer(client *control.Client, node wire.Node, a activities.Agent, log *slog.Logger) *control.Server {
	return &control.Server{
		Client: client, Queue: node.Queue(), Log: log,
		// Temporal limits the pollers of a namespace, so a node takes only one.
		Options:  worker.Options{DisableWorkflowWorker: true, MaxConcurrentActivityTaskPollers: 1, MaxConcurrentActivityExecutionSize: 8},
		Register: func(r worker.Registry) { activities.RegisterAgent(r, a) },
	}
}
