package wire

import "time"

// Note says who made a change, and why. Both are optional.
type Note struct {
	Reason string `json:"reason,omitempty"`
	By     string `json:"by,omitempty"`
}

// MaxNoteBytes bounds a note's text, which is kept in the workflow's state.
const MaxNoteBytes = 1024

// Pause stops a node from growing until an operator resumes it.
type Pause struct {
	Note
	Since time.Time `json:"since"`
	// Lowered is true if someone took the node to its baseline behind Headroom's back. That is
	// what an emergency stop does without Temporal, so lifting the stop lifts this pause too.
	Lowered bool `json:"lowered,omitempty"`
	// Restored is true of the pause that a restore leaves. It also ends the node's lease.
	Restored bool `json:"restored,omitempty"`
}
