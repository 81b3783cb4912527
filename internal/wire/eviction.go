package wire

import (
	"fmt"
	"time"
)

// Shortage is what a node has run out of.
type Shortage string

// The shortages that evict. CPU is not among them: a slow container still finishes.
const (
	ShortOfMemory Shortage = "memory"
	ShortOfDisk   Shortage = "disk"
)

// Stage is one step of an eviction.
type Stage string

// The stages. A plan without one means that the eviction is over.
const (
	StageClose       Stage = "close"
	StageContainers  Stage = "containers"
	StageExtremeKill Stage = "extreme_kill"
	StageApplication Stage = "application"
	// StageWait gives earlier victims time to free their memory.
	StageWait Stage = "wait"
)

// Method is how a victim is ended.
type Method string

// The methods.
const (
	ByPreemption Method = "preemption" // YARN's own, with exit status -102
	BySignal     Method = "signal"     // through the ResourceManager
	ByDirect     Method = "direct"     // a signal to the processes, without the ResourceManager
	ByGuard      Method = "guard"      // SIGKILL to the processes, without anyone
	ByKill       Method = "kill"       // of a whole application
	// ByScheduler is a preemption that nobody ordered, and that followed a lowering.
	ByScheduler Method = "scheduler"
)

// Signals reports whether a job counts the eviction as a failure of its own.
func (m Method) Signals() bool { return m == BySignal || m == ByDirect || m == ByGuard }

// Victim is a container or, without one, a whole application.
type Victim struct {
	Container string   `json:"container,omitempty"`
	App       string   `json:"app"`
	Priority  int      `json:"priority,omitempty"`
	Age       Duration `json:"age,omitempty"`
	// Protected says why an earlier stage would have spared it, if one would.
	Protected string `json:"protected,omitempty"`

	// What it holds.
	Memory MiB   `json:"memory_mb,omitempty"`
	Disk   MiB   `json:"disk_mb,omitempty"`
	Inodes int64 `json:"inodes,omitempty"`
}

// ID is the container's, or else the application's.
func (v Victim) ID() string {
	if v.Container == "" {
		return v.App
	}
	return v.Container
}

func (v Victim) String() string {
	if v.Container == "" {
		return fmt.Sprintf("%s (%v in %d inodes, priority %d)", v.App, v.Disk, v.Inodes, v.Priority)
	}
	return fmt.Sprintf("%s (%v, priority %d)", v.Container, v.Memory, v.Priority)
}

// Spared is a container or an application that a plan leaves alone.
type Spared struct {
	ID  string `json:"id"`
	Why string `json:"why"`
}

// MaxVictims is how many one order may name.
const MaxVictims = 32

// Plan is the next stage of an eviction.
type Plan struct {
	Stage   Stage    `json:"stage,omitempty"`
	Method  Method   `json:"method,omitempty"`
	Victims []Victim `json:"victims,omitempty"`
	// Size is the one that closes the node, or that makes YARN preempt the victims.
	Size   Size   `json:"size,omitzero"`
	Reason string `json:"reason"`
	// Spared grows with the node, so it is kept out of workflow histories.
	Spared []Spared `json:"spared,omitempty"`
}

// Progress is what an eviction has found out so far, beyond what a reading shows.
type Progress struct {
	Shortage Shortage `json:"shortage"`
	// Closed is true once closing was tried, even in vain.
	Closed bool `json:"closed,omitempty"`
	// NoPreemption is true once a preemption has failed. None is tried twice.
	NoPreemption bool `json:"no_preemption,omitempty"`
	// Spent lists the applications whose signal budget is used up.
	Spent []string `json:"spent,omitempty"`
	// Unchecked lists those whose budget could not be read. The next eviction asks again.
	Unchecked []string `json:"unchecked,omitempty"`
}

// EvictionState is the input of the eviction workflow.
type EvictionState struct {
	Version int    `json:"version,omitempty"`
	Node    Node   `json:"node"`
	Epoch   string `json:"epoch"` // of the node's workflow
	YARN    YARN   `json:"yarn"`
	Progress
}

// Survey is a fresh reading, and the plan that follows from it.
type Survey struct {
	// Term and Seq name the survey. Only the latest can be ordered, and only once.
	Term    string    `json:"term"`
	Seq     int64     `json:"seq"`
	TakenAt time.Time `json:"taken_at"`
	Plan    Plan      `json:"plan"`
	// Closed is the node's size while it is closed.
	Closed Size `json:"closed"`

	// The limits that the workflow must clear the plan with.
	SignalBudget int `json:"signal_budget"`
	KillsPerHour int `json:"kills_per_hour"`
}

// StageOrder tells an agent to carry out a plan. The agent trusts none of it.
type StageOrder struct {
	Node  Node   `json:"node"`
	Epoch string `json:"epoch"`
	Seq   int64  `json:"seq"`
	Term  string `json:"term"`
	// Expires is counted from the reading, on the agent's own clock.
	Expires time.Time `json:"expires"`

	Plan     Plan     `json:"plan"`
	Progress Progress `json:"progress"`
}

// Conclusion is the result of the eviction workflow.
type Conclusion struct {
	Stages []Stage `json:"stages"` // those that were carried out
	Reason string  `json:"reason"` // why it ended
	// Events are those that no agent has journalled: refusals, silences and a worker's restore.
	Events []Event `json:"events,omitempty"`
}

// Casualty is an eviction, or a kill by the kernel, as its application sees it.
type Casualty struct {
	Host string `json:"host"`
	Event
}

// Requisition asks for leave to evict: of an application's workflow to signal its
// containers, or of the fleet's to kill the application. Asking twice costs once.
// With victims that went ByScheduler, it asks for their places among the application's preemptions.
type Requisition struct {
	Cluster string `json:"cluster"`
	App     string `json:"app"`
	// Limit is the signal budget, the kills per hour, or YARN's count of the application's preemptions.
	Limit      int        `json:"limit"`
	Casualties []Casualty `json:"casualties"`
}

// Filing hands evictions to the workflows of their applications.
type Filing struct {
	Node   Node    `json:"node"`
	Events []Event `json:"events"`
}

// AppState is the input of an application's workflow, and all that it carries into its next run.
type AppState struct {
	Version    int        `json:"version,omitempty"`
	Cluster    string     `json:"cluster"`
	App        string     `json:"app"`
	Casualties []Casualty `json:"casualties,omitempty"`
	// Omitted counts the oldest, for which there was no room, and OmittedSignals the signalled among them.
	Omitted        int       `json:"omitted,omitempty"`
	OmittedSignals int       `json:"omitted_signals,omitempty"`
	UpdatedAt      time.Time `json:"updated_at,omitzero"`
	// OOMKills are the last containers in which the kernel killed for their own limit. They are not evictions.
	OOMKills []Casualty `json:"oom_kills,omitempty"`
	// Spark is there if the application's tasks climbed, or it failed for memory.
	Spark *JobOutcome `json:"spark,omitempty"`
}
