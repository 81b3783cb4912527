package hadoop

import (
	"context"

	"github.com/headroom-scheduler/headroom/internal/yarn"
)

// ResourceManager is the cluster's ResourceManager process.
type ResourceManager struct {
	*daemon
	client *yarn.ResourceManager
}

func (c *Cluster) newResourceManager() (*ResourceManager, error) {
	d, err := c.newDaemon("resourcemanager", "org.apache.hadoop.yarn.server.resourcemanager.ResourceManager",
		"yarn.resourcemanager.webapp.address", c.properties)
	if err != nil {
		return nil, err
	}
	client, err := yarn.NewResourceManager([]string{d.url}, Admin)
	if err != nil {
		return nil, err
	}
	return &ResourceManager{d, client}, nil
}

// Client returns a REST client that calls as Admin.
func (rm *ResourceManager) Client() *yarn.ResourceManager { return rm.client }

// Start starts the ResourceManager again after it has ended, and waits until it
// answers. Nodes and applications find it by themselves a moment later.
func (rm *ResourceManager) Start(ctx context.Context) error {
	if err := rm.launch(); err != nil {
		return err
	}
	return rm.await(ctx, rm.ready)
}

func (rm *ResourceManager) ready(ctx context.Context) error {
	_, err := rm.client.Info(ctx)
	return err
}
