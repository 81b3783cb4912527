package eviction_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/policy/capacity"
	"github.com/headroom-scheduler/headroom/internal/policy/eviction"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/tests/rig/policytest"
)

func TestEveryEvictionKeepsItsPromises(t *testing.T) {
	policytest.ForRandomNodes(t, func(t *testing.T, seed uint64, w policytest.RandomNode) bool {
		s := crowded(w)
		used, physical := float64(*s.NodeUsage.Memory), float64(s.Physical.Memory)
		var taken []string
		for _, plan := range eviction.DryRun(s.Snapshot, s.Rules, evictionwire.ShortOfMemory) {
			level := map[eventwire.Stage]float64{eventwire.StageContainers: 0.90, eventwire.StageExtremeKill: 0.93}[plan.Stage]
			if used < level*physical-1 {
				t.Errorf("seed %d: %s at %.3f", seed, plan.Stage, used/physical)
			}
			for _, v := range plan.Victims {
				c := s.Container(v.Container)
				if protected := c.Master || c.Unranked || c.Priority >= 9; slices.Contains(taken, c.ID) || protected && plan.Stage != eventwire.StageExtremeKill {
					t.Errorf("seed %d: %s takes %+v, after %v", seed, plan.Stage, c, taken)
				}
				if plan.Method != eventwire.ByPreemption && used < 0.85*physical-1 {
					t.Errorf("seed %d: %s is taken from a node that is already relieved", seed, c.ID)
				}
				taken, used = append(taken, c.ID), used-float64(v.Memory)
			}
			if limits := capacity.Bounds(s.Conditions, s.Rules); plan.Method == eventwire.ByPreemption && (plan.Size.Memory <= limits.Floor.Memory || plan.Size.Exceeds(limits.Cap)) {
				t.Errorf("seed %d: preempts by %v, outside %+v", seed, plan.Size, limits)
			}
		}
		if used >= 0.93*physical {
			t.Errorf("seed %d: the node is left at %.3f", seed, used/physical)
		}
		return len(taken) > 0
	})
}

func TestDisk(t *testing.T) {
	full := func(change func(*policy.Volume, *policytest.EvictionCase)) func(*policytest.EvictionCase) {
		return func(s *policytest.EvictionCase) {
			s.Progress.Shortage = evictionwire.ShortOfDisk
			s.Volumes = []policy.Volume{{Total: policy.Space{Disk: 1000}}, {
				Dirs: []string{"/data/2"}, Used: policy.Space{Disk: 870, Inodes: 100}, Total: policy.Space{Disk: 1000, Inodes: 1000},
				Users: []policy.DiskUser{{App: "many", Space: policy.Space{Disk: 15, Inodes: 80}}, {App: "large", Space: policy.Space{Disk: 300, Inodes: 10}}},
			}}
			change(&s.Volumes[1], s)
			s.Disks = policy.SummarizeDisks(s.Volumes, 0.9)
		}
	}
	const large = "application kill large"
	runStages(t, next, []stageCase{
		{"the application that holds most goes", full(func(*policy.Volume, *policytest.EvictionCase) {}), large, "/data/2 has used 87% of its space"},
		{"in inodes, if those are short", full(func(v *policy.Volume, _ *policytest.EvictionCase) { v.Used.Inodes = 900 }), "application kill many", "inodes"},
		{"not under the threshold", full(func(v *policy.Volume, _ *policytest.EvictionCase) { v.Used.Disk = 849 }), "", ""},
		{"which is under the NodeManager's cutoff", full(func(v *policy.Volume, s *policytest.EvictionCase) { v.Used.Disk, s.Rules.Disk.Threshold = 880, 0.99 }), large, "87%"},
		{"not when it is off", full(func(_ *policy.Volume, s *policytest.EvictionCase) { s.Rules.Disk.Threshold = 0 }), "", ""},
		{"a protected one stays", full(func(v *policy.Volume, _ *policytest.EvictionCase) { v.Used.Disk, v.Users[1].Priority = 860, 9 }), "application kill many", "protected"},
		{"and one that could not be read", full(func(v *policy.Volume, _ *policytest.EvictionCase) { v.Used.Disk, v.Users[1].Unranked = 860, true }), "application kill many", ""},
		{"nobody goes if the rest are too small to help", full(func(v *policy.Volume, _ *policytest.EvictionCase) { v.Users[1].Priority = 9 }), "", "would not get it under"},
		{"nor for next to nothing", full(func(v *policy.Volume, _ *policytest.EvictionCase) {
			v.Used.Disk, v.Users = 851, []policy.DiskUser{{App: "tiny", Space: policy.Space{Disk: 5}}}
		}), "", ""},
		{"an ended application's files count as freed", full(func(v *policy.Volume, _ *policytest.EvictionCase) { v.Used.Disk, v.Users[1].Dying = 860, true }), "", "about to go"},
	})
}

func TestAPlanSaysWhatIsNotKnownOfTheDisks(t *testing.T) {
	for want, volumes := range map[string][]policy.Volume{
		"cannot be read":                       nil,
		"/data does not answer":                {{Dirs: []string{"/data"}, Unanswered: true}},
		"not known what the applications hold": {{Used: policy.Space{Disk: 95}, Total: policy.Space{Disk: 100}, Unmeasured: true}},
	} {
		plan := eviction.NextStage(policy.Snapshot{Volumes: volumes}, policy.Default().Rules, evictionwire.Progress{Shortage: evictionwire.ShortOfDisk})
		if plan.Stage != "" || !strings.Contains(plan.Reason, want) {
			t.Errorf("got %+v, want %q", plan, want)
		}
	}
}
