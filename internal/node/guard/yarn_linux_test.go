package guard

import (
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/tests/tinynode"
)

func TestAsRootGuardKillsBeforeYARNsOwnLimitDoes(t *testing.T) {
	t.Parallel()
	node := tinynode.New(t, 4*nodeSize)
	g := guarding(t, node)
	g.Configure(settings(true))
	g.waitUntilItListens()
	node.LimitYARN(nodeSize) // as a NodeManager does that starts after the agent

	node.Daemon().Do("anon 100")
	expendable, important := node.Limited(0).Do("anon 60"), node.Limited(0).Do("anon 60")
	time.Sleep(sizeIntervalFar + settle)
	wantAlive(t, expendable, important)

	important.Do("anon 60")
	g.wantVictims(expendable.ID)
	wantAlive(t, important)
	e := g.event(0)
	if r := e.Reading; !strings.HasPrefix(e.Plan.Reason, "YARN's own cgroup uses") || r.YARNLimit != nodeSize || r.Physical.Memory != 4*nodeSize || *r.NodeUsage.Memory < 220 {
		t.Errorf("event = %+v", e)
	}
}

func TestAsRootShortageAtBothLimitsCostsOneVictim(t *testing.T) {
	t.Parallel()
	node := tinynode.New(t, nodeSize)
	node.LimitYARN(nodeSize - 4)
	g := guarding(t, node)
	g.Configure(settings(true))
	expendable, other, important := node.Limited(0).Do("anon 60"), node.Limited(0).Do("anon 30"), node.Limited(0).Do("anon 30")
	important.Do("anon 50")
	g.wantVictims(expendable.ID)
	wantAlive(t, other, important)
}

func TestAsRootKillAtYARNsOwnLimitIsAShortage(t *testing.T) {
	t.Parallel()
	node := tinynode.New(t, nodeSize)
	node.LimitYARN(64)
	g := guarding(t, node)
	b := settings(false)
	b.Rules.Eviction.Critical = 2 // so that only the kernel can say
	g.Configure(b)
	g.waitUntilItListens()
	node.Limited(128).Try("anon 100")
	if e := g.kernelKill(); !e.Short || e.AtOwnLimit.ID != "" {
		t.Errorf("event = %+v, want it Short", e)
	}
}
