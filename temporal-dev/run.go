package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/temporal-dev/internal/demo"
	"github.com/headroom-scheduler/headroom/temporal-dev/internal/hosted"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/redisserver"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/temporalserver"
	"github.com/headroom-scheduler/headroom/workers"
)

// addresses is where the stack can be reached.
type addresses struct {
	Temporal  string `json:"temporal"`
	UI        string `json:"ui,omitempty"`
	Redis     string `json:"redis,omitempty"`
	Dashboard string `json:"dashboard,omitempty"`
	Config    string `json:"config,omitempty"`
	// ResourceManager is a simulation's.
	ResourceManager string `json:"-"`
}

// run starts each part in turn, and stops them in the opposite order.
func run(ctx context.Context, cmd *cobra.Command, o options) (err error) {
	out := cmd.OutOrStdout()
	if o.json {
		out = cmd.ErrOrStderr()
	}
	if o.demo {
		if err := demo.Check(ctx); err != nil {
			fmt.Fprintf(out, "the demo cannot run a real YARN node here: %v\nit falls back to --simulate %d\n", err, fallbackNodes)
			o.demo, o.simulate = false, fallbackNodes
		}
	}
	settings, err := temporalserver.LoadSettings(o.dynamicConfig)
	if err != nil {
		return cli.BadInput(fmt.Errorf("--dynamic-config: %w", err))
	}
	if err := errors.Join(choosePorts(ctx, &o), isolate()); err != nil {
		return err
	}
	dir, release, err := claimDataDir(o.data)
	if err != nil {
		return err
	}
	defer func() { err = release(err) }()

	fmt.Fprintln(out, "starting Temporal")
	server, err := temporalserver.Start(temporalserver.Options{Dir: dir, Port: o.temporalPort, HistoryLimit: o.historyLimit, Settings: settings, Postgres: o.postgres})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	at := addresses{Temporal: server.Address}
	if o.temporalOnly {
		return serve(ctx, cmd, o, at, nil)
	}
	var stopUI func()
	at.UI, stopUI = server.ServeUI(o.uiPort)
	defer stopUI()

	redis, err := redisserver.Start(ctx, dir, o.redisPort)
	if err != nil {
		return err
	}
	defer redis.Kill()
	at.Redis = redis.URL
	if redis.Embedded {
		fmt.Fprintln(out, "redis-server is not on PATH, so an embedded stand-in takes its place")
	}

	shared := fmt.Sprintf("state_dir: %q\ntemporal: {address: %q}\nredis: {url: %q}\n", dir, at.Temporal, at.Redis)
	listen := fmt.Sprintf("127.0.0.1:%d", o.dashboardPort)
	at.Dashboard = "http://" + listen
	shared += fmt.Sprintf("worker: {listen: %q}\ndashboard: {workflow_url: %q}\n", listen, at.UI+"/namespaces/"+temporalserver.Namespace+"/workflows/{id}")
	if o.simulate > 0 {
		port, err := process.FreePort()
		if err != nil {
			return err
		}
		at.ResourceManager = fmt.Sprintf("http://127.0.0.1:%d", port)
		shared += fmt.Sprintf("cluster: simulated\nyarn: {resourcemanagers: [%q]}\npolicy: {mode: active}\n", at.ResourceManager)
		if o.simulate <= smallFleet {
			shared += "agent: {resync: 1m}\n"
		}
	}
	at.Config = filepath.Join(dir, "headroom.yaml")
	if err := os.WriteFile(at.Config, []byte(shared), 0o644); err != nil {
		return err
	}
	worker, err := hosted.Start(workers.Command(), at.Config, filepath.Join(dir, "worker.log"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, worker.Stop()) }()
	if !o.demo && o.simulate == 0 {
		return serve(ctx, cmd, o, at, worker.Done())
	}

	at.describe(out)
	if o.simulate > 0 {
		result, err := simulate(ctx, o, at, out, worker.Done())
		if err != nil {
			return err
		}
		return cli.Report(cmd, o.json, result, result.describe)
	}
	result, err := demo.Run(ctx, demo.Options{Dir: dir, Config: at.Config, Duration: o.duration, Seed: o.seed, Out: out, Abort: worker.Done()})
	if err != nil {
		return err
	}
	return cli.Report(cmd, o.json, result, result.Describe)
}

// serve says where the stack is, and waits for the end.
func serve(ctx context.Context, cmd *cobra.Command, o options, at addresses, failed <-chan struct{}) error {
	if err := cli.Report(cmd, o.json, at, at.describe); err != nil {
		return err
	}
	if o.duration > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, o.duration)
		defer cancel()
	}
	select {
	case <-ctx.Done():
	case <-failed:
	}
	return nil
}

func (a addresses) describe(w io.Writer) {
	fmt.Fprintf(w, "\n  Temporal   %s\n", a.Temporal)
	if a.Config != "" {
		quoted := "'" + strings.ReplaceAll(a.Config, "'", `'\''`) + "'"
		fmt.Fprintf(w, "  its UI     %s\n  Redis      %s\n  Dashboard  %s\n\n", a.UI, a.Redis, a.Dashboard)
		fmt.Fprintf(w, "In another terminal:  export HEADROOM_CONFIG=%s; go run . node list\n", quoted)
	}
	fmt.Fprint(w, "Ctrl-C stops everything.\n\n")
}
