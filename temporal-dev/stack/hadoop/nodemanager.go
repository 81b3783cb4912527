package hadoop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
)

// NodeManager is one of the cluster's NodeManager processes.
type NodeManager struct {
	*daemon
	cluster  *Cluster
	client   *yarn.NodeManager
	host     string
	localDir string
	id       atomic.Pointer[string]
	orphans  []session // containers of earlier starts; guarded by mu
}

// AddNodeManager starts one more NodeManager, and waits until it has registered.
// The second has the address 127.0.0.2, and so on, which makes each a host of its own.
func (c *Cluster) AddNodeManager(ctx context.Context, o NodeOptions) (*NodeManager, error) {
	nm, err := c.newNodeManager(o)
	if err != nil {
		return nil, fmt.Errorf("add a NodeManager: %w", err)
	}
	if err := nm.Start(ctx); err != nil {
		return nil, err
	}
	return nm, nil
}

func (c *Cluster) newNodeManager(o NodeOptions) (*NodeManager, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, errors.New("the cluster is closed")
	}
	number := len(c.nodes) + 1
	name, host := fmt.Sprintf("nodemanager-%d", number), fmt.Sprintf("127.0.0.%d", number)
	o.Size = cmp.Or(o.Size, c.options.NodeSize)
	o.LocalDir = cmp.Or(o.LocalDir, c.workspace.path(name, "local"))
	if !plainPath.MatchString(o.LocalDir) {
		return nil, fmt.Errorf("the local dir %q has characters that Hadoop cannot take", o.LocalDir)
	}
	_, webKey := c.options.web()
	properties, err := c.nodeProperties(o, host, webKey, c.workspace.path(name))
	if err != nil {
		return nil, err
	}
	d, err := c.newDaemon(name, "org.apache.hadoop.yarn.server.nodemanager.NodeManager",
		"yarn.nodemanager."+webKey, properties)
	if err != nil {
		return nil, err
	}
	d.spec.Cgroup = o.Cgroup
	settings := c.As(Admin)
	settings.NodeManager = d.url
	access, err := yarn.Open(settings)
	if err != nil {
		return nil, err
	}
	client, err := access.NodeManager()
	if err != nil {
		return nil, err
	}
	nm := &NodeManager{daemon: d, cluster: c, client: client, host: host, localDir: o.LocalDir}
	c.nodes = append(c.nodes, nm)
	return nm, nil
}

// Client returns a REST client that calls as Admin.
func (nm *NodeManager) Client() *yarn.NodeManager { return nm.client }

// ID returns YARN's id for the node as of its latest start.
func (nm *NodeManager) ID() string { return *nm.id.Load() }

// LocalDir returns the node's one entry of yarn.nodemanager.local-dirs.
func (nm *NodeManager) LocalDir() string { return nm.localDir }

// Start starts the NodeManager again after it has ended, and waits until it has
// registered. As on a stock cluster, the containers of a killed NodeManager run on
// unknown to the new one, and the old id stays RUNNING until it expires, here in 20 to 30 s.
// Under a Profile the node keeps its id and its containers instead.
func (nm *NodeManager) Start(ctx context.Context) error {
	nm.noteOrphans() // The new NodeManager deletes their pid files.
	if err := nm.launch(); err != nil {
		return err
	}
	return nm.await(ctx, nm.registered)
}

func (nm *NodeManager) registered(ctx context.Context) error {
	info, err := nm.client.Info(ctx)
	if err != nil {
		return err
	}
	node, err := nm.cluster.ResourceManager.client.Node(ctx, info.ID)
	if err != nil {
		return err
	}
	if node.State != yarn.Running {
		return fmt.Errorf("%s is %s", node.ID, node.State)
	}
	nm.id.Store(&info.ID)
	return nil
}

// KillOrphans kills the containers that outlived a killed NodeManager.
func (nm *NodeManager) KillOrphans() error {
	nm.noteOrphans()
	nm.mu.Lock()
	defer nm.mu.Unlock()
	err := killSessions(nm.orphans)
	nm.orphans = nil
	return err
}

func (nm *NodeManager) noteOrphans() {
	nm.mu.Lock()
	defer nm.mu.Unlock()
	if !nm.running() {
		nm.orphans = append(nm.orphans, findContainers(nm.LocalDir())...)
	}
}

// Decommission starts a graceful decommission as an operator does, by the exclude
// file and rmadmin. The node stays DECOMMISSIONING while it has applications.
func (nm *NodeManager) Decommission(ctx context.Context) error {
	c := nm.cluster
	c.mu.Lock()
	path := c.workspace.path("excluded-hosts")
	excluded, err := os.ReadFile(path)
	if err == nil {
		err = writeFile(path, string(excluded)+nm.host+"\n")
	}
	c.mu.Unlock()
	if err != nil {
		return fmt.Errorf("decommission %s: %w", nm.spec.Name, err)
	}
	return c.refreshNodes(ctx)
}

// Recommission ends every graceful decommission.
func (c *Cluster) Recommission(ctx context.Context) error {
	if err := writeFile(c.workspace.path("excluded-hosts"), ""); err != nil {
		return err
	}
	return c.refreshNodes(ctx)
}

func (c *Cluster) refreshNodes(ctx context.Context) error {
	argv := append(c.java(64, c.ResourceManager.confDir, serverJars, "org.apache.hadoop.yarn.client.cli.RMAdminCLI"),
		"-refreshNodes", "-g", "3600", "-server")
	return run(ctx, process.Spec{
		Name: "rmadmin", Path: argv[0], Args: argv[1:],
		Env: []string{"HADOOP_USER_NAME=" + Admin}, LogFile: c.workspace.path("rmadmin.log"),
	}, nil)
}
