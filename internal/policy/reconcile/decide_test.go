package reconcile_test

import (
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy/reconcile"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/tests/rig/policytest"
)

func TestDecide(t *testing.T) {
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	baseline, grown, other := policytest.Size(80_000, 100), policytest.Size(85_000, 100), policytest.Size(82_000, 100)
	hold := &wire.Pause{Since: noon}
	type outcome struct {
		action                       eventwire.Action
		drift                        capacitywire.Drift
		order, pause, leased, ignore bool
	}
	for _, c := range []struct {
		name   string
		change func(*nodewire.Report, *nodewire.NodeState)
		want   outcome
	}{
		{"an active node gets an order", func(*nodewire.Report, *nodewire.NodeState) {},
			outcome{action: eventwire.ActionResize, order: true, leased: true}},
		{"a shadow node gets the decision and no order", func(r *nodewire.Report, _ *nodewire.NodeState) { r.Mode = policywire.Shadow },
			outcome{action: eventwire.ActionResize}},
		{"the fleet's mode overrides the agent's", func(_ *nodewire.Report, s *nodewire.NodeState) {
			s.Policy = &policywire.FleetPolicy{Policy: policywire.Policy{Mode: policywire.Shadow, Rules: policytest.Rules()}}
		}, outcome{action: eventwire.ActionResize}},
		{"a stopping agent gets no order", func(r *nodewire.Report, _ *nodewire.NodeState) { r.Stopping = true },
			outcome{action: eventwire.ActionKeep, leased: true}},
		{"someone else's size pauses the node", func(r *nodewire.Report, _ *nodewire.NodeState) { r.Reading.Capacity = other },
			outcome{action: eventwire.ActionPause, drift: capacitywire.ForeignResize, pause: true, leased: true}},
		{"in shadow mode it is only noted", func(r *nodewire.Report, _ *nodewire.NodeState) { r.Reading.Capacity, r.Mode = other, policywire.Shadow },
			outcome{action: eventwire.ActionResize, drift: capacitywire.ForeignResize}},
		{"a size in the journal is the agent's own", func(r *nodewire.Report, _ *nodewire.NodeState) {
			r.Reading.Capacity, r.Journal = baseline, []eventwire.Event{{To: baseline}}
		}, outcome{action: eventwire.ActionResize, order: true}},
		{"a write that landed late is ours", func(r *nodewire.Report, _ *nodewire.NodeState) {
			r.Reading.Capacity, r.Unconfirmed = other, []wire.Size{other, baseline}
		},
			outcome{action: eventwire.ActionResize, order: true, leased: true}},
		{"so is an order that went unanswered", func(r *nodewire.Report, s *nodewire.NodeState) { r.Reading.Capacity, s.Unconfirmed = other, other },
			outcome{action: eventwire.ActionResize, order: true, leased: true}},
		{"a NodeManager restart is noticed, on the same port too", func(r *nodewire.Report, _ *nodewire.NodeState) {
			r.Reading.Capacity, r.YARN.NodeManagerStarted = baseline, noon
		}, outcome{action: eventwire.ActionResize, drift: capacitywire.NodeManagerRestart, order: true}},
		{"a ResourceManager restart may lose the last change", func(r *nodewire.Report, _ *nodewire.NodeState) {
			r.Reading.Capacity, r.YARN.ResourceManagerStarted = baseline, noon
		}, outcome{action: eventwire.ActionResize, drift: capacitywire.ResourceManagerRestart, order: true}},
		{"but it explains no other size", func(r *nodewire.Report, _ *nodewire.NodeState) {
			r.Reading.Capacity, r.YARN.ResourceManagerStarted = other, noon
		}, outcome{action: eventwire.ActionPause, drift: capacitywire.ForeignResize, pause: true, leased: true}},
		{"a decommissioning node keeps its intended size and its lease", func(r *nodewire.Report, s *nodewire.NodeState) {
			r.Reading.Capacity, r.Reading.State, s.Leased = policytest.Size(1024, 1), "DECOMMISSIONING", true
		}, outcome{action: eventwire.ActionKeep, leased: true, ignore: true}},
		{"an unhealthy node's size stands", func(r *nodewire.Report, _ *nodewire.NodeState) { r.Reading.State = capacitywire.YARNUnhealthy },
			outcome{action: eventwire.ActionKeep, leased: true}},
		{"a workflow that was reset blames nobody", func(r *nodewire.Report, _ *nodewire.NodeState) { r.Reading.Capacity, r.LastOrder = other, 9 },
			outcome{action: eventwire.ActionResize, order: true, leased: true}},
		{"a hold becomes a pause", func(r *nodewire.Report, _ *nodewire.NodeState) { r.LocalPause = hold },
			outcome{action: eventwire.ActionPause, pause: true, leased: true}},
		{"unless the node was resumed after it", func(r *nodewire.Report, s *nodewire.NodeState) {
			r.LocalPause, s.ResumedAt = hold, noon.Add(time.Second)
		},
			outcome{action: eventwire.ActionResize, order: true, leased: true}},
		{"the workflow's pause counts, whatever the agent says", func(_ *nodewire.Report, s *nodewire.NodeState) { s.Pause = hold },
			outcome{action: eventwire.ActionKeep, leased: true}},
	} {
		t.Run(c.name, func(t *testing.T) {
			run := wire.YARNNode{NodeID: "dn-1:45454"}
			report := nodewire.Report{YARN: run, Reading: policytest.Full(), Mode: policywire.Active, Rules: policytest.Rules()}
			report.Reading.Capacity = grown
			state := nodewire.NodeState{NodeStatus: nodewire.NodeStatus{YARN: run, Intended: grown}, Previous: baseline}
			c.change(&report, &state)
			r := reconcile.Decide(nodewire.DecideInput{Report: report, State: state})
			if got := (outcome{r.Event.Action, r.Event.Drift, r.Resize, r.Pause != nil, r.Leased, !r.Adopt}); got != c.want {
				t.Errorf("got  %+v\nwant %+v", got, c.want)
			}
		})
	}
}

func TestWorkersFollowARestoredNodeUntilItsAgentDoes(t *testing.T) {
	baseline, lowered := policytest.Size(80_000, 100), policytest.Size(84_999, 100)
	for _, c := range []struct {
		name            string
		pause           *wire.Pause
		capacity, floor wire.Size
		want            bool
	}{
		{"the agent knows no preemption floor", &wire.Pause{Restored: true}, lowered, wire.Size{}, true},
		{"the agent keeps the node at its preemption floor", &wire.Pause{Restored: true}, lowered, lowered, false},
		{"the node has reached its baseline", &wire.Pause{Restored: true}, baseline, wire.Size{}, false},
		{"the pause is not a restore's", &wire.Pause{}, lowered, wire.Size{}, false},
		{"the node has been resumed", nil, lowered, wire.Size{}, false},
	} {
		var in nodewire.DecideInput
		in.State.Following, in.State.Leased, in.State.Pause = true, true, c.pause
		in.Report.Mode, in.Report.Rules = policywire.Active, policytest.Rules()
		in.Report.Reading.Conditions = capacitywire.Conditions{
			Physical: policytest.Size(100_000, 100), Baseline: baseline, Capacity: c.capacity, PreemptionFloor: c.floor,
		}
		if got := reconcile.Decide(in).Following; got != c.want {
			t.Errorf("%s: following is %v", c.name, got)
		}
	}
}
