package agent

import (
	"reflect"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

// due says why the workflow should be sent a report, or "" if it need not be.
// The word goes on the decision's trace.
func (a *Agent) due(now assessment) string {
	last, standing := a.pace.reported, now.state.Workflow
	switch {
	case !now.complete() && now.identified() && standing.Epoch != "" && len(now.state.Kills) > 0:
		return "journal"
	case !now.complete() || standing.Epoch == "":
		return ""
	case now.Mode == policywire.Active && now.wantsChange():
		return "policy"
	case last == nil || last.state.Workflow.Epoch != standing.Epoch || standing.Silent:
		return "start"
	case len(now.state.Journal)+len(now.state.Kills) > 0:
		return "journal"
	case now.retainted || !slices.Equal(now.Inputs.Taints, last.Inputs.Taints):
		return "taint"
	case slices.Contains(now.Inputs.Taints, capacitywire.NeedToStopTaint) && now.Inputs.Empty() != last.Inputs.Empty():
		return "drain"
	case now.hold != nil && (last.hold == nil || !last.hold.Since.Equal(now.hold.Since)):
		return "hold"
	case a.floorNews(now):
		return "floor"
	case now.Inputs.KeepsSize() && now.Inputs.Capacity != standing.Intended,
		now.Inputs.State != last.Inputs.State,
		!now.YARN.SameNodeManager(last.YARN),
		!now.YARN.ResourceManagerStarted.Equal(last.YARN.ResourceManagerStarted):
		return "drift"
	case now.Mode != last.Mode || now.Inputs.Baseline != last.Inputs.Baseline || !reflect.DeepEqual(now.Rules, last.Rules):
		return "settings"
	case now.Mode == policywire.Shadow && now.changedItsMind(*last):
		return "policy"
	case !now.Time.Before(a.pace.resync):
		return "resync"
	}
	return ""
}

// changedItsMind paces shadow mode, where a change stays due for ever because it is never made.
func (now assessment) changedItsMind(last assessment) bool {
	if now.urgent() && !last.urgent() {
		return true
	}
	same := now.Decision.Memory == last.Decision.Memory && now.Decision.CPU == last.Decision.CPU && now.wantsChange() == last.wantsChange()
	return !same && now.Time.Sub(last.Time) >= now.Rules.MinInterval.Std()
}
