package policy_test

import (
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

func TestAFleetsRestraint(t *testing.T) {
	baseline, grown, floor := size(80_000, 100), size(85_000, 100), size(8000, 100)
	stop, freeze, capped := wire.Limits{Stop: &wire.Pause{}}, wire.Limits{Freeze: &wire.Pause{}}, wire.Limits{MaxClosedReached: true}
	sick := func(r *wire.Report, _ *wire.NodeState) {
		r.Findings = []wire.Finding{{Key: wire.OOMTaint, Since: today, Seen: today}}
	}
	at := func(capacity wire.Size) func(*wire.Report, *wire.NodeState) {
		return func(r *wire.Report, s *wire.NodeState) {
			r.Reading.Capacity, r.Reading.Allocated.Memory, s.Intended = capacity, capacity.Memory, capacity
		}
	}
	pressed := func(r *wire.Report, _ *wire.NodeState) { use(&r.Reading, 95_000, 30); r.Shortage = wire.ShortOfMemory }
	drained := func(_ *wire.Report, s *wire.NodeState) {
		s.Taints = []wire.Taint{{Key: wire.NeedToStopTaint, Manual: true}}
	}
	lowered := func(r *wire.Report, _ *wire.NodeState) {
		r.Reading.Capacity, r.Reading.Allocated.Memory = baseline, baseline.Memory
	}
	lifted := wire.Limits{ResumedAt: today}
	type changes []func(*wire.Report, *wire.NodeState)
	type outcome struct {
		to                    wire.MiB
		closed, evicts, pause bool
	}
	for _, c := range []struct {
		name        string
		fleetLimits wire.Limits
		changes     changes
		want        outcome
	}{
		{"without one the node grows", wire.Limits{}, nil, outcome{to: 115_000}},
		{"a stop takes it to its baseline", stop, nil, outcome{to: baseline.Memory}},
		{"and reopens one that was closed", stop, changes{at(floor), sick}, outcome{to: baseline.Memory}},
		{"whether its usage is unknown", stop, changes{at(floor), func(r *wire.Report, _ *wire.NodeState) { r.Reading.NodeUsage = wire.Usage{} }}, outcome{to: baseline.Memory}},
		{"or it is short of memory", stop, changes{at(floor), pressed}, outcome{to: baseline.Memory}},
		{"but not one that is drained", stop, changes{at(floor), drained}, outcome{to: floor.Memory}},
		{"under a stop nothing is evicted", stop, changes{pressed}, outcome{to: baseline.Memory}},
		{"a stop's direct write is nobody's meddling", stop, changes{lowered}, outcome{to: baseline.Memory}},
		{"nor is it once the stop is lifted", lifted, changes{lowered}, outcome{to: 110_000}},
		{"without a stop it pauses the node", wire.Limits{}, changes{lowered}, outcome{to: baseline.Memory, pause: true}},
		{"a freeze keeps the size", freeze, nil, outcome{to: grown.Memory}},
		{"lets a closed node back up to its baseline", freeze, changes{at(size(60_000, 100))}, outcome{to: baseline.Memory}},
		{"and lets pressure shrink and evict", freeze, changes{pressed}, outcome{to: 75_000, evicts: true}},
		{"a taint closes a node while there is room", wire.Limits{}, changes{sick}, outcome{to: floor.Memory, closed: true}},
		{"and holds it to its baseline once there is none", capped, changes{sick}, outcome{to: baseline.Memory}},
		{"unless it is closed already", capped, changes{sick, func(_ *wire.Report, s *wire.NodeState) { s.ClosedByTaint = true }}, outcome{to: floor.Memory, closed: true}},
		{"an operator's taint needs no room, and takes none", capped, changes{sick, drained}, outcome{to: floor.Memory}},
		{"a shadow node takes none", wire.Limits{}, changes{sick, func(r *wire.Report, _ *wire.NodeState) { r.Mode = wire.Shadow }}, outcome{to: floor.Memory}},
	} {
		t.Run(c.name, func(t *testing.T) {
			report := wire.Report{TakenAt: today, Reading: full(), Mode: wire.Active, Rules: rules()}
			var state wire.NodeState
			for _, change := range append(changes{at(grown)}, c.changes...) {
				change(&report, &state)
			}
			r := policy.Decide3(wire.DecideInput{Report: report, State: state, FleetLimits: c.fleetLimits})
			if got := (outcome{r.Event.To.Memory, r.ClosedByTaint, r.Evict != "", r.Pause != nil}); got != c.want {
				t.Errorf("got %+v, want %+v: %s", got, c.want, r.Event.Reason)
			}
			if err := policy.CheckResize(r.Explanation.Inputs.Conditions, r.Explanation.Rules, r.Event.To); err != nil {
				t.Errorf("the agent would refuse: %v", err)
			}
		})
	}
}

func TestLiftingTheStopResumesOnlyTheNodesThatItMayHaveLowered(t *testing.T) {
	report := wire.Report{TakenAt: today, Reading: full(), Mode: wire.Active, Rules: rules()}
	state := wire.NodeState{NodeStatus: wire.NodeStatus{Intended: size(85_000, 100)}}
	lowered := policy.Decide3(wire.DecideInput{Report: report, State: state}).Pause
	for _, c := range []struct {
		name    string
		pause   *wire.Pause
		resumed time.Time
		want    bool
	}{
		{"lowered before", lowered, today.Add(time.Minute), true},
		{"lowered since", lowered, today.Add(-time.Minute), false},
		{"paused by name", &wire.Pause{Since: today}, today.Add(time.Minute), false},
	} {
		state.Pause = c.pause
		r := policy.Decide3(wire.DecideInput{Report: report, State: state, FleetLimits: wire.Limits{ResumedAt: c.resumed}})
		if r.Resume != c.want || (r.Event.Action == wire.ActionResume) != c.want {
			t.Errorf("%s: got %+v", c.name, r.Event)
		}
	}
}
