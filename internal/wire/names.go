package wire

import (
	"fmt"
	"regexp"
	"strings"
)

// Workflow types.
const (
	NodeWorkflow     = "HeadroomNode"
	FleetWorkflow    = "HeadroomFleet"
	EvictionWorkflow = "HeadroomEviction"
	AppWorkflow      = "HeadroomApp"
	SparkRunWorkflow = "HeadroomSparkRun"
	LedgerWorkflow   = "HeadroomLedger"
	JobsWorkflow     = "HeadroomJobs"
	RolloutWorkflow  = "HeadroomRollout"
)

// Messages of the node workflow.
const (
	QueryStatus   = "status"   // → NodeStatus
	QueryHistory  = "history"  // → []Event
	QueryStanding = "standing" // Renewal → Standing

	UpdateReport  = "report"  // Report → Receipt
	UpdatePause   = "pause"   // Request → NodeStatus
	UpdateResume  = "resume"  // Request → NodeStatus
	UpdateRestore = "restore" // Request → NodeStatus
	UpdateSuspect = "suspect" // Suspicion
	UpdateHalt    = "halt"    // Request; the sweep's part in an emergency stop
	UpdatePolicy  = "policy"  // FleetPolicy
	UpdateTaint   = "taint"   // Tainting → NodeStatus
	UpdateUntaint = "untaint" // Tainting → NodeStatus
	UpdateRetire  = "retire"  // Retirement → NodeStatus

	SignalPause = "pause" // Request; unlike the update, it is stored while no worker runs
)

// Messages of the fleet workflow.
const (
	QueryPolicy = "policy" // → *FleetPolicy
	QueryVitals = "vitals" // → Vitals
	UpdateApply = "apply"  // Application → FleetPolicy

	UpdateStop  = "stop"  // Request → Restraint; UpdateResume lifts it
	UpdateClose = "close" // Closure
	UpdateTry   = "try"   // Trial
	QueryTrial  = "trial" // → *Trial

	SignalStop = "stop" // Request; unlike the update, it is stored while no worker runs
)

// Messages of a ledger workflow.
const (
	QueryLedger = "ledger" // → Ledger
	SignalPost  = "post"   // Posting
)

// UpdateEnter is for the workflow that holds a shard of a day's Spark jobs, which also answers QueryLedger with a JobLedger.
const UpdateEnter = "enter" // []Entry → how many were new

// Messages of a rollout workflow. It also takes UpdatePause and UpdateResume, and answers QueryStatus. All return the Rollout.
const (
	UpdateStart    = "start"    // Launch
	UpdateApprove  = "approve"  // Approval
	UpdateForce    = "force"    // Forcing
	UpdateRollback = "rollback" // Request

	SignalRollback = "rollback" // Request; unlike the update, it is stored while no worker runs
)

// Messages of an application's workflow.
const (
	SignalOutcome  = "outcome"   // JobOutcome
	QueryEvictions = "evictions" // → AppState
	SignalFile     = "file"      // []Casualty

	// UpdateRequisition is taken by the fleet workflow too.
	UpdateRequisition = "requisition" // Requisition → ids of the victims that are granted
)

// Messages of a Spark run's workflow.
const (
	QueryRun = "run" // → SparkRun

	UpdateTreat   = "treat"   // → Treatment
	UpdateAttempt = "attempt" // Attempt → RerunVerdict

	SignalAlive = "alive" // renews the submitter's lease
	SignalLeave = "leave" // the last Attempt, or a zero one; the submitter waits for no answer
)

// Activities on a node's queue.
const (
	ActivityResize = "Resize" // Order → Event
	ActivityPing   = "Ping"
	ActivitySurvey = "Survey" // Progress → Survey
	ActivityEvict  = "Evict"  // StageOrder → []Event
)

