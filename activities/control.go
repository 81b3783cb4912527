package activities

import (
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"

	"github.com/headroom-scheduler/headroom/activities/internal/plane"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
)

// ControlPlane is what the activities of the control queue need.
type ControlPlane = plane.Plane

// RegisterControlPlane registers the activities of the control queue.
func RegisterControlPlane(r worker.ActivityRegistry, p *ControlPlane) {
	r.RegisterActivityWithOptions(p.Decide, activity.RegisterOptions{Name: string(nodewire.Decide)})
	r.RegisterActivityWithOptions(p.Record, activity.RegisterOptions{Name: string(eventwire.Record)})
	r.RegisterActivityWithOptions(p.Restore, activity.RegisterOptions{Name: string(nodewire.Restore)})
	r.RegisterActivityWithOptions(p.Bequeath, activity.RegisterOptions{Name: string(nodewire.HandOverTotals)})
	r.RegisterActivityWithOptions(p.FleetPolicy, activity.RegisterOptions{Name: string(nodewire.ReadFleetPolicy)})
	r.RegisterActivityWithOptions(p.Sweep, activity.RegisterOptions{Name: string(fleetwire.Sweep)})
	r.RegisterActivityWithOptions(p.RequestEviction, activity.RegisterOptions{Name: string(evictionwire.RequestEviction)})
	r.RegisterActivityWithOptions(p.File, activity.RegisterOptions{Name: string(evictionwire.RecordVictims)})
	r.RegisterActivityWithOptions(p.Treat, activity.RegisterOptions{Name: string(sparkwire.Treat)})
	r.RegisterActivityWithOptions(p.Judge, activity.RegisterOptions{Name: string(sparkwire.DecideRerun)})
	r.RegisterActivityWithOptions(p.Settle, activity.RegisterOptions{Name: string(sparkwire.CountRun)})
	r.RegisterActivityWithOptions(p.Carry, activity.RegisterOptions{Name: string(totalswire.AddToMonth)})
	r.RegisterActivityWithOptions(p.Gate, activity.RegisterOptions{Name: string(rolloutwire.JudgeGate)})
	r.RegisterActivityWithOptions(p.Enact, activity.RegisterOptions{Name: string(rolloutwire.ApplyRollout)})
}
