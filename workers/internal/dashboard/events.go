package dashboard

import (
	"fmt"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
)

// event is a line of a node's history, or of an application's.
type event struct {
	evictionwire.VictimEvent
	// Kind chooses its mark: kill, taint, keep or decision.
	Kind     string
	Anchor   string
	Workflow string
}

// eventsOf puts the newest first. An agent's journal can arrive late.
func eventsOf(cluster string, happened []evictionwire.VictimEvent) []event {
	events := make([]event, len(happened))
	for i, c := range happened {
		n := wire.Node{Cluster: cluster, Host: c.Host}
		// An anchor has to name the same event after a reload, when newer ones have pushed it down.
		e := event{VictimEvent: c, Kind: kindOf(c.Event), Anchor: fmt.Sprintf("%s-%d%s", c.Action, c.Time.UnixMilli(), c.Victim.ID()), Workflow: n.WorkflowID()}
		if c.Stage != "" && c.Method != eventwire.ByGuard {
			e.Workflow = n.EvictionID()
		}
		events[len(happened)-1-i] = e
	}
	slices.SortStableFunc(events, func(a, b event) int { return b.Time.Compare(a.Time) })
	return events
}

func kindOf(e eventwire.Event) string {
	switch e.Action {
	case eventwire.ActionEvict, eventwire.ActionHasten, eventwire.ActionKernelKill:
		if e.Result != eventwire.Shadowed && e.Result != eventwire.Refused {
			return "kill"
		}
	case eventwire.ActionTaint, eventwire.ActionClose:
		return "taint"
	case eventwire.ActionKeep:
		return "keep"
	}
	return "decision"
}
