package nodewire

import (
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
)

// DecideInput is a report together with what the workflow knew before it.
type DecideInput struct {
	Report Report    `json:"report"`
	State  NodeState `json:"state"`
	// FleetLimits and Unanswered are filled in by the activity.
	FleetLimits fleetwire.Limits        `json:"restraint,omitzero"`
	Unanswered  capacitywire.Unanswered `json:"unanswered,omitzero"`
}

// DecideResult is the decision on a report. It is recorded, and is all on which the node workflow branches.
type DecideResult struct {
	Explanation capacitywire.Explanation `json:"rationale"`
	// Event is the outcome, unless an order's takes its place.
	Event eventwire.Event `json:"event"`
	// Adopt makes YARN's present size the intended one.
	Adopt  bool        `json:"adopt,omitempty"`
	Leased bool        `json:"leased,omitempty"`
	Pause  *wire.Pause `json:"pause,omitempty"` // a new pause
	Resize bool        `json:"order,omitempty"` // carry out the decision
	// Shrinks is true if the order leaves the node under its baseline, on a lease.
	Shrinks bool `json:"shrinks,omitempty"`
	// Following is true if workers must go on lowering a restored node, since its agent does not.
	Following bool `json:"following,omitempty"`
	// Resume lifts the pause that the decision was made under.
	Resume bool `json:"resume,omitempty"`
	// Evict starts an eviction for a shortage.
	Evict evictionwire.Shortage `json:"evict,omitempty"`
	// Taints are added, and Untaint names those to remove.
	Taints  []capacitywire.Taint        `json:"taints,omitempty"`
	Untaint []capacitywire.TaintRequest `json:"untaint,omitempty"`
	// ClosedByTaint is true if automatic taints close the node, which takes a permit from the fleet.
	ClosedByTaint bool `json:"closed,omitempty"`

	FleetLimits *fleetwire.Limits      `json:"restraint,omitempty"` // for the report's result
	Totals      *totalswire.NodeTotals `json:"account,omitempty"`   // replaces the workflow's
}

// ResizeInput tells an agent to resize its node. The agent trusts none of it.
type ResizeInput struct {
	Node  wire.Node `json:"node"`
	Epoch string    `json:"epoch"`
	Seq   int64     `json:"seq"`
	Term  string    `json:"term"`
	// Expires is counted from the reading, on the agent's own clock.
	Expires time.Time `json:"expires"`

	NodeID string    `json:"node_id"`
	From   wire.Size `json:"from"` // void if YARN has another size by now
	To     wire.Size `json:"to"`

	// For the audit record.
	Reason      string                   `json:"reason"`
	Drift       capacitywire.Drift       `json:"drift,omitempty"`
	Explanation capacitywire.Explanation `json:"rationale"`
}
