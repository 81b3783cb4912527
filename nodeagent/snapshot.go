package nodeagent

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/host"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/observe"
)

const snapshotTimeout = 20 * time.Second

// SnapshotCommand returns `headroom snapshot`.
func SnapshotCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "snapshot",
		Short: "Print this node's sizes and usage as JSON",
		Long: `Print this node's sizes and usage as JSON, for ` + "`headroom explain`" + `. It takes a second,
changes nothing, and works without YARN or a config: what it cannot read is null,
and its notes say why.`,
		Example: "  headroom snapshot | headroom explain -",
		Args:    cobra.NoArgs,
	}
	load := cli.ConfigFlag(cmd)
	cli.JSONFlag(cmd) // it prints nothing else
	cgroup := cmd.Flags().String("cgroup", "", "take this cgroup as the node, a `path` as /proc/self/cgroup prints it")
	procfs := cmd.Flags().String("procfs", "", "`directory` to read in place of /proc")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		if *cgroup != "" {
			cfg.Node.Cgroup, cfg.Node.PIDFile = *cgroup, ""
		}
		env, err := detect(cfg, *procfs)
		if err != nil {
			return err
		}
		s, err := takeSnapshot(cmd.Context(), env, cfg)
		if err != nil {
			return err
		}
		return cli.PrintJSON(cmd.OutOrStdout(), s)
	}
	return cmd
}

type snapshot struct {
	Time        time.Time        `json:"time"`
	Environment host.Environment `json:"environment"`
	policy.Snapshot
	Notes []string `json:"notes,omitempty"`
}

func takeSnapshot(ctx context.Context, env environment, cfg config.Config) (snapshot, error) {
	ctx, cancel := context.WithTimeout(ctx, snapshotTimeout)
	defer cancel()
	o := env.observer
	if o.SampleContainers(ctx); env.resourceManager != nil {
		_, _ = o.AskResourceManager(ctx) // the view has the error
	}
	// CPU usage is a difference between two samples.
	o.SampleNode()
	time.Sleep(observe.NodeInterval)
	o.SampleNode()
	if o.View().NodeManagerErr == nil {
		o.SampleContainers(ctx)
	}
	view := o.View()
	if view.HostErr != nil {
		return snapshot{}, view.HostErr
	}

	s := snapshot{Time: view.Time.UTC(), Environment: env.host}
	switch {
	case view.NodeManagerErr != nil:
		s.Notes = append(s.Notes, "no NodeManager, so baseline and capacity stand in for its sizes, and YARN's usage is unknown: "+view.NodeManagerErr.Error())
		view.Snapshot.Baseline = standIn(view.Snapshot, cfg)
		view.Snapshot.Capacity = view.Snapshot.Baseline
	case env.resourceManager == nil:
		s.Notes = append(s.Notes, "no ResourceManager is named, so the floor and the calculator are YARN's defaults")
	case view.ResourceManagerErr != nil:
		s.Notes = append(s.Notes, view.ResourceManagerErr.Error())
	}
	if view.ContainersErr != nil {
		s.Notes = append(s.Notes, view.ContainersErr.Error())
	}
	s.Snapshot = view.Within(cfg, env.node.Host)
	s.Version = policy.SnapshotVersion
	s.Containers = append([]policy.Container{}, s.Containers...)
	if !rank(ctx, env.resourceManager, s.Containers) {
		s.Notes = append(s.Notes, "containers whose application could not be read count as masters")
	}
	return s, nil
}

// standIn is the baseline of a node without a NodeManager: as configured, or else all of it.
func standIn(s policy.Snapshot, cfg config.Config) wire.Size {
	var configured wire.Size
	if site, err := reloadSite(cfg.YARN.ConfDir); err == nil && site.SizesNodes() {
		configured, _ = site.Baseline() // zero if the hardware decides
	}
	return s.Baseline.Or(configured).Or(s.Physical)
}

// rank fills in priorities and masters, and reports whether it could for all.
func rank(ctx context.Context, rm *yarn.ResourceManager, containers []policy.Container) (complete bool) {
	complete = true
	apps := map[string]*yarn.Application{}
	for i, c := range containers {
		app, asked := apps[c.App]
		if !asked && rm != nil {
			if found, err := rm.Application(ctx, c.App); err == nil {
				app = &found
			}
			apps[c.App] = app
		}
		if app == nil {
			containers[i].Master, complete = true, false
			continue
		}
		containers[i].Priority, containers[i].Master = app.Priority, slices.Contains(app.Masters, c.ID)
	}
	return complete
}
