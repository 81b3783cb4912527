package nodeagent

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/node/guard"
	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/observe"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/sidecar"
)

// environment is where an agent finds itself.
type environment struct {
	node        wire.Node
	host        host.Environment
	nodeManager string
	// resourceManager is nil if neither the config nor Hadoop's files name one.
	resourceManager *yarn.ResourceManager
	sources         Sources
	// newGuard is for the agent alone: a snapshot has no use for one.
	newGuard func(*slog.Logger) (*guard.Guard, error)
}

// placement says where the node is, beyond what the config does.
type placement struct {
	procfs string
	// Both are set in a pod whose NodeManager has been found.
	neighbour *host.NodeManager
	pod       *sidecar.Pod
}

// detect fills in what the config leaves out, from the kernel and from Hadoop's files. It calls no daemon.
func detect(cfg config.Config, at placement) (environment, error) {
	name, err := cfg.NodeName()
	if err != nil {
		return environment{}, cli.BadInput(err)
	}
	access, err := yarn.Open(cfg.YARN)
	if err != nil {
		return environment{}, cli.BadInput(err)
	}

	site := access.Site()
	machine, err := host.Open(host.Options{
		Procfs: at.procfs, Cgroup: cfg.Node.Cgroup, PIDFile: cfg.Node.PIDFile, NodeManager: at.neighbour, Hierarchy: site.CgroupHierarchy(),
	})
	if errors.Is(err, host.ErrNoSuchCgroup) || at.procfs != "" && errors.Is(err, os.ErrNotExist) {
		return environment{}, cli.BadInput(err)
	} else if err != nil {
		return environment{}, err
	}

	localDirs := cfg.YARN.LocalDirs
	if len(localDirs) == 0 {
		localDirs = site.LocalDirs()
	}
	env := environment{
		node: wire.Node{Cluster: cfg.Cluster, Host: name}, host: machine.Environment(),
		nodeManager: access.NodeManagerURL(),
		newGuard: func(log *slog.Logger) (*guard.Guard, error) {
			return guard.New(machine, localDirs, site.CgroupHierarchy(), log)
		},
	}
	sources := observe.Sources{
		Host:             machine,
		Containers:       machine.Containers(localDirs, site.CgroupHierarchy()),
		Disks:            observe.LocalDirs(localDirs),
		DiskCutoff:       site.DiskCutoff(),
		Site:             func() (yarn.Site, error) { return reloadSite(cfg.YARN.ConfDir) },
		Now:              time.Now,
		ResourceManagers: access.ResourceManagerURLs(),
		Physical:         cfg.Node.Physical,
		Baseline:         cfg.Node.Baseline,
		Window:           cfg.Agent.Window,
		SharedPageCache:  cfg.Node.PIDFile != "",
	}
	if at.pod != nil {
		sources.Host, sources.Pod = sidecar.Node{Cgroup: machine, Pod: at.pod}, true
	}
	if sources.NodeManager, err = access.NodeManager(); err != nil {
		return environment{}, cli.BadInput(err)
	}
	if len(sources.ResourceManagers) > 0 {
		if env.resourceManager, err = access.ResourceManager(); err != nil {
			return environment{}, cli.BadInput(err)
		}
		sources.ResourceManager = env.resourceManager
	}
	env.sources = sources
	return env, nil
}

// reloadSite does not fall back on Hadoop's defaults, which say nothing about this node.
func reloadSite(confDir string) (yarn.Site, error) {
	if confDir == "" {
		return yarn.Site{}, errors.New("HADOOP_CONF_DIR is not set")
	}
	site, err := yarn.LoadSite(confDir)
	if err != nil {
		return yarn.Site{}, fmt.Errorf("read Hadoop's files again: %w", err)
	}
	return site, nil
}
