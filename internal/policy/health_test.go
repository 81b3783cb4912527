package policy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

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
