package nodeagent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/loop"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/sidecar"
)

const (
	// usualSocket is where the manifests put it. The NodeManager's container then needs no config.
	usualSocket = "/run/headroom/agent.sock"
	// answerTimeout covers a write to the ResourceManager.
	answerTimeout = 30 * time.Second
)

type podAction func(context.Context, sidecar.Client) (sidecar.Status, error)

// podCommands are for scripts in a NodeManager's container.
func podCommands(load func() (config.Config, error)) []*cobra.Command {
	status := podCommand(load, "status", "In a pod: show the node's limits and sizes", func(ctx context.Context, c sidecar.Client) (sidecar.Status, error) {
		ctx, cancel := context.WithTimeout(ctx, answerTimeout)
		defer cancel()
		return c.Status(ctx)
	})

	var memory string
	var cpus float64
	var startWait, wait time.Duration
	limits := podCommand(load, "limits", "In a pod: tell the agent the container's limits", func(ctx context.Context, c sidecar.Client) (sidecar.Status, error) {
		return limit(ctx, c, memory, cpus, startWait)
	})
	limits.Example = "  headroom agent limits --memory 64GiB --cpus 16"
	limits.Flags().StringVar(&memory, "memory", "", "the memory limit, a `size` like 64GiB")
	limits.Flags().Float64Var(&cpus, "cpus", 0, "the CPU limit, if there is one")
	limits.Flags().DurationVar(&startWait, "wait", 30*time.Second, "how `long` to wait for the agent to start")
	_ = limits.MarkFlagRequired("memory") // the flag exists

	drain := podCommand(load, "drain", "In a pod: close the node until its NodeManager restarts", func(ctx context.Context, c sidecar.Client) (sidecar.Status, error) {
		if wait < 0 {
			return sidecar.Status{}, cli.BadInput(fmt.Errorf("--wait: %v is negative; give something like 5m", wait))
		}
		ctx, cancel := context.WithTimeout(ctx, wait+answerTimeout)
		defer cancel()
		status, empty, err := c.Drain(ctx, wait)
		if err == nil && !empty && wait > 0 {
			err = fmt.Errorf("%s still runs %d containers, and goes on draining", status.Node, status.Containers)
		}
		return status, err
	})
	drain.Flags().DurationVar(&wait, "wait", 0, "wait this `long` for the last container to end, and fail if it does not")
	return []*cobra.Command{status, limits, drain}
}

func limit(ctx context.Context, c sidecar.Client, memory string, cpus float64, wait time.Duration) (sidecar.Status, error) {
	size, err := config.ParseMemory(memory)
	if err != nil {
		return sidecar.Status{}, cli.BadInput(fmt.Errorf("--memory: %w", err))
	}
	limits := sidecar.Limits{Memory: size, CPUs: cpus}
	if err := limits.Check(); err != nil {
		return sidecar.Status{}, cli.BadInput(err)
	}
	ctx, cancel := context.WithTimeout(ctx, max(0, wait)+answerTimeout)
	defer cancel()
	for end := time.Now().Add(wait); ; loop.Sleep(ctx, neighbourInterval) {
		if status, err := c.Limit(ctx, limits); !errors.Is(err, sidecar.ErrNoAgent) || time.Now().After(end) {
			return status, err
		}
	}
}

func podCommand(load func() (config.Config, error), name, short string, do podAction) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs}
	asJSON := cli.JSONFlag(cmd)
	socket := cmd.Flags().String("socket", "", "`path` of the agent's socket (default: the config's, or "+usualSocket+")")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		status, err := do(cmd.Context(), sidecar.Client{Socket: cmp.Or(*socket, cfg.Sidecar.Socket, usualSocket)})
		if err != nil {
			return err
		}
		return cli.Report(cmd, *asJSON, status, func(w io.Writer) { describePod(w, status) })
	}
	return cmd
}

func describePod(w io.Writer, s sidecar.Status) {
	fmt.Fprintf(w, "node\t%s\n", cli.Plain(s.Node))
	if s.Limits.Memory > 0 {
		fmt.Fprintf(w, "memory limit\t%v\n", s.Limits.Memory)
	}
	if s.Limits.CPUs > 0 {
		fmt.Fprintf(w, "cpu limit\t%g\n", s.Limits.CPUs)
	}
	if !s.NodeManager {
		fmt.Fprintln(w, "nodemanager\tnot running")
		return
	}
	fmt.Fprintf(w, "mode\t%s\nphysical\t%v\nbaseline\t%v\ncapacity\t%v\n", s.Mode, s.Physical, s.Baseline, s.Capacity)
	fmt.Fprintf(w, "allocated\t%v\ncontainers\t%d\ndraining\t%t\n", s.Allocated, s.Containers, s.Draining)
}
