package wire

import "time"

// FleetState is the input of the fleet workflow, and all that it carries into its next run.
type FleetState struct {
	Version int          `json:"version,omitempty"`
	Cluster string       `json:"cluster"`
	Policy  *FleetPolicy `json:"policy,omitempty"`
	// Trial is the last rollout of a policy, unless one has been applied since.
	Trial *Trial `json:"trial,omitempty"`
	// Cursor is the last host that was probed or halted, so that every suspect gets its turn.
	Cursor string `json:"cursor,omitempty"`
	// Kills are the applications that nodes were allowed to kill in the last hour.
	Kills []Kill `json:"kills,omitempty"`

	Restraint Restraint `json:"restraint,omitzero"`
	// Closed are the nodes that automatic taints may keep closed, and Vitals, those of the last sweep, say how many there may be.
	Closed []Closure `json:"closed,omitempty"`
	Vitals Vitals    `json:"vitals,omitzero"`
	// PostedAt is when a sweep last brought the ledger up to date.
	PostedAt time.Time `json:"posted_at,omitzero"`
}

// Kill is leave to kill an application.
type Kill struct {
	App  string    `json:"app"`
	Time time.Time `json:"time"`
}

// Application asks the fleet to take a policy.
type Application struct {
	Request
	Policy Policy `json:"policy"`
}

// FleetPolicy is a policy that replaces every node's local one.
type FleetPolicy struct {
	Revision int `json:"revision"`
	// AppliedAt orders policies. Revisions cannot: a recreated fleet counts from one.
	AppliedAt time.Time `json:"applied_at"`
	Policy    Policy    `json:"policy"`
	// Local is true if nodes are to run on their own policies, as around the canaries of a fleet's first.
	Local bool `json:"local,omitempty"`
	// Canary is true of the copy that a rollout's canaries get.
	Canary bool `json:"canary,omitempty"`
}

// Or returns the policy, or a node's own where there is none.
func (p *FleetPolicy) Or(local Policy) Policy {
	if !p.Binds() {
		return local
	}
	return p.Policy
}

// Binds reports whether there is a policy that replaces the nodes' own.
func (p *FleetPolicy) Binds() bool { return p != nil && !p.Local }

// At is AppliedAt, or the zero time if there is no policy.
func (p *FleetPolicy) At() time.Time {
	if p == nil {
		return time.Time{}
	}
	return p.AppliedAt
}

// Swept is the result of one pass over a fleet.
type Swept struct {
	Nodes    int    `json:"nodes"`
	Leased   int    `json:"leased"`
	Suspects int    `json:"suspects"`
	Probed   int    `json:"probed"`
	Informed int    `json:"informed"` // nodes that were sent the policy
	Cursor   string `json:"cursor,omitempty"`
	// Halted counts the nodes that were restored for the emergency stop, without their agents.
	Halted int `json:"halted,omitempty"`

	Vitals Vitals `json:"vitals,omitzero"`
	// Freeze says why growth must be frozen, if it must.
	Freeze string `json:"freeze,omitempty"`
	// Reopened are the closures that no node uses any more, and Unlisted the closed nodes that have none.
	Reopened []Closure `json:"reopened,omitempty"`
	Unlisted []Closure `json:"unlisted,omitempty"`
	PostedAt time.Time `json:"posted_at,omitzero"`
	// Holders and LoweredAt go into the restraint.
	Holders   FloorHolders `json:"floor_holders,omitzero"`
	LoweredAt time.Time    `json:"lowered_at,omitzero"`
	// Next is the time until the next pass.
	Next Duration `json:"next"`
}
