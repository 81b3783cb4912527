package wire

import "time"

// StateVersion is the format of every workflow's input.
const StateVersion = 1

// NodeState is the input of the node workflow, and all that it carries into its
// next run. To start one, only the node's names are needed.
type NodeState struct {
	NodeStatus
	Version int `json:"version,omitempty"`

	// Previous is the size before the last change, to which a restarted
	// ResourceManager can fall back.
	Previous Size `json:"previous,omitzero"`
	// Unconfirmed is a size that was sent to YARN with an unknown result.
	Unconfirmed Size `json:"unconfirmed,omitzero"`

	Policy      *FleetPolicy `json:"policy,omitempty"`
	ResumedAt   time.Time    `json:"resumed_at,omitzero"`
	UntaintedAt time.Time    `json:"untainted_at,omitzero"`
	ProbedAt    time.Time    `json:"probed_at,omitzero"`
	History     []Event      `json:"history,omitempty"`
	Account     *Account     `json:"account,omitempty"`
}

// NodeStatus is what operators see of a node.
type NodeStatus struct {
	Node
	// Epoch tells this workflow from an earlier one of the same node.
	Epoch string `json:"epoch,omitempty"`
	// Seq counts everything that the workflow has done in this epoch.
	Seq int64 `json:"seq,omitempty"`

	// Ephemeral is true of a pod, which is retired once its agent has been silent for a while.
	Ephemeral bool `json:"ephemeral,omitempty"`

	Intended Size `json:"intended,omitzero"`
	// Leased is true while YARN may have another size than the baseline on Headroom's account.
	Leased bool `json:"leased"`
	// Following is true while workers lower the node towards its baseline as its containers end.
	Following bool    `json:"following,omitempty"`
	Pause     *Pause  `json:"pause,omitempty"`
	Taints    []Taint `json:"taints,omitempty"`
	// Closed is true while the fleet lets automatic taints close the node.
	Closed bool `json:"closed,omitempty"`
	// Evicting is the shortage that a running eviction is for.
	Evicting Shortage `json:"evicting,omitempty"`
	// AbsentSince is when a restore first found that YARN no longer has the node.
	AbsentSince time.Time `json:"absent_since,omitzero"`
	// SilentSince is when the agent first failed to answer a probe.
	SilentSince    time.Time `json:"silent_since,omitzero"`
	PolicyRevision int       `json:"policy_revision,omitempty"`

	// The last report, and what was made of it.
	ReportedAt time.Time  `json:"reported_at,omitzero"`
	YARN       YARN       `json:"yarn,omitzero"`
	Last       *Rationale `json:"last,omitempty"`

	Totals Totals `json:"totals"`
}

// Totals count what happened to a node since its workflow began.
type Totals struct {
	Reports   int64 `json:"reports"`
	Resizes   int64 `json:"resizes"`
	Restores  int64 `json:"restores"`
	Failures  int64 `json:"failures"` // actions that were refused or failed
	Evictions int64 `json:"evictions"`
	// KernelKills counts the times that the kernel's OOM killer was found to have acted.
	KernelKills int64 `json:"kernel_oom_kills"`
}

// NodeMemo is what the sweep reads of each node, from visibility, without waking its workflow.
type NodeMemo struct {
	Leased    bool      `json:"leased"`
	Following bool      `json:"following,omitempty"`
	PolicyAt  time.Time `json:"policy_at,omitzero"`
	Closed    bool      `json:"closed,omitempty"`
	Canary    bool      `json:"canary,omitempty"`
	Ephemeral bool      `json:"ephemeral,omitempty"`
	Account   *Account  `json:"account,omitempty"`
	LoweredAt time.Time `json:"lowered_at,omitzero"`
}

// YARN says where a node stands in YARN, and which runs of the daemons were seen.
type YARN struct {
	NodeID                 string    `json:"node_id"`
	NodeManagerStarted     time.Time `json:"nodemanager_started"`
	ResourceManagerStarted time.Time `json:"resourcemanager_started,omitzero"`
	ResourceManagers       []string  `json:"resourcemanagers,omitempty"`
	// NoDeadline is true if the agent takes it that nobody has given the node an overcommit deadline.
	NoDeadline bool `json:"no_deadline,omitempty"`
}

// SameNodeManager reports whether both describe one run of the NodeManager. With
// a fixed port the id outlives a restart, so the id alone cannot tell.
func (y YARN) SameNodeManager(o YARN) bool {
	return y.NodeID == o.NodeID && y.NodeManagerStarted.Equal(o.NodeManagerStarted)
}

// Suspicion asks a node workflow to find out whether its agent is alive.
type Suspicion struct {
	// Timeout is how long the agent has to answer.
	Timeout Duration `json:"timeout"`
	// Spacing is the least time since the node's last probe.
	Spacing Duration `json:"spacing"`
	// RetireAfter is how long a pod's agent may be silent. Zero is for ever.
	RetireAfter Duration `json:"retire_after,omitempty"`
}

// Restoration asks for a node's baseline to be written without its agent.
type Restoration struct {
	Request
	Node     Node `json:"node"`
	YARN     YARN `json:"yarn"`
	Baseline Size `json:"baseline"`
	// Reopen marks an operator's restore of one node, which raises it whatever keeps it small.
	Reopen bool `json:"reopen,omitempty"`
	// KeptSmall is true of a node that is drained or paused. Without Reopen it is only lowered.
	KeptSmall bool `json:"kept_small,omitempty"`
	// Only, if set, is the size of a preemption to disarm. A node of any other size is left as it is.
	Only Size `json:"only,omitzero"`
}

// Restored is the result of a restoration.
type Restored struct {
	Event Event `json:"event"`
	// Absent is true if the ResourceManager has no such live node.
	Absent bool `json:"absent,omitempty"`
	// Following is true if the node still runs more than its baseline, and must be lowered again as containers end.
	Following bool `json:"following,omitempty"`
	// Shrunk is true if the node was left under its baseline.
	Shrunk bool `json:"shrunk,omitempty"`
}
