package contract

import (
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
)

// queueAdmin administers every queue, and is not in yarn.admin.acl.
const queueAdmin = "operator"

// TestProduction runs on a cluster that is set up as most real ones are.
func TestProduction(t *testing.T) {
	c := start(t, hadoop.Options{Profile: hadoop.Production, Properties: map[string]string{
		"yarn.scheduler.capacity.root.acl_administer_queue": queueAdmin,
		"yarn.scheduler.configuration.store.class":          "memory", // so that a queue can be added over REST
	}})
	c.nm = c.NodeManager.Client() // An outsider would see no container.

	c.run(t, "ManyPendingRequests", manyPendingRequests)
	c.run(t, "HiddenContainers", hiddenContainers)
	c.run(t, "NodeManagerRecovers", nodeManagerRecovers)
	c.run(t, "QueueNames", queueNames) // last, since it adds a queue
}

func queueNames(t *testing.T, c *cluster) {
	tree := c.queues(t, "root", "root.adhoc", "root.prod", "root.prod.etl")
	for typed, want := range map[string]string{"etl": hadoop.ETL, hadoop.ETL: hadoop.ETL, "default": hadoop.Adhoc} {
		equal(t, "the queue of a job sent to "+typed, tree.Named(c.reportedQueue(t, typed)), []string{want})
	}

	// YARN takes no new job for a name that two queues have, but an earlier job keeps it.
	earlier, want := c.reportedQueue(t, "etl"), []string{hadoop.ETL}
	if earlier == "etl" {
		want = []string{"root.etl", hadoop.ETL}
	}
	const namesake = `<sched-conf><add-queue><queue-name>root.etl</queue-name>
		<params><entry><key>capacity</key><value>0</value></entry></params></add-queue></sched-conf>`
	if status, reply := c.call(t, hadoop.Admin, http.MethodPut, "/scheduler-conf", namesake); status != http.StatusOK {
		t.Fatalf("add a queue: %d %s", status, reply)
	}
	tree = c.queues(t, "root", "root.adhoc", "root.etl", "root.prod", "root.prod.etl")
	equal(t, "the queues that an earlier job may be in", tree.Named(earlier), want)
}

func TestFairProduction(t *testing.T) {
	c := start(t, hadoop.Options{Profile: hadoop.FairProduction})
	tree := c.queues(t, "root", "root.adhoc", "root.prod", "root.prod.etl")
	for typed, want := range map[string]string{"prod.etl": hadoop.ETL, hadoop.ETL: hadoop.ETL, "default": hadoop.Adhoc} {
		equal(t, "the queue of a job sent to "+typed, tree.Named(c.reportedQueue(t, typed)), []string{want})
	}

	c.nm = c.NodeManager.Client()
	c.run(t, "OneNodeKeepsRequestsValid", oneNodeKeepsRequestsValid)
}

// queues reads the tree as an outsider. FairScheduler may add root.default by itself.
func (c *cluster) queues(t *testing.T, want ...string) yarn.Queues {
	t.Helper()
	tree, err := c.rm.Queues(t.Context())
	check(t, err)
	equal(t, "queues", slices.DeleteFunc(slices.Clone(tree), func(path string) bool { return path == "root.default" }), want)
	return tree
}

// reportedQueue sends an application to a queue, and returns what YARN then calls its queue.
func (c *cluster) reportedQueue(t *testing.T, typed string) string {
	t.Helper()
	id := c.submitMaster(t, `"unmanaged-AM":true,"queue":"`+typed+`"`, "true")
	eventually(t, func() error {
		switch report := c.report(t, id); report.State {
		case "ACCEPTED":
			return nil
		case "FAILED":
			t.Fatalf("YARN refused the job sent to %s: %s", typed, report.Diagnostics)
		}
		return fmt.Errorf("the job sent to %s is not accepted", typed)
	})
	app, err := c.admin.Application(t.Context(), id)
	check(t, err)
	t.Logf("YARN reports %s as %s", typed, app.Queue)
	return app.Queue
}

func manyPendingRequests(t *testing.T, c *cluster) {
	ctx := t.Context()
	jars, err := hadoop.Fetch(ctx, "", nil)
	check(t, err)
	source, err := filepath.Abs("testdata/ManyRequests.java")
	check(t, err)
	id := c.submitMaster(t, `"queue":"etl","priority":7,"application-tags":{"tag":["wide"]}`,
		fmt.Sprintf("exec '%s/bin/java' -XX:TieredStopAtLevel=1 -cp '%s:%s/*' '%s'", c.JavaHome(), c.ConfDir(), jars, source))
	eventually(t, func() error {
		if _, reply := c.call(t, hadoop.Admin, http.MethodGet, "/apps/"+id, ""); len(reply) < 2<<20 {
			return fmt.Errorf("the whole reply has only %d bytes: %.2000s", len(reply), reply)
		}
		return nil
	})

	if app, err := c.admin.Application(ctx, id); err != nil || app.Priority != 7 || len(app.Masters) != 1 {
		t.Errorf("the application reads as %+v (%v)", app, err)
	}
	if fate, err := c.admin.Status(ctx, id); err != nil || fate.MasterLogs == "" {
		t.Errorf("its fate reads as %+v (%v)", fate, err)
	}
	if tagged, err := c.admin.Tagged(ctx, "wide"); err != nil || len(tagged) != 1 {
		t.Errorf("its tag finds %+v (%v)", tagged, err)
	}
	if other, err := c.admin.OthersApplication(ctx, hadoop.Admin); err != nil || other != id {
		t.Errorf("the running applications have %q (%v)", other, err)
	}
}

func hiddenContainers(t *testing.T, c *cluster) {
	ctx := t.Context()
	job := c.submit(t, 1, hadoop.MinAllocation)
	all := c.awaitRunning(t, 2)
	ids := []string{all[0].ID, all[1].ID, "container_1_0001_01_000001"}

	for _, user := range []string{outsider, queueAdmin} {
		access, err := yarn.Open(config.YARN{NodeManager: c.NodeManager.URL(), User: user})
		check(t, err)
		nm, err := access.NodeManager()
		check(t, err)
		listed, listErr := nm.Containers(ctx)
		hidden, err := nm.Hidden(ctx, ids)
		check(t, errors.Join(listErr, err))
		equal(t, "the containers listed to "+user, len(listed), 0)
		equal(t, "the containers hidden from "+user, hidden, all)
	}

	check(t, job.Kill(ctx))
	c.awaitRunning(t, 0)
	hidden, err := c.nm.Hidden(ctx, ids)
	check(t, err)
	equal(t, "hidden containers, once they have finished", hidden, nil)
}

func nodeManagerRecovers(t *testing.T, c *cluster) {
	c.submit(t, 1, hadoop.MinAllocation)
	id, before := c.NodeManager.ID(), c.awaitRunning(t, 2)

	c.NodeManager.Kill()
	check(t, c.NodeManager.Start(t.Context()))
	equal(t, "the node's id", c.NodeManager.ID(), id)
	equal(t, "the containers", c.awaitRunning(t, 2), before)
}