// Activities on the control queue.
const (
	ActivityDecide      = "Decide"      // Case → Ruling
	ActivityRecord      = "Record"      // Note → Event
	ActivityRestore     = "Restore"     // Restoration → Restored
	ActivityBequeath    = "Bequeath"    // Estate → *Account
	ActivityFleetPolicy = "FleetPolicy" // → *FleetPolicy
	ActivitySweep       = "Sweep"       // FleetState → Swept
	ActivityRequisition = "Requisition" // Requisition → ids of the victims that are granted
	ActivityFile        = "File"        // Filing
	ActivityTreat       = "Treat"       // Submission → Treatment
	ActivityJudge       = "Judge"       // RerunCase → RerunVerdict
	ActivitySettle      = "Settle"      // SparkRun
	ActivityCarry       = "Carry"       // JobLedger
	ActivityGate        = "Gate"        // Rollout → GateVerdict
	ActivityEnact       = "Enact"       // Rollout
)

// Types of the application errors with which an update is rejected.
const (
	// ErrOutdated means that the workflow has moved on since the sender last asked.
	ErrOutdated = "Outdated"
	// ErrInvalid means that the payload can never be accepted.
	ErrInvalid = "Invalid"
	// ErrOverLimit means that a requisition would pass a budget or a rate limit.
	ErrOverLimit = "OverLimit"
)

// MemoKey is the memo field that holds a node workflow's NodeMemo, and the fleet workflow's Restraint.
const MemoKey = "headroom"

// Node names a node for life. YARN's own node id changes at each restart.
type Node struct {
	Cluster string `json:"cluster"`
	Host    string `json:"host"`
}

func (n Node) String() string { return n.Cluster + "/" + n.Host }

// WorkflowID is the id of the node's workflow.
func (n Node) WorkflowID() string { return "node:" + n.Cluster + ":" + n.Host }

// EvictionID is the id of the node's eviction workflow. There is one at a time.
func (n Node) EvictionID() string { return "eviction:" + n.Cluster + ":" + n.Host }

// Queue is the task queue that only the node's agent serves.
func (n Node) Queue() string { return ControlQueue(n.Cluster) + ":" + n.Host }

// Check says what is wrong with the names, if anything.
func (n Node) Check() error {
	if err := CheckName(n.Cluster); err != nil {
		return fmt.Errorf("cluster: %w", err)
	}
	if err := CheckName(n.Host); err != nil {
		return fmt.Errorf("host: %w", err)
	}
	return nil
}

// NodeOf is the inverse of Node.WorkflowID.
func NodeOf(workflowID string) (Node, bool) {
	parts := strings.Split(workflowID, ":")
	if len(parts) != 3 || parts[0] != "node" {
		return Node{}, false
	}
	return Node{Cluster: parts[1], Host: parts[2]}, true
}

// ControlQueue is the task queue of a cluster's workflows and control-plane activities.
func ControlQueue(cluster string) string { return "headroom:" + cluster }

// FleetWorkflowID is the id of a cluster's fleet workflow.
func FleetWorkflowID(cluster string) string { return "fleet:" + cluster }

// LedgerID is the id of the workflow that holds a month of a cluster's totals.
func LedgerID(cluster, month string) string { return "ledger:" + cluster + ":" + month }

// AppWorkflowID is the id of the workflow that holds an application's evictions.
func AppWorkflowID(cluster, app string) string { return "app:" + cluster + ":" + app }

// SparkRunsPrefix begins the workflow id of each run of a job or, without one, of any job.
func SparkRunsPrefix(cluster, job string) string {
	if job == "" {
		return "spark:" + cluster + ":"
	}
	return "spark:" + cluster + ":" + job + ":"
}

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,252}$`)

// CheckName accepts a name that is safe inside ids, Redis keys and visibility queries.
func CheckName(name string) error {
	if !namePattern.MatchString(name) {
		return fmt.Errorf("%q is not a usable name; use letters, digits, dots, dashes and underscores", name)
	}
	return nil
}
