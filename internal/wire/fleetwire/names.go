package fleetwire

import (
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
)

// Workflow is the type of the fleet workflow.
const Workflow = "HeadroomFleet"

// WorkflowID is the id of a cluster's fleet workflow.
func WorkflowID(cluster string) string { return "fleet:" + cluster }

// Messages of the fleet workflow. It also takes evictionwire.UpdateEvictionRequest.
const (
	QueryPolicy wire.Query[wire.None, *policywire.FleetPolicy] = "policy"
	QueryHealth wire.Query[wire.None, Health]                  = "vitals"
	QueryTrial  wire.Query[wire.None, *rolloutwire.Trial]      = "trial"

	UpdateApply       wire.Update[ApplyRequest, policywire.FleetPolicy] = "apply"
	UpdateTrial       wire.Update[rolloutwire.Trial, wire.None]         = "try"
	UpdateClosePermit wire.Update[ClosePermit, wire.None]               = "close"
	UpdateStop        wire.Update[wire.Note, Limits]                    = "stop"
	UpdateResume      wire.Update[wire.Note, Limits]                    = "resume"

	// SignalStop takes a wire.Note. Unlike the update, it is stored while no worker runs.
	SignalStop = "stop"
)

// Sweep is the activity that makes one pass over the fleet's nodes.
const Sweep wire.Activity[FleetState, SweepResult] = "Sweep"
