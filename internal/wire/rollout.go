package wire

import "time"

// Subject is what a rollout rolls out. A cluster has one rollout workflow for each.
type Subject string

// The subjects.
const (
	SparkRetries Subject = "spark"
	NodePolicy   Subject = "policy"
)

// Subjects lists them all.
func Subjects() []Subject { return []Subject{SparkRetries, NodePolicy} }

// Progression is where a rollout stands. It is empty before the first one starts.
type Progression string

// The progressions.
const (
	Rolling    Progression = "running"
	Halted     Progression = "paused"
	Awaiting   Progression = "awaiting_approval"
	RolledOut  Progression = "done"
	RolledBack Progression = "rolled_back"
)

// Progressions lists them all.
func Progressions() []Progression {
	return []Progression{Rolling, Halted, Awaiting, RolledOut, RolledBack}
}

// Underway reports whether a rollout has started and not ended.
func (p Progression) Underway() bool { return p == Rolling || p == Halted || p == Awaiting }

// Rollout is the input of a rollout workflow, and all that it carries into its next run. The
// workflow never ends, since jobs go on asking what they get.
type Rollout struct {
	Version int     `json:"version,omitempty"`
	Cluster string  `json:"cluster"`
	Subject Subject `json:"subject"`

	Status Progression `json:"status,omitempty"`
	// Request says who gave it that status, and why.
	Request
	Plan      RolloutPlan `json:"plan,omitzero"`
	StartedAt time.Time   `json:"started_at,omitzero"`
	EndedAt   time.Time   `json:"ended_at,omitzero"`
	// Gates has one for each step that has begun.
	Gates []Gate `json:"gates,omitempty"`
	// Cleared is true once the next step has its approval, and Waived once an operator has passed this one by hand.
	Cleared bool `json:"cleared,omitempty"`
	Waived  bool `json:"waived,omitempty"`
	// Pending is true until the fleet has been told of the last change.
	Pending bool `json:"pending,omitempty"`
}

// WorkflowID is the id of the rollout's workflow.
func (r Rollout) WorkflowID() string { return "rollout:" + r.Cluster + ":" + string(r.Subject) }

// Begun returns the steps that have begun.
func (r Rollout) Begun() []Step { return r.Plan.Steps[:min(len(r.Gates), len(r.Plan.Steps))] }

// Gate is a step that has begun, with its latest verdict.
type Gate struct {
	Since   time.Time   `json:"since"`
	Verdict GateVerdict `json:"verdict,omitzero"`
}

// Passage is what a gate allows.
type Passage string

// The passages.
const (
	Pass Passage = "pass"
	Wait Passage = "wait"
	Harm Passage = "harm"
)

// GateVerdict is one judgement of a step.
type GateVerdict struct {
	Time    time.Time `json:"time,omitzero"`
	Passage Passage   `json:"passage"`
	// Reason names the harm, or what the gate waits for.
	Reason string `json:"reason"`
	// Treated and Others count the jobs, or the containers, on each side.
	Treated int64 `json:"treated"`
	Others  int64 `json:"others"`
	// Against says who the others are.
	Against     string       `json:"against,omitempty"`
	Comparisons []Comparison `json:"comparisons,omitempty"`

	// Held is true while the emergency stop or a freeze keeps canaries from showing what they would do.
	Held bool `json:"held,omitempty"`

	// Looks counts the tests for harm so far, and Looked is the last.
	Looks  int  `json:"looks,omitempty"`
	Looked Look `json:"looked,omitzero"`
	// Next is the time until the next judgement.
	Next    Duration `json:"next,omitempty"`
	TraceID string   `json:"trace_id,omitempty"`
}

// Look is how many were treated at some time, and how many of those had failed or been killed.
type Look struct {
	Time    time.Time `json:"time"`
	Treated int64     `json:"treated"`
	Lost    int64     `json:"lost"`
}

// Measure is something that a gate compares.
type Measure string

// The measures. Cost and duration are geometric means, of jobs that succeeded; the others are rates.
const (
	Failures    Measure = "failures"
	OOMFailures Measure = "oom_failures"
	JobCost     Measure = "cost"
	JobDuration Measure = "duration"

	EvictionRate Measure = "evictions"
	KernelKills  Measure = "kernel_oom_kills"
)

// IsRate reports whether the measure is a share of the jobs, or of the containers.
func (m Measure) IsRate() bool { return m != JobCost && m != JobDuration }

// Comparison is one measure of one verdict. Cost is in MiB-seconds, and duration in seconds.
type Comparison struct {
	Measure Measure `json:"measure"`
	Treated float64 `json:"treated"`
	// Expected is what the treated would have had without the change, and Limit the most that is tolerated.
	Expected float64 `json:"expected"`
	Limit    float64 `json:"limit"`
	// P is the chance of such a figure if the change did no harm.
	P       float64 `json:"p"`
	Passage Passage `json:"passage"`
}

// Launch asks for a rollout.
type Launch struct {
	Request
	Plan RolloutPlan `json:"plan"`
}

// Approval lets a rollout go on.
type Approval struct {
	Request
	// Force passes a step whose gate still waits.
	Force bool `json:"force,omitempty"`
}

// Forcing puts a job in or out of a rollout, whatever its tier. Without an arm, the rollout decides again.
type Forcing struct {
	Request
	Job string `json:"job"`
	Arm Arm    `json:"arm,omitempty"`
}

// Trial is a rollout's part in a fleet's state.
type Trial struct {
	// Rollout is its start, which tells it from any other.
	Rollout time.Time `json:"rollout"`
	Policy  Policy    `json:"policy"`
	// Steps choose the canaries, and the last of them began at Since.
	Since time.Time `json:"since"`
	Steps []Step    `json:"steps,omitempty"`
	// Status is RolledOut once the policy is the fleet's, and RolledBack to withdraw it.
	Status Progression `json:"status"`
	// Replaced is the fleet's policy before that, for a rollback.
	Replaced *FleetPolicy `json:"replaced,omitempty"`
}
