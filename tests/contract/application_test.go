package contract

import (
	"slices"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
)

func applications(t *testing.T, c *cluster) {
	ctx := t.Context()
	job := c.submitJob(t, hadoop.Job{Containers: 1, Priority: 7, Queue: "etl", Tags: []string{"Nightly", "team:ads"}})
	all := c.awaitRunning(t, 2)
	launches, err := job.Launches()
	check(t, err)
	equal(t, "launches", launches, []hadoop.Launch{{Container: all[1].ID, Node: c.NodeManager.ID()}})

	_, err = c.rm.Application(ctx, job.ID)
	wantError(t, "an outsider's reading", err, "yarn.admin.acl")
	_, err = c.rm.GrantedAt(ctx, all[1].ID)
	wantError(t, "an outsider's question about a container", err, "yarn.admin.acl")
	wantError(t, "an outsider's kill", c.rm.KillApplication(ctx, job.ID, "no"), "yarn.admin.acl")

	app, err := c.admin.Application(ctx, job.ID)
	check(t, err)
	slices.Sort(app.Tags)
	app.Queue = strings.TrimPrefix(app.Queue, "root.")
	equal(t, "application", app, yarn.Application{
		Name: "job", User: "batch", Priority: 7, Queue: "etl", Tags: []string{"nightly", "team:ads"}, Masters: []string{all[0].ID},
	})

	const why = `Headroom: it held 93% of "/data/1" on dn-17 (limit < 85% & rising); see C:\why, naïvely`
	check(t, c.admin.KillApplication(ctx, job.ID, why))
	check(t, c.admin.KillApplication(ctx, job.ID, why))
	status, err := job.Status(ctx)
	check(t, err)
	if status.State != "KILLED" || strings.Count(status.Diagnostics, why) != 1 {
		t.Errorf("the owner sees %+v, want it killed with %q", status, why)
	}
	check(t, c.rm.KillApplication(ctx, job.ID, "no rights are needed once it has ended"))
	check(t, c.rm.KillApplication(ctx, "application_1_0001", "YARN has forgotten this one"))
}

// unmanagedMaster needs no master to run: YARN says what it is from the submission on.
func unmanagedMaster(t *testing.T, c *cluster) {
	id := c.submitMaster(t, `"queue":"default","unmanaged-AM":true`, "true")
	app, err := c.admin.Application(t.Context(), id)
	check(t, err)
	equal(t, "masters", app.Masters, nil)
}

func wantError(t *testing.T, what string, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("%s gave the error %v, want one that says %q", what, err, text)
	}
}
