package guard

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/tinynode"
)

func TestAsRootKillsTheCheapestAndNoMore(t *testing.T) {
	eachLayout(t, func(t *testing.T, node *tinynode.Node, layout tinynode.Layout) {
		g := guarding(t, node)
		g.Configure(settings(true))
		expendable, middling, important := node.Container(layout).Do("anon 70"), node.Container(layout).Do("anon 40"), node.Container(layout)
		important.Do("anon 70")

		g.wantVictims(expendable.ID)
		if signal := expendable.Wait(); signal != syscall.SIGKILL {
			t.Errorf("the victim ended by %v", signal)
		}
		wantAlive(t, middling, important)
		e := g.event(0)
		if e.Shadow || e.Escalated || len(e.Errors) > 0 || e.Plan.Method != eventwire.ByGuard || *e.Reading.NodeUsage.Memory < level || e.Reading.Containers != 3 {
			t.Errorf("event = %+v", e)
		}
		if g.Kills() != 1 {
			t.Errorf("Kills() = %d, want 1", g.Kills())
		}
		g.waitUntilNobodyIsDying()

		// The next shortage is a new one.
		important.Do("anon 60")
		g.wantVictims(expendable.ID, middling.ID)
	})
}

func TestAsRootUnarmedKillsNothing(t *testing.T) {
	eachLayout(t, func(t *testing.T, node *tinynode.Node, layout tinynode.Layout) {
		expendable, important := node.Container(layout).Do("anon 90"), node.Container(layout).Do("anon 90")
		g := guarding(t, node)
		refuses := func() {
			t.Helper()
			if err := g.Signal(expendable.Victim(90), syscall.SIGKILL); !errors.Is(err, ErrUnarmed) {
				t.Errorf("Signal() = %v, want ErrUnarmed", err)
			}
		}
		refuses()
		g.wantVictims()

		g.Configure(settings(false))
		refuses()
		g.wantVictims(expendable.ID)
		wantAlive(t, expendable, important)
		if !g.event(0).Shadow || g.Kills() != 0 || len(g.Dying().Held) != 0 {
			t.Errorf("event = %+v, Kills() = %d, Dying() = %v", g.event(0), g.Kills(), g.Dying())
		}

		g.Configure(settings(true))
		expendable.Wait()
		wantAlive(t, important)
	})
}

func TestAsRootPageCacheKillsNobody(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var info syscall.Statfs_t
	if check(t, syscall.Statfs(dir, &info)); info.Type == 0x01021994 {
		prereq.Missing(t, "TMPDIR on a disk, and not on tmpfs")
	}
	node := tinynode.New(t, nodeSize)
	g := guarding(t, node)
	g.Configure(settings(true))
	c := node.Container(tinynode.ByCgroup).Do("anon 100")

	// With the container's own memory, that is far over the level, and it all fits.
	for _, verb := range []string{"write", "read", "read"} {
		c.Do(fmt.Sprint(verb, " 180 ", filepath.Join(dir, "shuffle")))
	}
	g.wantVictims()
	// This does not fit, but a file of holes needs no disk, which might stall.
	holes := filepath.Join(dir, "holes")
	c.Do("write 1 " + holes)
	check(t, syscall.Truncate(holes, nodeSize.Bytes()))
	c.Do(fmt.Sprint("read ", int(nodeSize), " ", holes))
	g.wantVictims()

	// Any threshold on usage has long been crossed, so only the poll can see this.
	c.Try("anon 80")
	g.wantVictims(c.ID)
}

