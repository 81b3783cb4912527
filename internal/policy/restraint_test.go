package policy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

var today = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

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

func TestAFreeze(t *testing.T) {
	limits := wire.FleetRules{MaxClosed: 0.29, MaxEvictionRate: 0.05, MaxOOMRate: 0.01}
	// night is 100 nodes of 10 containers each, of which some have just had kills.
	night := func(hit int, a wire.NodeTotals) []wire.NodeMemo {
		nodes := make([]wire.NodeMemo, 100)
		for i := range nodes {
			account := wire.NodeTotals{Mode: wire.Active}
			if i < hit {
				account = a
			}
			account.Time, account.Containers, account.Resync = today, 10, wire.Duration(10*time.Minute)
			nodes[i].Totals = &account
		}
		return nodes
	}
	evictions := func(n float64) wire.NodeTotals { return wire.NodeTotals{Mode: wire.Active, RecentEvictions: n} }
	for _, c := range []struct {
		name   string
		nodes  []wire.NodeMemo
		later  time.Duration
		frozen bool
		says   string
	}{
		{"evictions at the limit are none", night(50, evictions(1)), 0, false, ""},
		{"over it they freeze", night(60, evictions(1)), 0, false, "evictions, on 60 nodes, come to 6%"},
		{"so do the kernel's kills", night(11, wire.NodeTotals{Mode: wire.Active, RecentOOMs: 1}), 0, false, "max_oom_rate is 1%"},
		{"two bad nodes are not a bad night", night(2, evictions(500)), 0, false, ""},
		{"shadow nodes do not count", night(60, wire.NodeTotals{Mode: wire.Shadow, RecentEvictions: 9}), 0, false, ""},
		{"a freeze outlasts the limit", night(60, evictions(1)), 5 * time.Minute, true, "evictions"},
		{"and ends under half of it", night(60, evictions(1)), 10 * time.Minute, true, ""},
	} {
		v := policy.Health(c.nodes, limits, today.Add(c.later))
		if got := policy.FreezeReason(v, c.frozen); !strings.Contains(got, c.says) || (got == "") != (c.says == "") || v.MaxClosed != 29 {
			t.Errorf("%s: got %q from %+v", c.name, got, v)
		}
	}
	if v := policy.Health(night(0, wire.NodeTotals{}), limits, today.Add(time.Hour)); v.Present+v.Containers != 0 || v.MaxClosed != 1 {
		t.Errorf("nodes that are gone come to %+v", v)
	}
}
