package sparkwire

import "github.com/headroom-scheduler/headroom/internal/wire"

// Workflow is the type of a Spark run's workflow. Its id is Submission.WorkflowID.
const Workflow = "HeadroomSparkRun"

// WorkflowIDPrefix begins the workflow id of each run of a job or, if job is empty, of every run.
func WorkflowIDPrefix(cluster, job string) string {
	if job == "" {
		return "spark:" + cluster + ":"
	}
	return "spark:" + cluster + ":" + job + ":"
}

// Messages of a run's workflow.
const (
	QueryRun wire.Query[wire.None, SparkRun] = "run"

	UpdateTreat   wire.Update[wire.None, Treatment]   = "treat"
	UpdateAttempt wire.Update[Attempt, RerunDecision] = "attempt"

	// SignalRenew renews the submitter's lease.
	SignalRenew = "alive"
	// SignalEnd takes the last Attempt, or a zero one, from a submitter that waits for no answer.
	SignalEnd = "leave"
)

// Activities that workers run.
const (
	Treat       wire.Activity[Submission, Treatment]           = "Treat"
	DecideRerun wire.Activity[DecideRerunInput, RerunDecision] = "Judge"
	CountRun    wire.Activity[SparkRun, wire.None]             = "Settle"
)
