package capacitywire

import (
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// FloorHolders are the few nodes that stay large enough for any request, so that the others need not.
// YARN refuses a request that is larger than its largest node.
type FloorHolders struct {
	Nodes []FloorHolder `json:"nodes,omitempty"`
	// Memory is the size that a confirmed holder was last seen to keep, or zero.
	Memory wire.MiB `json:"memory_mb,omitempty"`
}

// FloorHolder is one of them.
type FloorHolder struct {
	Host  string    `json:"host"`
	Since time.Time `json:"since"`
	// Confirmed is true once its agent has said that it knows. Until then it may still shrink.
	Confirmed bool `json:"confirmed,omitempty"`
}

// Find returns a node's entry, if it is a holder.
func (h FloorHolders) Find(host string) (FloorHolder, bool) {
	if i := slices.IndexFunc(h.Nodes, func(n FloorHolder) bool { return n.Host == host }); i >= 0 {
		return h.Nodes[i], true
	}
	return FloorHolder{}, false
}

// Equal reports whether both say the same.
func (h FloorHolders) Equal(o FloorHolders) bool {
	return h.Memory == o.Memory && slices.EqualFunc(h.Nodes, o.Nodes, func(a, b FloorHolder) bool {
		return a.Host == b.Host && a.Since.Equal(b.Since) && a.Confirmed == b.Confirmed
	})
}

// Floors are the two floors that a node's memory can have.
type Floors struct {
	// Full is its floor as a holder, or while no other node is known to keep that much. Low is its floor otherwise.
	Full wire.MiB `json:"full_mb"`
	Low  wire.MiB `json:"low_mb"`
	// HolderSince is the Since of the node's entry among the holders, as its agent has heard of it.
	HolderSince time.Time `json:"holder_since,omitzero"`
}

// Bounds are a node's own limits, which clamp any policy. A zero in Cap is no limit.
type Bounds struct {
	Floor wire.Size `json:"floor,omitzero"`
	Cap   wire.Size `json:"cap,omitzero"`
}
