package fleet_test

import (
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy/fleet"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
	"github.com/headroom-scheduler/headroom/tests/rig/policytest"
)

func TestAFreeze(t *testing.T) {
	limits := policywire.FleetRules{MaxClosed: 0.29, MaxEvictionRate: 0.05, MaxOOMRate: 0.01}
	// night is 100 nodes of 10 containers each, of which some have just had kills.
	night := func(hit int, a totalswire.NodeTotals) []nodewire.NodeMemo {
		nodes := make([]nodewire.NodeMemo, 100)
		for i := range nodes {
			sent := totalswire.NodeTotals{Mode: policywire.Active}
			if i < hit {
				sent = a
			}
			sent.Time, sent.Containers, sent.Resync = policytest.Today, 10, wire.Duration(10*time.Minute)
			nodes[i].Totals = &sent
		}
		return nodes
	}
	evictions := func(n float64) totalswire.NodeTotals {
		return totalswire.NodeTotals{Mode: policywire.Active, RecentEvictions: n}
	}
	for _, c := range []struct {
		name   string
		nodes  []nodewire.NodeMemo
		later  time.Duration
		frozen bool
		says   string
	}{
		{"evictions at the limit are none", night(50, evictions(1)), 0, false, ""},
		{"over it they freeze", night(60, evictions(1)), 0, false, "evictions, on 60 nodes, come to 6%"},
		{"so do the kernel's kills", night(11, totalswire.NodeTotals{Mode: policywire.Active, RecentOOMs: 1}), 0, false, "max_oom_rate is 1%"},
		{"two bad nodes are not a bad night", night(2, evictions(500)), 0, false, ""},
		{"shadow nodes do not count", night(60, totalswire.NodeTotals{Mode: policywire.Shadow, RecentEvictions: 9}), 0, false, ""},
		{"a freeze outlasts the limit", night(60, evictions(1)), 5 * time.Minute, true, "evictions"},
		{"and ends under half of it", night(60, evictions(1)), 10 * time.Minute, true, ""},
	} {
		v := fleet.Health(c.nodes, limits, policytest.Today.Add(c.later))
		if got := fleet.FreezeReason(v, c.frozen); !strings.Contains(got, c.says) || (got == "") != (c.says == "") || v.MaxClosed != 29 {
			t.Errorf("%s: got %q from %+v", c.name, got, v)
		}
	}
	if v := fleet.Health(night(0, totalswire.NodeTotals{}), limits, policytest.Today.Add(time.Hour)); v.Present+v.Containers != 0 || v.MaxClosed != 1 {
		t.Errorf("nodes that are gone come to %+v", v)
	}
}
