package dashboard

import (
	"fmt"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// event is a line of a node's history, or of an application's.
type event struct {
	wire.VictimEvent
	// Kind chooses its mark: kill, taint, keep or decision.
	Kind     string
	Anchor   string
	Workflow string
}

// eventsOf puts the newest first. An agent's journal can arrive late.
func eventsOf(cluster string, happened []wire.VictimEvent) []event {
	events := make([]event, len(happened))
	for i, c := range happened {
		n := wire.Node{Cluster: cluster, Host: c.Host}
		// An anchor has to name the same event after a reload, when newer ones have pushed it down.
		e := event{VictimEvent: c, Kind: kindOf(c.Event), Anchor: fmt.Sprintf("%s-%d%s", c.Action, c.Time.UnixMilli(), c.Victim.ID()), Workflow: n.WorkflowID()}
		if c.Stage != "" && c.Method != wire.ByGuard {
			e.Workflow = n.EvictionID()
		}
		events[len(happened)-1-i] = e
	}
	slices.SortStableFunc(events, func(a, b event) int { return b.Time.Compare(a.Time) })
	return events
}

func kindOf(e wire.Event) string {
	switch e.Action {
	case wire.ActionEvict, wire.ActionHasten, wire.ActionKernelKill:
		if e.Result != wire.Shadowed && e.Result != wire.Refused {
			return "kill"
		}
	case wire.ActionTaint, wire.ActionClose:
		return "taint"
	case wire.ActionKeep:
		return "keep"
	}
	return "decision"
}
