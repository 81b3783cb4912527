package hadoop

import (
	"context"
	"maps"
	"net/http"
	"strings"
	"sync"

	"github.com/headroom-scheduler/headroom/internal/yarn"
)

// ResourceManager is one of the cluster's ResourceManager processes.
type ResourceManager struct {
	*daemon
	cluster  *Cluster
	client   *yarn.ResourceManager
	rest     *http.Client
	sessions sync.Map // of each user
}

// newResourceManager returns the one whose addresses' keys end in suffix.
func (c *Cluster) newResourceManager(suffix string) (*ResourceManager, error) {
	properties := maps.Clone(c.properties)
	if suffix != "" {
		properties["yarn.resourcemanager.ha.id"] = strings.TrimPrefix(suffix, ".")
	}
	_, key := c.options.web()
	d, err := c.newDaemon("resourcemanager"+suffix, "org.apache.hadoop.yarn.server.resourcemanager.ResourceManager",
		"yarn.resourcemanager."+key+suffix, properties)
	if err != nil {
		return nil, err
	}
	access, err := yarn.Open(c.As(Admin))
	if err != nil {
		return nil, err
	}
	rm := &ResourceManager{daemon: d, cluster: c}
	if rm.client, err = access.ResourceManager(); err != nil {
		return nil, err
	}
	rm.rest, err = newRESTClient(c.As(Admin).CAFile)
	return rm, err
}

// Client returns a REST client that calls the active ResourceManager as Admin.
func (rm *ResourceManager) Client() *yarn.ResourceManager { return rm.client }

// Start starts the ResourceManager again after it has ended, and waits until it
// answers. Nodes and applications find it by themselves a moment later.
func (rm *ResourceManager) Start(ctx context.Context) error {
	if err := rm.launch(); err != nil {
		return err
	}
	return rm.await(ctx, rm.ready)
}

// ready fails until this one answers, and this one or another is active.
func (rm *ResourceManager) ready(ctx context.Context) error {
	if _, err := rm.haState(ctx); err != nil {
		return err
	}
	_, err := rm.client.Info(ctx)
	return err
}
