package profiles_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/policy/forecast"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/profiles"
)

type store struct {
	histories map[string][]forecast.UsageHistory
	reads     int
	err       error
}

func (s *store) AddHistories(_ context.Context, _ string, histories map[string][]forecast.UsageHistory) error {
	for profile, added := range histories {
		s.histories[profile] = append(s.histories[profile], added...)
	}
	return s.err
}

func (s *store) Histories(context.Context, string, []string) (map[string][]forecast.UsageHistory, error) {
	s.reads++
	return s.histories, s.err
}

func aged(age float64) []policy.Container {
	return []policy.Container{{ID: "c", Job: "etl", Request: wire.Size{Memory: 1000}, AgeSeconds: &age, Usage: wire.Using(100+wire.MiB(age), 1)}}
}

var (
	noon    = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	profile = forecast.ProfileOf(aged(0)[0])
)

func TestOnlyWholeHistoriesAreShared(t *testing.T) {
	for name, c := range map[string]struct {
		// meddle gets each sample, and may drop it.
		meddle func(l *profiles.Learner, c *policy.Container) (seen bool)
		shared bool
	}{
		"one seen throughout": {func(*profiles.Learner, *policy.Container) bool { return true }, true},
		"one whose job is read late": {func(_ *profiles.Learner, c *policy.Container) bool {
			if *c.AgeSeconds < 20 {
				c.Job = ""
			}
			return true
		}, true},
		"not one of no known job":      {func(_ *profiles.Learner, c *policy.Container) bool { c.Job = ""; return true }, false},
		"not one older than the agent": {func(_ *profiles.Learner, c *policy.Container) bool { return *c.AgeSeconds > 40 }, false},
		"not one with a gap":           {func(_ *profiles.Learner, c *policy.Container) bool { return *c.AgeSeconds < 20 || *c.AgeSeconds > 70 }, false},
		"not a victim":                 {func(_ *profiles.Learner, c *policy.Container) bool { c.Dying = *c.AgeSeconds == 95; return true }, false},
		"not a victim that goes between samples": {func(l *profiles.Learner, c *policy.Container) bool {
			if *c.AgeSeconds == 100 {
				l.Evicted(c.ID)
			}
			return *c.AgeSeconds < 100
		}, false},
		"not one that was lost from sight": {func(l *profiles.Learner, c *policy.Container) bool {
			if *c.AgeSeconds == 100 {
				l.ForgetRunning()
			}
			return *c.AgeSeconds < 100
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := &store{histories: map[string][]forecast.UsageHistory{}}
			l := profiles.NewLearner(s, "test")
			for age := 0.0; age <= 100; age += 5 {
				if sample := aged(age); c.meddle(l, &sample[0]) {
					l.Follow(sample)
				}
			}
			l.Follow(nil)
			err := l.Exchange(t.Context(), nil, noon)
			if histories := s.histories[profile]; c.shared && (err != nil || len(histories) != 1 || histories[0].Seconds != 100 || !slices.IsSorted(histories[0].Shares)) ||
				!c.shared && !errors.Is(err, profiles.ErrNotDue) {
				t.Errorf("it shared %v: %v", s.histories, err)
			}
		})
	}
}

func TestAProfileOutlastsAShortOutageAndNotALongOne(t *testing.T) {
	history := forecast.UsageHistory{}.With(0, 0.1).With(100, 0.9)
	s := &store{histories: map[string][]forecast.UsageHistory{profile: slices.Repeat([]forecast.UsageHistory{history}, 5)}}
	l := profiles.NewLearner(s, "test")
	at := func(d time.Duration, reads int, hasTrend bool) {
		t.Helper()
		_ = l.Exchange(t.Context(), aged(0), noon.Add(d)) // the reads tell
		if trend := l.WithTrends(aged(0))[0].Trend; s.reads != reads || (trend != nil) != hasTrend {
			t.Errorf("at %v: %d reads, and the trend %v", d, s.reads, trend)
		}
	}
	at(0, 1, true)
	at(3*time.Minute, 1, true)
	s.err = errors.New("down on purpose")
	at(6*time.Minute, 2, true)
	at(6*time.Minute+time.Second, 2, true)
	at(61*time.Minute, 3, false)
	s.err = nil
	at(62*time.Minute, 4, true)
	s.histories = nil
	at(68*time.Minute, 5, true)
	at(123*time.Minute, 6, false)
}
