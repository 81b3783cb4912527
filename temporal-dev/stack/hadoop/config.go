package hadoop

import (
	"fmt"
	"maps"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
)

const log4jProperties = `log4j.rootLogger=INFO,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d{ISO8601} %p %c{1}: %m%n
`

// clusterProperties are the settings that all daemons share, addresses included.
func clusterProperties(o Options, w *workspace) (map[string]string, error) {
	calculator := "DefaultResourceCalculator"
	if o.Dominant {
		calculator = "DominantResourceCalculator"
	}
	properties := map[string]string{
		"fs.defaultFS":   "file:///",
		"hadoop.tmp.dir": w.path("tmp"),
		// The cluster's users have no accounts on this machine.
		"hadoop.security.group.mapping": "org.apache.hadoop.security.NullGroupsMapping",

		"yarn.resourcemanager.nodes.exclude-path": w.path("excluded-hosts"),

		// By default every cluster of one user shares this directory, and two that start together collide there.
		"yarn.node-attribute.fs-store.root-dir": "file://" + w.path("resourcemanager", "attributes"),

		"yarn.scheduler.minimum-allocation-mb":     fmt.Sprint(int64(MinAllocation.Memory)),
		"yarn.scheduler.minimum-allocation-vcores": fmt.Sprint(MinAllocation.VCores),
		"yarn.scheduler.maximum-allocation-mb":     fmt.Sprint(int64(o.MaxAllocation.Memory)),
		"yarn.scheduler.maximum-allocation-vcores": fmt.Sprint(o.MaxAllocation.VCores),
		"yarn.cluster.max-application-priority":    strconv.Itoa(MaxPriority),

		"yarn.scheduler.capacity.resource-calculator":         "org.apache.hadoop.yarn.util.resource." + calculator,
		"yarn.scheduler.capacity.maximum-am-resource-percent": "1",

		"yarn.acl.enable": strconv.FormatBool(o.ACLs),
		"yarn.admin.acl":  Admin,
		// By default everyone administers the root queue, and so may kill anything.
		"yarn.scheduler.capacity.root.acl_administer_queue": Admin,

		// Applications survive a crash of the ResourceManager.
		"yarn.resourcemanager.recovery.enabled":                 "true",
		"yarn.resourcemanager.work-preserving-recovery.enabled": "true",
		"yarn.resourcemanager.store.class":                      "org.apache.hadoop.yarn.server.resourcemanager.recovery.FileSystemRMStateStore",
		"yarn.resourcemanager.fs.state-store.uri":               "file://" + w.path("resourcemanager", "state"),

		// Notice things in seconds where a real cluster takes minutes.
		"yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms": "2000",
		"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms":          "500",
		"yarn.resourcemanager.connect.retry-interval.ms":                   "500",
		"ipc.client.connect.retry.interval":                                "250",
		"yarn.nm.liveness-monitor.expiry-interval-ms":                      "20000",

		// Otherwise each launch lists and searches its directory first.
		"yarn.nodemanager.log-container-debug-info.enabled": "false",

		// A developer's disk may well be over 90% full, and JVMs reserve far more than they touch.
		"yarn.nodemanager.disk-health-checker.enable": "false",
		"yarn.nodemanager.vmem-check-enabled":         "false",
	}
	_, web := o.web()
	var addresses []string
	for _, suffix := range o.resourceManagerSuffixes() {
		properties["yarn.resourcemanager.hostname"+suffix] = "127.0.0.1"
		for _, key := range []string{"address", "scheduler.address", "resource-tracker.address", "admin.address", web} {
			addresses = append(addresses, "yarn.resourcemanager."+key+suffix)
		}
	}
	if o.HighAvailability {
		maps.Copy(properties, failoverProperties)
		addresses = append(addresses, zooKeeperKey)
	}
	if o.Security != nil {
		maps.Copy(properties, o.Security.properties())
	}
	if err := takePorts(properties, addresses...); err != nil {
		return nil, err
	}
	profile, err := profileProperties(o, w)
	if err != nil {
		return nil, err
	}
	maps.Copy(properties, profile)
	maps.Copy(properties, o.Properties)
	return properties, nil
}

// takePorts gives each key an address on loopback.
func takePorts(properties map[string]string, keys ...string) error {
	ports, err := process.FreePorts(len(keys))
	for i, port := range ports {
		properties[keys[i]] = fmt.Sprintf("127.0.0.1:%d", port)
	}
	return err
}

func queueProperties(further []string) map[string]string {
	const root = "yarn.scheduler.capacity.root."
	queues, share := append([]string{"default"}, further...), 100/(1+len(further))
	properties := map[string]string{root + "queues": strings.Join(queues, ",")}
	for _, queue := range queues {
		properties[root+queue+".capacity"] = strconv.Itoa(share)
		// Otherwise one user gets no more than the queue's share.
		properties[root+queue+".user-limit-factor"] = strconv.Itoa(2*len(further) + 1)
	}
	properties[root+"default.capacity"] = strconv.Itoa(100 - share*len(further)) // The shares must add up.
	return properties
}

// nodeProperties are the settings of the NodeManager that lives in dir.
func (c *Cluster) nodeProperties(o NodeOptions, host, webKey, dir string) (map[string]string, error) {
	ports, err := process.FreePorts(3)
	if err != nil {
		return nil, err
	}
	properties := map[string]string{
		"yarn.nodemanager.hostname":            host,
		"yarn.nodemanager.address":             host + ":0", // as on a stock cluster, so the node's id changes at restart
		"yarn.nodemanager." + webKey:           fmt.Sprintf("%s:%d", host, ports[0]),
		"yarn.nodemanager.localizer.address":   fmt.Sprintf("%s:%d", host, ports[1]),
		"yarn.nodemanager.local-dirs":          o.LocalDir,
		"yarn.nodemanager.log-dirs":            filepath.Join(dir, "logs"),
		"yarn.nodemanager.resource.memory-mb":  fmt.Sprint(int64(o.Size.Memory)),
		"yarn.nodemanager.resource.cpu-vcores": fmt.Sprint(o.Size.VCores),
	}
	if c.options.Profile != "" {
		maps.Copy(properties, recoveryProperties(fmt.Sprintf("%s:%d", host, ports[2]), dir))
	}
	maps.Copy(properties, c.properties)
	maps.Copy(properties, o.Properties)
	return properties, nil
}

// writeConf writes a HADOOP_CONF_DIR, with each property in the file where an
// operator would put it.
func writeConf(dir string, properties map[string]string) error {
	files := map[string]map[string]string{"core-site.xml": {}, "yarn-site.xml": {}, "capacity-scheduler.xml": {}}
	for name, value := range properties {
		switch {
		case strings.HasPrefix(name, "yarn.scheduler.capacity."):
			files["capacity-scheduler.xml"][name] = value
		case strings.HasPrefix(name, "yarn."):
			files["yarn-site.xml"][name] = value
		default:
			files["core-site.xml"][name] = value
		}
	}
	for name, content := range files {
		if err := writeFile(filepath.Join(dir, name), siteXML(content)); err != nil {
			return err
		}
	}
	return writeFile(filepath.Join(dir, "log4j.properties"), log4jProperties)
}
