package policy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

func TestADiskThatDoesNotAnswerRaisesNoTaintAndClearsNone(t *testing.T) {
	filled := func(used wire.MiB) policy.Volume {
		return policy.Volume{Used: policy.Space{Disk: used}, Total: policy.Space{Disk: 100}}
	}
	full, empty, hung := filled(95), filled(10), policy.Volume{Unanswered: true}
	for name, c := range map[string]struct {
		volumes       []policy.Volume
		raises, keeps bool
	}{
		"half are full, whatever the hung one holds": {[]policy.Volume{full, hung}, true, true},
		"one of three is known to be full":           {[]policy.Volume{full, hung, hung}, false, true},
		"the hung one may be the full half":          {[]policy.Volume{empty, hung}, false, true},
		"most have room":                             {[]policy.Volume{empty, empty, hung}, false, false},
	} {
		found := func(taints ...wire.Taint) bool {
			reading := wire.Reading{Conditions: wire.Conditions{Disks: policy.SummarizeDisks(c.volumes, 0.9)}}
			return len(policy.Inspect(nil, taints, reading, policy.Default().Rules, time.Time{}, time.Unix(1, 0))) > 0
		}
		if raises, keeps := found(), found(wire.Taint{Key: wire.HighDiskTaint}); raises != c.raises || keeps != c.keeps {
			t.Errorf("%s: raises %v, keeps %v", name, raises, keeps)
		}
	}
}

func TestAPlanSaysWhatIsNotKnownOfTheDisks(t *testing.T) {
	for want, volumes := range map[string][]policy.Volume{
		"cannot be read":                       nil,
		"/data does not answer":                {{Dirs: []string{"/data"}, Unanswered: true}},
		"not known what the applications hold": {{Used: policy.Space{Disk: 95}, Total: policy.Space{Disk: 100}, Unmeasured: true}},
	} {
		plan := policy.NextStage(policy.Snapshot{Volumes: volumes}, policy.Default().Rules, wire.Progress{Shortage: wire.ShortOfDisk})
		if plan.Stage != "" || !strings.Contains(plan.Reason, want) {
			t.Errorf("got %+v, want %q", plan, want)
		}
	}
}
