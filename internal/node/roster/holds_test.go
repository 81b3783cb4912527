package roster_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/roster"
	"github.com/headroom-scheduler/headroom/internal/policy/hold"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

func TestHolds(t *testing.T) {
	type status = nodewire.NodeStatus
	type limits = fleetwire.Limits
	pause := &wire.Pause{Note: wire.Note{By: "ops", Reason: "a drill"}}
	tainted := func(key capacitywire.TaintKey, manual bool) func(*status, *limits) {
		return func(s *status, _ *limits) { s.Taints = append(s.Taints, capacitywire.Taint{Key: key, Manual: manual}) }
	}
	oom, drain := tainted(capacitywire.OOMTaint, false), tainted(capacitywire.NeedToStopTaint, true)
	seen := map[hold.Kind]bool{}
	for _, c := range []struct {
		name   string
		change func(*status, *limits)
		kinds  []hold.Kind
		says   string
	}{
		{"an active node", func(*status, *limits) {}, nil, "nothing"},
		{"shadow mode", func(s *status, _ *limits) { s.Last.Mode = policywire.Shadow }, []hold.Kind{hold.Shadow}, "policy.mode: active"},
		{"no report yet", func(s *status, _ *limits) { s.Last = nil }, []hold.Kind{hold.SilentAgent}, "start the node's agent"},
		{"a dead agent", func(s *status, _ *limits) { s.SilentSince = time.Unix(1, 0) }, []hold.Kind{hold.SilentAgent}, "a silent agent"},
		{"an unhealthy node", func(s *status, _ *limits) { s.Last.Inputs.State = "UNHEALTHY" }, []hold.Kind{hold.OutOfService}, "UNHEALTHY"},
		{"a pause", func(s *status, _ *limits) { s.Pause = pause }, []hold.Kind{hold.Pause}, "a pause by ops (a drill): run `headroom node resume dn-17`"},
		{"a stop that the node has not reported yet", func(_ *status, l *limits) { l.Stop = pause }, []hold.Kind{hold.Stop}, "`headroom fleet resume`"},
		{"a stop and a pause that were lifted since the report", func(s *status, _ *limits) { s.Last.Inputs.Stopped, s.Last.Inputs.Paused = true, true }, nil, "nothing"},
		{"a freeze", func(_ *status, l *limits) { l.Freeze = pause }, []hold.Kind{hold.Freeze}, "a drill"},
		{"a worker that could not read the limits", func(s *status, _ *limits) { s.Last.Inputs.Unanswered.FleetLimits = true }, []hold.Kind{hold.LimitsUnknown}, "logs"},
		{"a taint", oom, []hold.Kind{hold.Taint}, "OOMTaint"},
		{"a taint past max_closed", func(s *status, l *limits) { oom(s, l); l.MaxClosedReached = true }, []hold.Kind{hold.WaivedTaint}, "OOMTaint"},
		{"a busy CPU", tainted(capacitywire.HighLoadTaint, false), []hold.Kind{hold.WaivedTaint}, "HighLoadTaint"},
		{"a drain", drain, []hold.Kind{hold.Drain}, "restart the NodeManager"},
		{"several at once", func(s *status, l *limits) { oom(s, l); drain(s, l); l.Stop = pause }, []hold.Kind{hold.Stop, hold.Drain, hold.Taint}, "; and a drain"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, l := status{Node: wire.Node{Host: "dn-17"}, Last: &capacitywire.Explanation{Mode: policywire.Active}}, limits{}
			c.change(&s, &l)
			holds := roster.Holds(s, l)
			var kinds []hold.Kind
			for _, h := range holds {
				kinds, seen[h.Kind] = append(kinds, h.Kind), true
			}
			if line := roster.DescribeHolds(holds); !slices.Equal(kinds, c.kinds) || !strings.Contains(line, c.says) {
				t.Errorf("held by %v: %q; want %v, saying %q", kinds, line, c.kinds, c.says)
			}
		})
	}
	if len(seen) != len(hold.Table()) {
		t.Errorf("the cases cover %d of %d kinds", len(seen), len(hold.Table()))
	}
}
