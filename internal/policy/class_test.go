package policy_test

import (
	"testing"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/tests/rig/policytest"
)

func TestClassify(t *testing.T) {
	class := func(name string, atLeast wire.Size, hosts ...string) policywire.Class {
		return policywire.Class{Name: name, Hosts: hosts, AtLeast: atLeast, Rules: policywire.Rules{FillThreshold: float64(len(name))}}
	}
	p := policywire.Policy{Classes: []policywire.Class{class("named", wire.Size{}), class("hot", policytest.Size(0, 64), "hot-*"), class("big", policytest.Size(500, 0))}}
	for _, c := range []struct {
		machine policy.Machine
		want    string
		common  bool
	}{
		{policy.Machine{Host: "hot-1", Physical: policytest.Size(900, 96)}, "hot", false},
		{policy.Machine{Host: "hot-1", Physical: policytest.Size(900, 48)}, "big", false},
		{policy.Machine{Host: "cold-1", Physical: policytest.Size(100, 96)}, "", true},
		{policy.Machine{Host: "hot-1", Class: "named", Physical: policytest.Size(900, 96)}, "named", false},
		{policy.Machine{Host: "hot-1", Class: "unlisted", Physical: policytest.Size(900, 96)}, "unlisted", true},
	} {
		if name, got := policy.Classify(p, c.machine); name != c.want || (got.FillThreshold == p.Rules.FillThreshold) != c.common {
			t.Errorf("%+v: got class %q with %+v, want %q", c.machine, name, got, c.want)
		}
	}
}
