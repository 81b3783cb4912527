package activities

import (
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"

	"github.com/headroom-scheduler/headroom/activities/internal/plane"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// ControlPlane is what the activities of the control queue need.
type ControlPlane = plane.Plane

// RegisterControlPlane registers the activities of the control queue.
func RegisterControlPlane(r worker.ActivityRegistry, p *ControlPlane) {
	r.RegisterActivityWithOptions(p.Decide, activity.RegisterOptions{Name: wire.ActivityDecide})
	r.RegisterActivityWithOptions(p.Record, activity.RegisterOptions{Name: wire.ActivityRecord})
	r.RegisterActivityWithOptions(p.Restore, activity.RegisterOptions{Name: wire.ActivityRestore})
	r.RegisterActivityWithOptions(p.Bequeath, activity.RegisterOptions{Name: wire.ActivityBequeath})
	r.RegisterActivityWithOptions(p.FleetPolicy, activity.RegisterOptions{Name: wire.ActivityFleetPolicy})
	r.RegisterActivityWithOptions(p.Sweep, activity.RegisterOptions{Name: wire.ActivitySweep})
	r.RegisterActivityWithOptions(p.Requisition, activity.RegisterOptions{Name: wire.ActivityRequisition})
	r.RegisterActivityWithOptions(p.File, activity.RegisterOptions{Name: wire.ActivityFile})
	r.RegisterActivityWithOptions(p.Treat, activity.RegisterOptions{Name: wire.ActivityTreat})
	r.RegisterActivityWithOptions(p.Judge, activity.RegisterOptions{Name: wire.ActivityJudge})
	r.RegisterActivityWithOptions(p.Settle, activity.RegisterOptions{Name: wire.ActivitySettle})
	r.RegisterActivityWithOptions(p.Carry, activity.RegisterOptions{Name: wire.ActivityCarry})
	r.RegisterActivityWithOptions(p.Gate, activity.RegisterOptions{Name: wire.ActivityGate})
	r.RegisterActivityWithOptions(p.Enact, activity.RegisterOptions{Name: wire.ActivityEnact})
}
