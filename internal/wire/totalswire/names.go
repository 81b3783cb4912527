package totalswire

import "github.com/headroom-scheduler/headroom/internal/wire"

// LedgerWorkflow is the type of the workflow that keeps a month of a cluster's totals.
const LedgerWorkflow = "HeadroomLedger"

// LedgerWorkflowID is the id of a month's ledger.
func LedgerWorkflowID(cluster, month string) string { return "ledger:" + cluster + ":" + month }

// Messages of a month's ledger.
const (
	QueryLedger wire.Query[wire.None, Ledger] = "ledger"

	SignalUpdateLedger = "post" // takes a LedgerUpdate
)

// JobsWorkflow is the type of the workflow that counts one shard of a day's Spark jobs. Its id is JobLedger.WorkflowID.
const JobsWorkflow = "HeadroomJobs"

// Messages of a JobsWorkflow. UpdateCountJobs returns how many of the jobs were new.
const (
	QueryJobLedger  wire.Query[wire.None, JobLedger] = "ledger"
	UpdateCountJobs wire.Update[[]JobEntry, int]     = "enter"
)

// AddToMonth is the activity that adds a finished JobLedger to its month's ledger.
const AddToMonth wire.Activity[JobLedger, wire.None] = "Carry"
