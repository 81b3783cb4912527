// Package evictionwire holds the payloads of the eviction workflow, and of the workflow that records an application's evictions.
package evictionwire

import (
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
)

// Shortage is what a node has run out of.
type Shortage string

// The shortages that evict. CPU is not among them: a slow container still finishes.
const (
	ShortOfMemory Shortage = "memory"
	ShortOfDisk   Shortage = "disk"
)

// Spared is a container or an application that a plan leaves alone.
type Spared struct {
	ID  string `json:"id"`
	Why string `json:"why"`
}

// MaxVictims is how many one order may name.
const MaxVictims = 32

// Plan is the next stage of an eviction.
type Plan struct {
	Stage   eventwire.Stage    `json:"stage,omitempty"`
	Method  eventwire.Method   `json:"method,omitempty"`
	Victims []eventwire.Victim `json:"victims,omitempty"`
	// Size is the one that closes the node, or that makes YARN preempt the victims.
	Size   wire.Size `json:"size,omitzero"`
	Reason string    `json:"reason"`
	// Spared grows with the node, so it is kept out of workflow histories.
	Spared []Spared `json:"spared,omitempty"`
}

// Progress is what an eviction has found out so far, beyond what a reading shows.
type Progress struct {
	Shortage Shortage `json:"shortage"`
	// CloseTried is true once closing was tried, even if that failed.
	CloseTried bool `json:"closed,omitempty"`
	// NoPreemption is true once a preemption has failed. None is tried twice.
	NoPreemption bool `json:"no_preemption,omitempty"`
	// BudgetUsedUp lists the applications whose signal budget is used up.
	BudgetUsedUp []string `json:"spent,omitempty"`
	// BudgetUnknown lists those whose budget could not be read. The next eviction asks again.
	BudgetUnknown []string `json:"unchecked,omitempty"`
}

// EvictionState is the input of the eviction workflow.
type EvictionState struct {
	Version int           `json:"version,omitempty"`
	Node    wire.Node     `json:"node"`
	Epoch   string        `json:"epoch"` // of the node's workflow
	YARN    wire.YARNNode `json:"yarn"`
	Progress
}

// SurveyResult is a fresh reading, and the plan that follows from it.
type SurveyResult struct {
	// Term and Seq name the survey. Only the latest can be ordered, and only once.
	Term    string    `json:"term"`
	Seq     int64     `json:"seq"`
	TakenAt time.Time `json:"taken_at"`
	Plan    Plan      `json:"plan"`
	// ClosedSize is the node's size while it is closed.
	ClosedSize wire.Size `json:"closed"`

	// The limits that the workflow must clear the plan with.
	SignalBudget int `json:"signal_budget"`
	KillsPerHour int `json:"kills_per_hour"`
}

// EvictInput tells an agent to carry out a plan. The agent trusts none of it.
type EvictInput struct {
	Node  wire.Node `json:"node"`
	Epoch string    `json:"epoch"`
	Seq   int64     `json:"seq"`
	Term  string    `json:"term"`
	// Expires is counted from the reading, on the agent's own clock.
	Expires time.Time `json:"expires"`

	Plan     Plan     `json:"plan"`
	Progress Progress `json:"progress"`
}

// EvictionResult is the result of the eviction workflow.
type EvictionResult struct {
	Stages []eventwire.Stage `json:"stages"` // those that were carried out
	Reason string            `json:"reason"` // why it ended
	// Events are those that no agent has journalled: refusals, silences and a worker's restore.
	Events []eventwire.Event `json:"events,omitempty"`
}
