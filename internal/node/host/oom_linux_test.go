package host

import (
	"fmt"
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

// Only the victim's own cgroup counts a kill on v1, and YARN removes that cgroup.
func TestKillsOnV1AreAddedUpOverTheNode(t *testing.T) {
	kills := func(dir string, count int) files {
		return files{"memory/pod/nm" + dir + "/memory.oom_control": fmt.Sprintf("oom_kill_disable 0\nunder_oom 0\noom_kill %d\n", count)}
	}
	f := newFixture(t, nodeV1.with(kills("/yarn", 0), kills("/yarn/a", 5), files{"proc/vmstat": "oom_kill 5\n"}))
	counter := f.open(Options{Cgroup: "/pod/nm"}).OOMCounter()
	for i, step := range []struct {
		what   string
		change files
		inNode int
	}{
		{"a kill elsewhere on the machine", nil, 0},
		{"kills at two depths", kills("", 1).with(kills("/yarn/a", 7)), 3},
		{"a kill in a new container, while another goes", kills("/yarn/b", 1).with(files{"memory/pod/nm/yarn/a": absent}), 1},
		{"a kill in a container that is launched again", kills("/yarn/a", 1), 1},
		{"a count that cannot be read", files{"memory/pod/nm/yarn/b/memory.oom_control": ""}, 0},
		{"that count, read again", kills("/yarn/b", 2), 1},
	} {
		f.write(files{"proc/vmstat": fmt.Sprintln("oom_kill", 5+3*(i+1))}.with(step.change))
		if got, want := counter.Count(), (OOMs{InNode: step.inNode, OnMachine: 3}); got != want {
			t.Errorf("after %s, Count() = %+v, want %+v", step.what, got, want)
		}
	}
}
