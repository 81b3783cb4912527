package capacity_test

import (
	"testing"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/policy/capacity"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/tests/rig/policytest"
)

func TestTheLeastSizeAtWhichYARNPreemptsNothing(t *testing.T) {
	for _, c := range []struct {
		name   string
		change func(*policytest.EvictionCase)
		want   wire.MiB
	}{
		{"is just under what the node runs", func(*policytest.EvictionCase) {}, 99_999},
		{"is nothing where YARN does not preempt", func(s *policytest.EvictionCase) { s.Preemption = nil }, 0},
		{"is just over that if the cluster has nothing to spare", func(s *policytest.EvictionCase) { s.Preemption.Spare.Memory = 0 }, 100_999},
		{"but not over a baseline that holds it all", func(s *policytest.EvictionCase) { s.Preemption.Spare.Memory, s.Baseline.Memory = 0, 100_000 }, 100_000},
		{"counts a container that has not reached the node", func(s *policytest.EvictionCase) { s.Granted.Memory += 5000 }, 104_999},
		{"leaves out a victim", func(s *policytest.EvictionCase) { s.Container("youngest").Dying = true }, 79_999},
		{"once, if YARN has forgotten it already", func(s *policytest.EvictionCase) { s.Container("youngest").Dying, s.Granted.Memory = true, 80_000 }, 79_999},
		{"is not raised for one that has exited", func(s *policytest.EvictionCase) { s.SetUsage("youngest", 0); s.Capacity.Memory = 79_999 }, 79_999},
		{"is raised for those that a NodeManager has recovered", func(s *policytest.EvictionCase) { s.Capacity.Memory = 80_000 }, 99_999},
	} {
		s := policytest.NewEvictionCase()
		s.GrantAll()
		s.Capacity.Memory, s.Preemption = 120_000, &policy.Preemption{Spare: policytest.Size(1, 0), Minimum: policytest.Size(1000, 1)}
		c.change(s)
		if got := capacity.Read(s.Snapshot, s.Rules).PreemptionFloor.Memory; got != c.want {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}
