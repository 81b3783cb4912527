package guard

import (
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/cgroup"
	"github.com/headroom-scheduler/headroom/tests/tinynode"
)

// Each case ends with its container's cgroup removed, before anything has looked at it again.
func TestAsRootOnlyAKillForAContainersOwnLimitIsTiedToIt(t *testing.T) {
	t.Parallel()
	tests := []struct {
		name string
		end  func(*tinynode.Node, *tinynode.Process)
		tied bool
	}{
		{"it passes its own limit", func(_ *tinynode.Node, c *tinynode.Process) { c.Try("anon 100") }, true},
		{"YARN's cgroup runs out", func(n *tinynode.Node, c *tinynode.Process) { n.LimitYARN(32); c.Try("anon 100") }, false},
		{"the node runs out", func(n *tinynode.Node, c *tinynode.Process) { check(t, n.Cgroup.SetLimit(32)); c.Try("anon 100") }, false},
		{"it is killed with its limit full of page cache", func(_ *tinynode.Node, c *tinynode.Process) { c.Do("write 80 " + t.TempDir() + "/file") }, false},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			node := tinynode.New(t, nodeSize)
			limits := node.LimitKills(node.Hierarchy, slog.Default())
			defer limits.Close()
			container := node.Limited(64).Do("ping")
			node.Limited(64).Do("ping")
			limits.Look()

			tt.end(node, container)
			container.Remove()
			var got, want []cgroup.LimitKill
			for range 5 {
				got = append(got, limits.Look()...)
				time.Sleep(100 * time.Millisecond)
			}
			if tt.tied {
				want = []cgroup.LimitKill{{ID: container.ID, App: tinynode.App, Limit: 64}}
			}
			if !slices.Equal(got, want) {
				t.Errorf("kills = %v, want %v", got, want)
			}
		})
	}
}

func TestAsRootKillAtAContainersOwnLimitIsReportedOnce(t *testing.T) {
	t.Parallel()
	node := tinynode.New(t, nodeSize)
	earlier := node.Limited(32)
	earlier.Try("anon 64") // before the guard's time
	earlier.Wait()
	g := guarding(t, node)
	g.Configure(settings(true))
	g.waitUntilItListens()

	container := node.Limited(32).Do("ping")
	time.Sleep(100 * time.Millisecond)
	container.Try("anon 64")
	g.kernelKill()
	container.Remove()
	time.Sleep(2 * longestPoll)
	if events := g.events(); len(events) != 1 || events[0].Short || events[0].AtOwnLimit != (cgroup.LimitKill{ID: container.ID, App: tinynode.App, Limit: 32}) {
		t.Errorf("events = %+v, want one for %s", events, container.ID)
	}
}
