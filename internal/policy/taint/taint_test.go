package taint_test

import (
	"slices"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/policy/taint"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/tests/rig/policytest"
)

// watch inspects a node once a second, as an agent does, and keeps the taints that its workflow would.
type watch struct {
	taint.Input
	reading capacitywire.Reading
	changes int
}

func newWatch() *watch {
	w := &watch{reading: policytest.Full()}
	w.Now, w.reading.Disks = policytest.Noon, &capacitywire.Disks{}
	return w
}

func (w *watch) pass(t *testing.T, d time.Duration, want ...capacitywire.TaintKey) {
	t.Helper()
	for end := w.Now.Add(d); w.Now.Before(end); {
		last := w.Now
		w.Now = w.Now.Add(time.Second)
		oom := slices.DeleteFunc(slices.Clone(w.Findings), func(f capacitywire.Finding) bool { return f.Key != capacitywire.OOMTaint })
		w.Findings = append(taint.Inspect(w.Findings, w.Taints, w.reading, policytest.EvictionRules(), last, w.Now), oom...)
		gain, lose := taint.Changes(w.Input, policytest.EvictionRules().Taints)
		for _, l := range lose {
			w.Taints = slices.DeleteFunc(w.Taints, func(t capacitywire.Taint) bool { return t.Key == l.Key })
		}
		w.Taints, w.changes = append(w.Taints, gain...), w.changes+len(gain)+len(lose)
	}
	if got := taint.Keys(w.Taints, nil, nil); !slices.Equal(got, want) {
		t.Fatalf("after %v more the taints are %v, want %v", d, got, want)
	}
}

func TestInspectionsTaintWithHysteresis(t *testing.T) {
	for name, c := range map[string]struct {
		key capacitywire.TaintKey
		set func(r *capacitywire.Reading, x float64)
		// Just over the threshold, just under it, and well again.
		over, under, well float64
	}{
		"load":   {capacitywire.HighLoadTaint, func(r *capacitywire.Reading, x float64) { r.Load = &x }, 401, 390, 310},
		"stalls": {capacitywire.HighLoadTaint, func(r *capacitywire.Reading, x float64) { r.Stalls = &capacitywire.Stalls{IO: x} }, 0.41, 0.39, 0.31},
		"disks":  {capacitywire.HighDiskTaint, func(r *capacitywire.Reading, x float64) { r.Disks = &capacitywire.Disks{Fullest: 1, Half: x} }, 0.86, 0.84, 0.81},
		"left": {capacitywire.LowResourceTaint, func(r *capacitywire.Reading, x float64) {
			r.NodeUsage, r.YARNUsage = wire.Using(wire.MiB(x), 1), wire.Using(0, 1)
		}, 84_500, 83_500, 79_000},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWatch()
			c.set(&w.reading, c.under)
			w.pass(t, 10*time.Minute)
			c.set(&w.reading, c.over)
			w.pass(t, 62*time.Second, c.key)
			for range 5 { // hovering
				c.set(&w.reading, c.under)
				w.pass(t, 6*time.Minute, c.key)
				c.set(&w.reading, c.over)
				w.pass(t, time.Minute, c.key)
			}
			c.set(&w.reading, c.well)
			known := w.reading
			w.reading.NodeUsage, w.reading.Disks = wire.Usage{}, nil
			w.pass(t, time.Hour, c.key) // unknown is not well
			w.reading = known
			w.pass(t, 299*time.Second, c.key)
			if w.pass(t, time.Hour); w.changes != 2 {
				t.Errorf("the taint changed %d times", w.changes)
			}
		})
	}
}

func TestSpikesAndUnknownsRaiseNoTaint(t *testing.T) {
	w := newWatch()
	for range 10 {
		w.reading.Load = new(900.0)
		w.pass(t, 50*time.Second)
		w.reading.Load = new(10.0)
		w.pass(t, 2*time.Second)
	}
	w.reading.NodeUsage, w.reading.Disks = wire.Usage{}, nil
	w.pass(t, time.Hour)
}

func TestTaintsThatNoInspectionWatches(t *testing.T) {
	w := newWatch()
	oom := func() { w.Findings = []capacitywire.Finding{{Key: capacitywire.OOMTaint, Since: w.Now, Seen: w.Now}} }
	oom()
	w.pass(t, 4*time.Minute, capacitywire.OOMTaint)
	oom()
	w.pass(t, 4*time.Minute, capacitywire.OOMTaint)
	w.pass(t, time.Minute)

	oom()
	w.pass(t, time.Second, capacitywire.OOMTaint)
	w.Taints, w.UntaintedAt = nil, w.Now
	w.pass(t, time.Minute)

	w.NodeManagerStarted = policytest.Noon
	w.Taints = []capacitywire.Taint{
		{Key: capacitywire.HighDiskTaint, Manual: true, Until: w.Now.Add(time.Hour)},
		{Key: capacitywire.NeedToStopTaint, Manual: true, NodeManagerStarted: policytest.Noon},
	}
	w.pass(t, 59*time.Minute, capacitywire.HighDiskTaint, capacitywire.NeedToStopTaint)
	w.pass(t, 2*time.Hour, capacitywire.NeedToStopTaint)
	w.NodeManagerStarted = w.Now
	w.pass(t, time.Second)
}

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
		found := func(taints ...capacitywire.Taint) bool {
			reading := capacitywire.Reading{Conditions: capacitywire.Conditions{Disks: policy.SummarizeDisks(c.volumes, 0.9)}}
			return len(taint.Inspect(nil, taints, reading, policy.Default().Rules, time.Time{}, time.Unix(1, 0))) > 0
		}
		if raises, keeps := found(), found(capacitywire.Taint{Key: capacitywire.HighDiskTaint}); raises != c.raises || keeps != c.keeps {
			t.Errorf("%s: raises %v, keeps %v", name, raises, keeps)
		}
	}
}
