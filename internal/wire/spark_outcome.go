package wire

import "time"

// Applicant is what a rollout goes by to place a job.
type Applicant struct {
	Job string `json:"job"`
	// Tier is empty unless the job states its own.
	Tier  Tier   `json:"tier,omitempty"`
	Queue string `json:"queue,omitempty"`
	User  string `json:"user,omitempty"`
}

// Arm is a job's side of a rollout. Gates compare only the first two.
type Arm string

// The arms.
const (
	Treated   Arm = "treated"
	Untreated Arm = "untreated"
	ForcedIn  Arm = "forced_in" // or it brought the plugin itself
	ForcedOut Arm = "forced_out"
	Declined  Arm = "declined" // it was to be treated, and the plugin did not install
)

// HasPlugin reports whether jobs of the arm have memory retries.
func (a Arm) HasPlugin() bool { return a == Treated || a == ForcedIn }

// Assignment is a job's place in a rollout. It has no arm if there has never been one.
type Assignment struct {
	Tier   Tier   `json:"tier,omitempty"`
	Arm    Arm    `json:"arm,omitempty"`
	Reason string `json:"reason"`
}

// Work is what was reserved, over time.
type Work struct {
	MBSeconds    float64 `json:"mb_seconds"`
	VCoreSeconds float64 `json:"vcore_seconds"`
}

// Plus adds each resource.
func (w Work) Plus(o Work) Work {
	return Work{w.MBSeconds + o.MBSeconds, w.VCoreSeconds + o.VCoreSeconds}
}

// Minus subtracts each resource.
func (w Work) Minus(o Work) Work {
	return Work{w.MBSeconds - o.MBSeconds, w.VCoreSeconds - o.VCoreSeconds}
}

// MaxClimbs is how many of an application's are kept.
const MaxClimbs = 100

// Climb is a task's step up the ladder. It has no text from any log.
type Climb struct {
	Stage     int    `json:"stage"`
	Partition int    `json:"partition"`
	Rung      string `json:"rung"`
	Signature string `json:"signature,omitempty"`
	// Stuck is true if the task stayed at that rung, since it could go no higher.
	Stuck bool `json:"stuck,omitempty"`
}

// Retries is what memory retries did in an application.
type Retries struct {
	Climbs []Climb `json:"climbs,omitempty"`
	// Starved is true if a task climbed on positive evidence of a lack of memory.
	Starved bool `json:"starved,omitempty"`
	// AtStake is all that the application had cost by the first such climb, and Larger what its larger executors cost.
	AtStake Work `json:"at_stake,omitzero"`
	Larger  Work `json:"larger,omitzero"`
}

// JobOutcome is how a job ended, as its submitter or its event log tells.
type JobOutcome struct {
	// Key is the same in every report of it: its run's id, or else its application's.
	Key string `json:"key"`
	App string `json:"app,omitempty"`
	Applicant
	Arm       Arm       `json:"arm"`
	StartedAt time.Time `json:"started_at"`
	Seconds   float64   `json:"seconds,omitempty"`
	MBSeconds float64   `json:"mb_seconds,omitempty"`

	Failed  bool    `json:"failed,omitempty"`
	Cause   Cause   `json:"cause,omitempty"`
	Reruns  int     `json:"reruns,omitempty"`
	Retries Retries `json:"retries,omitzero"`
}
