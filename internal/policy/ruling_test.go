package policy_test

import (
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

func TestRule(t *testing.T) {
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	baseline, grown, other := size(80_000, 100), size(85_000, 100), size(82_000, 100)
	hold := &wire.Pause{Since: noon}
	type outcome struct {
		action                       wire.Action
		drift                        wire.Drift
		order, pause, leased, ignore bool
	}
	for _, c := range []struct {
		name   string
		change func(*wire.Report, *wire.NodeState)
		want   outcome
	}{
		{"an active node gets an order", func(*wire.Report, *wire.NodeState) {},
			outcome{action: wire.ActionResize, order: true, leased: true}},
		{"a shadow node gets the decision and no order", func(r *wire.Report, _ *wire.NodeState) { r.Mode = wire.Shadow },
			outcome{action: wire.ActionResize}},
		{"the fleet's mode overrides the agent's", func(_ *wire.Report, s *wire.NodeState) {
			s.Policy = &wire.FleetPolicy{Policy: wire.Policy{Mode: wire.Shadow, Rules: rules()}}
		}, outcome{action: wire.ActionResize}},
		{"a stopping agent gets no order", func(r *wire.Report, _ *wire.NodeState) { r.Stopping = true },
			outcome{action: wire.ActionKeep, leased: true}},
		{"someone else's size pauses the node", func(r *wire.Report, _ *wire.NodeState) { r.Reading.Capacity = other },
			outcome{action: wire.ActionPause, drift: wire.ForeignResize, pause: true, leased: true}},
		{"in shadow mode it is only noted", func(r *wire.Report, _ *wire.NodeState) { r.Reading.Capacity, r.Mode = other, wire.Shadow },
			outcome{action: wire.ActionResize, drift: wire.ForeignResize}},
		{"a size in the journal is the agent's own", func(r *wire.Report, _ *wire.NodeState) {
			r.Reading.Capacity, r.Journal = baseline, []wire.Event{{To: baseline}}
		}, outcome{action: wire.ActionResize, order: true}},
		{"a write that landed late is ours", func(r *wire.Report, _ *wire.NodeState) {
			r.Reading.Capacity, r.Unconfirmed = other, []wire.Size{other, baseline}
		},
			outcome{action: wire.ActionResize, order: true, leased: true}},
		{"so is an order that went unanswered", func(r *wire.Report, s *wire.NodeState) { r.Reading.Capacity, s.Unconfirmed = other, other },
			outcome{action: wire.ActionResize, order: true, leased: true}},
		{"a NodeManager restart is noticed, on the same port too", func(r *wire.Report, _ *wire.NodeState) {
			r.Reading.Capacity, r.YARN.NodeManagerStarted = baseline, noon
		}, outcome{action: wire.ActionResize, drift: wire.NodeManagerRestart, order: true}},
		{"a ResourceManager restart may lose the last change", func(r *wire.Report, _ *wire.NodeState) {
			r.Reading.Capacity, r.YARN.ResourceManagerStarted = baseline, noon
		}, outcome{action: wire.ActionResize, drift: wire.ResourceManagerRestart, order: true}},
		{"but it explains no other size", func(r *wire.Report, _ *wire.NodeState) {
			r.Reading.Capacity, r.YARN.ResourceManagerStarted = other, noon
		}, outcome{action: wire.ActionPause, drift: wire.ForeignResize, pause: true, leased: true}},
		{"a decommissioning node keeps its intended size and its lease", func(r *wire.Report, s *wire.NodeState) {
			r.Reading.Capacity, r.Reading.State, s.Leased = size(1024, 1), "DECOMMISSIONING", true
		}, outcome{action: wire.ActionKeep, leased: true, ignore: true}},
		{"an unhealthy node's size stands", func(r *wire.Report, _ *wire.NodeState) { r.Reading.State = wire.YARNUnhealthy },
			outcome{action: wire.ActionKeep, leased: true}},
		{"a workflow that was reset blames nobody", func(r *wire.Report, _ *wire.NodeState) { r.Reading.Capacity, r.LastOrder = other, 9 },
			outcome{action: wire.ActionResize, order: true, leased: true}},
		{"a hold becomes a pause", func(r *wire.Report, _ *wire.NodeState) { r.LocalPause = hold },
			outcome{action: wire.ActionPause, pause: true, leased: true}},
		{"unless the node was resumed after it", func(r *wire.Report, s *wire.NodeState) { r.LocalPause, s.ResumedAt = hold, noon.Add(time.Second) },
			outcome{action: wire.ActionResize, order: true, leased: true}},
		{"the workflow's pause counts, whatever the agent says", func(_ *wire.Report, s *wire.NodeState) { s.Pause = hold },
			outcome{action: wire.ActionKeep, leased: true}},
	} {
		t.Run(c.name, func(t *testing.T) {
			run := wire.YARNNode{NodeID: "dn-1:45454"}
			report := wire.Report{YARN: run, Reading: full(), Mode: wire.Active, Rules: rules()}
			report.Reading.Capacity = grown
			state := wire.NodeState{NodeStatus: wire.NodeStatus{YARN: run, Intended: grown}, Previous: baseline}
			c.change(&report, &state)
			r := policy.Decide3(wire.DecideInput{Report: report, State: state})
			if got := (outcome{r.Event.Action, r.Event.Drift, r.Resize, r.Pause != nil, r.Leased, !r.Adopt}); got != c.want {
				t.Errorf("got  %+v\nwant %+v", got, c.want)
			}
		})
	}
}