func TestAsRootClaimAndGuardTakeOneVictimBetweenThem(t *testing.T) {
	eachLayout(t, func(t *testing.T, node *tinynode.Node, layout tinynode.Layout) {
		g := guarding(t, node)
		g.Configure(settings(true))
		expendable, claimed, grower := node.Container(layout).Do("anon 40"), node.Container(layout).Do("anon 70").Do("deaf"), node.Container(layout)
		before := g.Dying()
		if !g.Claim(before.Generation, []eventwire.Victim{claimed.Victim(70)}) {
			t.Fatal("the first claim was refused")
		}
		if g.Claim(before.Generation, []eventwire.Victim{expendable.Victim(40)}) {
			t.Error("a second claim on the same reading was granted")
		}
		check(t, g.Signal(claimed.Victim(70), syscall.SIGTERM))
		g.wantVictims()
		wantAlive(t, claimed)

		grower.Do("anon 70")
		g.wantVictims(claimed.ID)
		claimed.Wait()
		wantAlive(t, expendable, grower)
		if !g.event(0).Escalated {
			t.Errorf("event = %+v, want it Escalated", g.event(0))
		}
		g.waitUntilNobodyIsDying()

		// The other way round: the guard's kill voids a choice that was made before it.
		before = g.Dying()
		grower.Do("anon 55")
		expendable.Wait()
		if g.Claim(before.Generation, []eventwire.Victim{grower.Victim(125)}) {
			t.Error("a claim from before the guard's kill was granted")
		}
	})
}

func TestAsRootVictimThatEndsLeavesTheList(t *testing.T) {
	eachLayout(t, func(t *testing.T, node *tinynode.Node, layout tinynode.Layout) {
		g := guarding(t, node)
		g.Configure(settings(true))
		c := node.Container(layout).Do("anon 60")
		g.Claim(g.Dying().Generation, []eventwire.Victim{c.Victim(5)})
		tinynode.Eventually(t, "its real size", func() bool { return g.Dying().Held[c.ID] >= 55 })
		check(t, g.Signal(c.Victim(60), syscall.SIGTERM))
		if signal := c.Wait(); signal != syscall.SIGTERM {
			t.Errorf("it ended by %v", signal)
		}
		ended := time.Now()
		if g.waitUntilNobodyIsDying(); time.Since(ended) > claimTimeout*9/10 {
			t.Error("the claim lapsed, and its victim's end went unseen")
		}
		if err := g.Signal(c.Victim(60), syscall.SIGKILL); !errors.Is(err, host.ErrNoProcess) {
			t.Errorf("Signal() = %v, want ErrNoProcess", err)
		}
	})
}

func TestAsRootVictimWhoseCgroupIsRemovedIsGone(t *testing.T) {
	t.Parallel()
	node := tinynode.New(t, nodeSize)
	containers, c := node.Containers(nil, node.Hierarchy), node.Container(tinynode.ByCgroup)
	containers.Read([]host.ContainerRef{c.Ref()})
	c.Remove()
	if left, err := containers.Ending(c.Ref()); err != nil || !left.Gone {
		t.Errorf("Remains() = %+v, %v", left, err)
	}
}

func TestNodeThatIsAProcessTree(t *testing.T) {
	t.Parallel()
	// The one process stands for both the NodeManager and its container.
	dir, c := t.TempDir(), tinynode.Start(t, os.Args[0])
	node, err := host.Open(host.Options{PIDFile: tinynode.WritePIDFile(t, dir, id(2), c.PID())})
	check(t, err)
	g, b := start(t, node, []string{dir}, ""), settings(true)
	b.Physical = nodeSize
	g.Configure(b)
	c.Do("anon 120")
	g.wantVictims()
	c.Try("anon 60")
	g.wantVictims(id(2))
}

func TestAsRootHogOutsideYARNDoesNotEmptyTheNode(t *testing.T) {
	eachLayout(t, func(t *testing.T, node *tinynode.Node, layout tinynode.Layout) {
		g := guarding(t, node)
		g.Configure(settings(true))
		first, second, hog := node.Container(layout).Do("anon 20"), node.Container(layout).Do("anon 20"), node.Daemon()
		hog.Do("anon 140")
		g.wantVictims()
		hog.Do("anon 60")
		g.wantVictims()
		wantAlive(t, first, second, hog)
	})
}
