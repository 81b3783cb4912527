package wire

import "time"

// Restraint is what holds a whole fleet back. The fleet workflow keeps it in its memo,
// which can be read without a worker.
type Restraint struct {
	// Stop is the emergency stop: every node at its baseline, until an operator lifts it.
	Stop *Pause `json:"stop,omitempty"`
	// Freeze keeps nodes from growing past their baselines while too much work is being killed.
	Freeze *Pause `json:"freeze,omitempty"`
	// Full is true while automatic taints have closed as many nodes as they may.
	Full bool `json:"full,omitempty"`

	// Holders keep requests valid, so that other nodes may shrink further.
	Holders FloorHolders `json:"floor_holders,omitzero"`
	// LoweredAt is the last minute in which Headroom lowered a node.
	LoweredAt time.Time `json:"lowered_at,omitzero"`

	// ResumedAt is when an operator last lifted the stop, whether or not it had been stored.
	ResumedAt time.Time `json:"resumed_at,omitzero"`

	// Nodes is the fleet's size at the last change, by which agents spread out their answers to it.
	Nodes     int       `json:"nodes,omitempty"`
	ChangedAt time.Time `json:"changed_at,omitzero"`
}

// FleetLimits keep a bad night from spreading. All are shares, and a rate of zero is no limit.
type FleetLimits struct {
	// MaxClosed is of the nodes, which automatic taints may close.
	MaxClosed float64 `json:"max_closed"`
	// The rates are of the running containers, in about the last ten minutes.
	MaxEvictionRate float64 `json:"max_eviction_rate"`
	MaxOOMRate      float64 `json:"max_oom_rate"`
}

// Closure is leave for automatic taints to close a node.
type Closure struct {
	Host string    `json:"host"`
	Time time.Time `json:"time,omitzero"`
}

// Vitals are the state of a fleet, by its nodes' last accounts.
type Vitals struct {
	// Present counts the nodes that have reported lately, and Closed those that automatic taints have closed.
	Present   int `json:"present"`
	Closed    int `json:"closed"`
	MaxClosed int `json:"max_closed"`

	// The rest is of active nodes.
	Containers int  `json:"containers"`
	Evictions  Toll `json:"evictions"`
	OOMs       Toll `json:"kernel_oom_kills"`
}

// Toll is the recent kills of one kind.
type Toll struct {
	Rate  float64 `json:"rate"`
	Limit float64 `json:"limit"`
	Nodes int     `json:"nodes"`
}

// Unanswered is what a worker asked the fleet in vain. It holds a node back as a "no" would, but is not passed on as one.
type Unanswered struct {
	// Restraint is true if it is not known whether a stop or a freeze is on.
	Restraint bool `json:"restraint,omitempty"`
	// Closure is true if it is not known whether one more node may be closed.
	Closure bool `json:"closure,omitempty"`
}
