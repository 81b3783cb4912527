package hadoop

import (
	"fmt"
	"maps"
	"path/filepath"
)

// Profile is a way to set a cluster up. The zero value has Hadoop's defaults and flat queues.
type Profile string

// Both profiles have the queues ETL and Adhoc, the scheduler's preemption at Hadoop's own pace,
// ACLs that hide other users' applications and containers, and NodeManagers that keep their
// id and their containers through a restart.
const (
	Production     Profile = "production"      // CapacityScheduler
	FairProduction Profile = "fair-production" // FairScheduler
)

// The leaf queues of a Profile. Each may borrow the whole cluster.
const (
	ETL   = "root.prod.etl" // guaranteed 60%
	Adhoc = "root.adhoc"    // guaranteed 40%; it gets the jobs that name no queue
)

// fairAllocations is FairProduction's allocation file. Without a timeout FairScheduler never preempts.
const fairAllocations = `<?xml version="1.0"?>
<allocations>
  <defaultFairSharePreemptionTimeout>15</defaultFairSharePreemptionTimeout>
  <queueMaxAMShareDefault>-1</queueMaxAMShareDefault>
  <queue name="root">
    <aclAdministerApps>` + Admin + `</aclAdministerApps>
    <queue name="prod"><weight>60</weight><queue name="etl"/></queue>
    <queue name="adhoc"><weight>40</weight></queue>
  </queue>
  <queuePlacementPolicy>
    <rule name="specified" create="false"/>
    <rule name="default" queue="` + Adhoc + `"/>
  </queuePlacementPolicy>
</allocations>
`

// profileProperties are what the profile adds to the settings that all daemons share.
func profileProperties(o Options, w *workspace) (map[string]string, error) {
	properties := map[string]string{
		"yarn.admin.acl":                         Admin + ",yarn", // The second is Headroom's default yarn.user.
		"yarn.acl.enable":                        "true",
		"yarn.webapp.filter-entity-list-by-user": "true",
		// Hadoop's default. On a busy machine a NodeManager would otherwise be lost before it has restarted.
		"yarn.nm.liveness-monitor.expiry-interval-ms": "600000",
	}
	switch o.Profile {
	case "":
		return queueProperties(o.Queues), nil
	case Production:
		const root = "yarn.scheduler.capacity.root."
		maps.Copy(properties, map[string]string{
			"yarn.resourcemanager.scheduler.monitor.enable": "true",
			"yarn.scheduler.capacity.queue-mappings":        "u:%user:adhoc",

			root + "queues":                     "prod,adhoc",
			root + "prod.capacity":              "60",
			root + "prod.queues":                "etl",
			root + "prod.etl.capacity":          "100",
			root + "prod.etl.user-limit-factor": "10",
			root + "adhoc.capacity":             "40",
			root + "adhoc.user-limit-factor":    "10",
		})
		return properties, nil
	case FairProduction:
		file := w.path("fair-scheduler.xml")
		maps.Copy(properties, map[string]string{
			"yarn.resourcemanager.scheduler.class":               "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler",
			"yarn.scheduler.fair.allocation.file":                file,
			"yarn.scheduler.fair.preemption":                     "true",
			"yarn.resource-types.memory-mb.increment-allocation": fmt.Sprint(int64(MinAllocation.Memory)),
		})
		return properties, writeFile(file, fairAllocations)
	}
	return nil, fmt.Errorf("%q is not a profile", o.Profile)
}

// recoveryProperties let the NodeManager that lives in dir find its containers again.
// Its id is its address, so the port is fixed.
func recoveryProperties(address, dir string) map[string]string {
	return map[string]string{
		"yarn.nodemanager.address":             address,
		"yarn.nodemanager.recovery.enabled":    "true",
		"yarn.nodemanager.recovery.supervised": "true", // SIGTERM leaves the containers running too.
		"yarn.nodemanager.recovery.dir":        filepath.Join(dir, "recovery"),
	}
}
