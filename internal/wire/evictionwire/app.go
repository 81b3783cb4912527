package evictionwire

import (
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
)

// VictimEvent is an eviction, or a kill by the kernel, as its application sees it.
type VictimEvent struct {
	Host string `json:"host"`
	eventwire.Event
}

// EvictionRequest asks for permission to evict: of an application's workflow to signal its
// containers, or of the fleet's to kill the application. Asking twice costs once.
// With victims that went ByScheduler, it asks for their places among the application's preemptions.
type EvictionRequest struct {
	Cluster string `json:"cluster"`
	App     string `json:"app"`
	// Limit is the signal budget, the kills per hour, or YARN's count of the application's preemptions.
	Limit   int           `json:"limit"`
	Victims []VictimEvent `json:"casualties"`
}

// RecordVictimsInput hands evictions to the workflows of their applications.
type RecordVictimsInput struct {
	Node   wire.Node         `json:"node"`
	Events []eventwire.Event `json:"events"`
}

// AppState is the input of an application's workflow, and all that it carries into its next run.
type AppState struct {
	Version   int           `json:"version,omitempty"`
	Cluster   string        `json:"cluster"`
	App       string        `json:"app"`
	Evictions []VictimEvent `json:"casualties,omitempty"`
	// Omitted counts the oldest, for which there was no room, and OmittedSignals the signalled among them.
	Omitted        int       `json:"omitted,omitempty"`
	OmittedSignals int       `json:"omitted_signals,omitempty"`
	UpdatedAt      time.Time `json:"updated_at,omitzero"`
	// OOMKills are the last containers in which the kernel killed for their own limit. They are not evictions.
	OOMKills []VictimEvent `json:"oom_kills,omitempty"`
	// Spark is there if the application's tasks climbed, or it failed for memory.
	Spark *sparkwire.JobOutcome `json:"spark,omitempty"`
}
