package hadoop

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
)

// resourceManagerSuffixes end the keys of each ResourceManager's addresses.
func (o Options) resourceManagerSuffixes() []string {
	if o.HighAvailability {
		return []string{".rm1", ".rm2"}
	}
	return []string{""}
}

func (c *Cluster) resourceManagerURLs() (urls []string) {
	scheme, key := c.options.web()
	for _, suffix := range c.options.resourceManagerSuffixes() {
		urls = append(urls, scheme+c.properties["yarn.resourcemanager."+key+suffix])
	}
	return urls
}

// failoverProperties have ZooKeeper elect the active ResourceManager, and keep its state.
var failoverProperties = map[string]string{
	"yarn.resourcemanager.ha.enabled":    "true",
	"yarn.resourcemanager.ha.rm-ids":     "rm1,rm2",
	"yarn.resourcemanager.cluster-id":    "headroom",
	"yarn.resourcemanager.store.class":   "org.apache.hadoop.yarn.server.resourcemanager.recovery.ZKRMStateStore",
	"yarn.client.failover-sleep-base-ms": "250",
	"yarn.client.failover-sleep-max-ms":  "1000",
	"yarn.client.failover-max-attempts":  "1000",
}

const zooKeeperKey = "hadoop.zk.address"

// startZooKeeper starts the one that is among Hadoop's own jars.
func (c *Cluster) startZooKeeper(ctx context.Context) (err error) {
	if c.zooKeeper, err = c.newDaemon("zookeeper", "org.apache.zookeeper.server.ZooKeeperServerMain", "", nil); err != nil {
		return err
	}
	address := c.properties[zooKeeperKey]
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return err
	}
	spec := &c.zooKeeper.spec
	file := filepath.Join(c.zooKeeper.confDir, "zoo.cfg")
	spec.Args = append(spec.Args, file)
	settings := fmt.Sprintf("tickTime=1000\nadmin.enableServer=false\nclientPortAddress=%s\nclientPort=%s\ndataDir=%s\n", host, port, filepath.Join(spec.Dir, "data"))
	if err := writeFile(file, settings); err != nil {
		return err
	}
	if err := c.zooKeeper.launch(); err != nil {
		return err
	}
	return c.zooKeeper.await(ctx, func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

// haState is ACTIVE or STANDBY. A standby answers this call itself, and does not redirect it.
func (rm *ResourceManager) haState(ctx context.Context) (string, error) {
	var info struct {
		State string `xml:"haState"`
	}
	err := rm.callOne(ctx, http.MethodGet, "/info", Admin, "", &info)
	return info.State, err
}

// Active returns the ResourceManager that is active now.
func (c *Cluster) Active(ctx context.Context) (*ResourceManager, error) {
	for _, rm := range c.ResourceManagers {
		if state, _ := rm.haState(ctx); state == "ACTIVE" { // one that is down has no state
			return rm, nil
		}
	}
	return nil, errors.New("no ResourceManager is active")
}
