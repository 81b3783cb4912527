package host

import (
	"log/slog"
	"strings"
	"testing"
)

// A fixture's file that is missing cannot be watched, which stands for any refusal.
func TestARefusedWatchOfMemoryEventsIsTold(t *testing.T) {
	for name, test := range map[string]struct {
		files   files
		refused bool
	}{
		"granted": {files{"unified/pod/memory.events": "oom 0\n", "unified/pod/cgroup.events": ""}, false},
		"refused": {files{"unified/pod/cgroup.events": ""}, true},
	} {
		t.Run(name, func(t *testing.T) {
			node := newFixture(t, nodeV2.with(test.files)).open(Options{Cgroup: "/pod"})
			var logged strings.Builder
			limits := node.LimitKills("/pod", slog.New(slog.NewTextHandler(&logged, nil)))
			defer limits.Close()
			limits.Look()
			if want := map[bool]int{true: 1}[test.refused]; strings.Count(logged.String(), "memory.events") != want {
				t.Errorf("the log has %q, want %d warnings", logged.String(), want)
			}

			alarm, err := NewAlarm()
			check(t, err)
			defer alarm.Forget(node)
			if granted, err := alarm.Set(node, 100); granted == test.refused || (err != nil) != test.refused {
				t.Errorf("Set() = %v, %v", granted, err)
			}
		})
	}
}
