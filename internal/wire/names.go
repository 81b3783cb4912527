package wire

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
	QueryStatus         = "status"   // → NodeStatus
	QueryHistory        = "history"  // → []Event
	QueryWorkflowStatus = "standing" // Renewal → Standing

	UpdateReport       = "report"  // Report → Receipt
	UpdatePause        = "pause"   // Request → NodeStatus
	UpdateResume       = "resume"  // Request → NodeStatus
	UpdateRestore      = "restore" // Request → NodeStatus
	UpdateProbe        = "suspect" // Suspicion
	UpdateRestoreLease = "halt"    // Request; the sweep's part in an emergency stop
	UpdatePolicy       = "policy"  // FleetPolicy
	UpdateTaint        = "taint"   // Tainting → NodeStatus
	UpdateUntaint      = "untaint" // Tainting → NodeStatus
	UpdateRetire       = "retire"  // Retirement → NodeStatus

	SignalPause = "pause" // Request; unlike the update, it is stored while no worker runs
)

// Messages of the fleet workflow.
const (
	QueryPolicy = "policy" // → *FleetPolicy
	QueryHealth = "vitals" // → Vitals
	UpdateApply = "apply"  // Application → FleetPolicy

	UpdateStop        = "stop"  // Request → Restraint; UpdateResume lifts it
	UpdateClosePermit = "close" // Closure
	UpdateTrial       = "try"   // Trial
	QueryTrial        = "trial" // → *Trial

	SignalStop = "stop" // Request; unlike the update, it is stored while no worker runs
)

// Messages of a ledger workflow.
const (
	QueryLedger        = "ledger" // → Ledger
	SignalUpdateLedger = "post"   // Posting
)

// UpdateCountJobs is for the workflow that holds a shard of a day's Spark jobs, which also answers QueryLedger with a JobLedger.
const UpdateCountJobs = "enter" // []Entry → how many were new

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
	SignalOutcome       = "outcome"   // JobOutcome
	QueryEvictions      = "evictions" // → AppState
	SignalRecordVictims = "file"      // []Casualty

	// UpdateEvictionRequest is taken by the fleet workflow too.
	UpdateEvictionRequest = "requisition" // Requisition → ids of the victims that are granted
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

// StateVersion is the format of every workflow's input.
const StateVersion = 1
