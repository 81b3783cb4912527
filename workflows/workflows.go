// Package workflows holds Headroom's Temporal workflows. They only orchestrate:
// every decision and every effect is an activity, and they branch on recorded
// results alone, so that tuning the policy never breaks a replay.
//
// A change to the order of a workflow's commands needs workflow.GetVersion.
// tests/replay holds it to that.
package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/workflows/internal/app"
	"github.com/headroom-scheduler/headroom/workflows/internal/eviction"
	"github.com/headroom-scheduler/headroom/workflows/internal/fleet"
	"github.com/headroom-scheduler/headroom/workflows/internal/jobs"
	"github.com/headroom-scheduler/headroom/workflows/internal/ledger"
	"github.com/headroom-scheduler/headroom/workflows/internal/node"
	"github.com/headroom-scheduler/headroom/workflows/internal/rollout"
	"github.com/headroom-scheduler/headroom/workflows/internal/sparkrun"
)

// Registry is a worker, a replayer or a test environment.
type Registry interface {
	RegisterWorkflowWithOptions(w any, options workflow.RegisterOptions)
}

// Register registers every workflow under its public name.
func Register(r Registry) {
	r.RegisterWorkflowWithOptions(node.Workflow, workflow.RegisterOptions{Name: wire.NodeWorkflow})
	r.RegisterWorkflowWithOptions(fleet.Workflow, workflow.RegisterOptions{Name: wire.FleetWorkflow})
	r.RegisterWorkflowWithOptions(ledger.Workflow, workflow.RegisterOptions{Name: wire.LedgerWorkflow})
	r.RegisterWorkflowWithOptions(eviction.Workflow, workflow.RegisterOptions{Name: wire.EvictionWorkflow})
	r.RegisterWorkflowWithOptions(app.Workflow, workflow.RegisterOptions{Name: wire.AppWorkflow})
	r.RegisterWorkflowWithOptions(jobs.Workflow, workflow.RegisterOptions{Name: wire.JobsWorkflow})
	r.RegisterWorkflowWithOptions(rollout.Workflow, workflow.RegisterOptions{Name: wire.RolloutWorkflow})
	r.RegisterWorkflowWithOptions(sparkrun.Workflow, workflow.RegisterOptions{Name: wire.SparkRunWorkflow})
}
