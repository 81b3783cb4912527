package reconcile_test

import (
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy/capacity"
	"github.com/headroom-scheduler/headroom/internal/policy/reconcile"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/tests/rig/policytest"
)

func TestTheFleetsLimits(t *testing.T) {
	baseline, grown, floor := policytest.Size(80_000, 100), policytest.Size(85_000, 100), policytest.Size(8000, 100)
	stop, freeze, capped := fleetwire.Limits{Stop: &wire.Pause{}}, fleetwire.Limits{Freeze: &wire.Pause{}}, fleetwire.Limits{MaxClosedReached: true}
	sick := func(r *nodewire.Report, _ *nodewire.NodeState) {
		r.Findings = []capacitywire.Finding{{Key: capacitywire.OOMTaint, Since: policytest.Today, Seen: policytest.Today}}
	}
	at := func(capacity wire.Size) func(*nodewire.Report, *nodewire.NodeState) {
		return func(r *nodewire.Report, s *nodewire.NodeState) {
			r.Reading.Capacity, r.Reading.Allocated.Memory, s.Intended = capacity, capacity.Memory, capacity
		}
	}
	pressed := func(r *nodewire.Report, _ *nodewire.NodeState) {
		policytest.Use(&r.Reading, 95_000, 30)
		r.Shortage = evictionwire.ShortOfMemory
	}
	drained := func(_ *nodewire.Report, s *nodewire.NodeState) {
		s.Taints = []capacitywire.Taint{{Key: capacitywire.NeedToStopTaint, Manual: true}}
	}
	lowered := func(r *nodewire.Report, _ *nodewire.NodeState) {
		r.Reading.Capacity, r.Reading.Allocated.Memory = baseline, baseline.Memory
	}
	lifted := fleetwire.Limits{ResumedAt: policytest.Today}
	type changes []func(*nodewire.Report, *nodewire.NodeState)
	type outcome struct {
		to                    wire.MiB
		closed, evicts, pause bool
	}
	for _, c := range []struct {
		name        string
		fleetLimits fleetwire.Limits
		changes     changes
		want        outcome
	}{
		{"without one the node grows", fleetwire.Limits{}, nil, outcome{to: 115_000}},
		{"a stop takes it to its baseline", stop, nil, outcome{to: baseline.Memory}},
		{"and reopens one that was closed", stop, changes{at(floor), sick}, outcome{to: baseline.Memory}},
		{"whether its usage is unknown", stop, changes{at(floor), func(r *nodewire.Report, _ *nodewire.NodeState) { r.Reading.NodeUsage = wire.Usage{} }}, outcome{to: baseline.Memory}},
		{"or it is short of memory", stop, changes{at(floor), pressed}, outcome{to: baseline.Memory}},
		{"but not one that is drained", stop, changes{at(floor), drained}, outcome{to: floor.Memory}},
		{"under a stop nothing is evicted", stop, changes{pressed}, outcome{to: baseline.Memory}},
		{"a stop's direct write is nobody's meddling", stop, changes{lowered}, outcome{to: baseline.Memory}},
		{"nor is it once the stop is lifted", lifted, changes{lowered}, outcome{to: 110_000}},
		{"without a stop it pauses the node", fleetwire.Limits{}, changes{lowered}, outcome{to: baseline.Memory, pause: true}},
		{"a freeze keeps the size", freeze, nil, outcome{to: grown.Memory}},
		{"lets a closed node back up to its baseline", freeze, changes{at(policytest.Size(60_000, 100))}, outcome{to: baseline.Memory}},
		{"and lets pressure shrink and evict", freeze, changes{pressed}, outcome{to: 75_000, evicts: true}},
		{"a taint closes a node while there is room", fleetwire.Limits{}, changes{sick}, outcome{to: floor.Memory, closed: true}},
		{"and holds it to its baseline once there is none", capped, changes{sick}, outcome{to: baseline.Memory}},
		{"unless it is closed already", capped, changes{sick, func(_ *nodewire.Report, s *nodewire.NodeState) { s.ClosedByTaint = true }}, outcome{to: floor.Memory, closed: true}},
		{"an operator's taint needs no room, and takes none", capped, changes{sick, drained}, outcome{to: floor.Memory}},
		{"a shadow node takes none", fleetwire.Limits{}, changes{sick, func(r *nodewire.Report, _ *nodewire.NodeState) { r.Mode = policywire.Shadow }}, outcome{to: floor.Memory}},
	} {
		t.Run(c.name, func(t *testing.T) {
			report := nodewire.Report{TakenAt: policytest.Today, Reading: policytest.Full(), Mode: policywire.Active, Rules: policytest.Rules()}
			var state nodewire.NodeState
			for _, change := range append(changes{at(grown)}, c.changes...) {
				change(&report, &state)
			}
			r := reconcile.Decide(nodewire.DecideInput{Report: report, State: state, FleetLimits: c.fleetLimits})
			if got := (outcome{r.Event.To.Memory, r.ClosedByTaint, r.Evict != "", r.Pause != nil}); got != c.want {
				t.Errorf("got %+v, want %+v: %s", got, c.want, r.Event.Reason)
			}
			if err := capacity.CheckResize(r.Explanation.Inputs.Conditions, r.Explanation.Rules, r.Event.To); err != nil {
				t.Errorf("the agent would refuse: %v", err)
			}
		})
	}
}

func TestLiftingTheStopResumesOnlyTheNodesThatItMayHaveLowered(t *testing.T) {
	report := nodewire.Report{TakenAt: policytest.Today, Reading: policytest.Full(), Mode: policywire.Active, Rules: policytest.Rules()}
	state := nodewire.NodeState{NodeStatus: nodewire.NodeStatus{Intended: policytest.Size(85_000, 100)}}
	lowered := reconcile.Decide(nodewire.DecideInput{Report: report, State: state}).Pause
	for _, c := range []struct {
		name    string
		pause   *wire.Pause
		resumed time.Time
		want    bool
	}{
		{"lowered before", lowered, policytest.Today.Add(time.Minute), true},
		{"lowered since", lowered, policytest.Today.Add(-time.Minute), false},
		{"paused by name", &wire.Pause{Since: policytest.Today}, policytest.Today.Add(time.Minute), false},
	} {
		state.Pause = c.pause
		r := reconcile.Decide(nodewire.DecideInput{Report: report, State: state, FleetLimits: fleetwire.Limits{ResumedAt: c.resumed}})
		if r.Resume != c.want || (r.Event.Action == eventwire.ActionResume) != c.want {
			t.Errorf("%s: got %+v", c.name, r.Event)
		}
	}
}
