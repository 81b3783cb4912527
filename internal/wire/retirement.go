package wire

// Retirement ends a node's workflow.
type Retirement struct {
	Request
	// Farewell is the node's own word that its agent has ended, and has left no extra capacity.
	// Without it, the workflow makes sure of both.
	Farewell bool `json:"farewell,omitempty"`
	// Gone is an operator's word that a node which YARN does not list will not return.
	Gone bool `json:"gone,omitempty"`
	// Account is the agent's last.
	Account *Account `json:"account,omitempty"`
}

// Estate is what a retiring node leaves: its keys in Redis, and its workflow's account and its agent's.
type Estate struct {
	Node Node     `json:"node"`
	Kept *Account `json:"kept,omitempty"`
	Sent *Account `json:"sent,omitempty"`
}
