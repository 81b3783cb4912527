package guard

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/tests/tinynode"
)

// A timeline is a host of 1,000 MiB, made of files, with its level at 500. It holds states
// that a kernel passes through too quickly to test. Nothing in it can be signalled.
type timeline struct {
	*watch
	t     *testing.T
	root  string
	scans int
}

func newTimeline(t *testing.T) *timeline {
	l := &timeline{t: t, root: t.TempDir()}
	l.write("stat", "cpu  1 1 1 1 1 1 1 1\ncpu0 1\n")
	l.write("uptime", "1000.00 1.00\n")
	l.node(0, 0)
	node, err := host.Open(host.Options{Procfs: l.root})
	check(t, err)
	g, err := New(node, []string{l.root}, "", slog.New(slog.DiscardHandler))
	check(t, err)
	b := settings(true)
	describe := b.Describe
	b.Describe = func(c *policy.Container) {
		if describe(c); c.ID == id(3) {
			l.scans++
		}
	}
	g.Configure(b)
	l.watch = newWatch(g, g.node)
	return l
}

func id(n int) string { return fmt.Sprintf("container_1700000000000_0001_01_%06d", n) }

func (l *timeline) write(name, text string) {
	path := filepath.Join(l.root, name)
	check(l.t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(l.t, os.WriteFile(path, []byte(text), 0o644))
}

func (l *timeline) node(used, dirty int) {
	l.write("meminfo", fmt.Sprintf("MemTotal: %d kB\nMemFree: %d kB\nActive(file): 0 kB\nInactive(file): 0 kB\nSReclaimable: 0 kB\nDirty: %d kB\nWriteback: 0 kB\n",
		1000<<10, (1000-used)<<10, dirty<<10))
}

// container makes one of a single process, which is exiting if it shows no memory.
func (l *timeline) container(n, memory int) {
	flags, status := 4, ""
	if memory > 0 {
		flags, status = 0, fmt.Sprintf("RssAnon: %d kB\nRssShmem: 0 kB\n", memory<<10)
	}
	l.write(fmt.Sprint(n, "/stat"), fmt.Sprintf("%d (java) R 1 0 %[1]d 0 -1 %d 1 1 1 1 1 1 1 1 20 0 1 0 100 1 %d\n", n, flags, memory<<8))
	l.write(fmt.Sprint(n, "/status"), status)
	_ = os.Symlink(id(n), fmt.Sprint(l.root, "/", n, "/cwd"))
	tinynode.WritePIDFile(l.t, l.root, id(n), n)
}

func (l *timeline) killed(n int, memory wire.MiB) {
	l.list.recordKill(eventwire.Victim{Container: id(n), App: tinynode.App, Memory: memory}, true, time.Now())
}

// takes looks at the node once, and compares whom the guard tried to kill.
func (l *timeline) takes(what string, want ...string) {
	l.t.Helper()
	l.look(host.Wake{})
	var got []string
	for len(l.Events()) > 0 {
		for _, v := range (<-l.Events()).Plan.Victims {
			got = append(got, v.Container)
		}
	}
	if !slices.Equal(got, want) {
		l.t.Fatalf("%s: it took %v, want %v", what, got, want)
	}
}

// afterKill has a victim of 200 MiB, a survivor of 250, and 50 outside YARN.
func afterKill(t *testing.T) *timeline {
	l := newTimeline(t)
	l.container(2, 200)
	l.container(3, 250)
	l.node(500, 0)
	l.killed(2, 200)
	l.takes("the victim has not stirred")
	return l
}

func TestExitingVictimCountsForWhatItStillHolds(t *testing.T) {
	l := afterKill(t)
	l.container(2, 0)
	l.container(3, 300)
	l.node(550, 0)
	l.takes("it shows nothing, and has freed nothing")
	l.container(3, 440)
	l.node(590, 0)
	l.takes("it holds 100, and the rest stay under the level")
	l.container(3, 560)
	l.node(630, 0)
	l.takes("it holds 20, and the rest are over", id(3))
}

func TestVictimThatIsTooSlowNoLongerCounts(t *testing.T) {
	l := newTimeline(t)
	l.container(2, 450)
	l.container(3, 50)
	l.node(500, 0)
	l.killed(2, 450)
	l.takes("the victim has not stirred")
	l.container(3, 250)
	l.node(700, 0)
	l.takes("less than half of the room is used")
	l.container(3, 310)
	l.node(760, 0)
	l.takes("more than half is", id(3))
}

func TestFailedSignalIsReportedOnceAndFreesNothing(t *testing.T) {
	l := newTimeline(t)
	l.container(2, 300)
	l.container(3, 300)
	l.node(600, 0)
	l.look(host.Wake{})
	if e := <-l.Events(); e.Errors[id(2)] == nil || l.Dying().Stuck[id(2)] || l.Dying().Held[id(2)] > 0 {
		t.Errorf("event = %+v, and Dying() = %+v", e, l.Dying())
	}
	l.takes("the next is tried", id(3))
	l.takes("nobody is left")
}

func TestDirtyPagesKillOnlyWithStallsAndOneAtATime(t *testing.T) {
	l := newTimeline(t)
	l.container(2, 200)
	l.container(3, 200)
	l.node(400, 110)
	l.takes("no stalls")
	l.write("pressure/memory", "full avg10=60.00 avg60=0.00 avg300=0.00 total=5\n")
	l.takes("stalls", id(2))
	l.takes("the stalls are from before that")
	l.claimed, l.last = l.claimed.Add(-time.Minute), noVictim{}
	l.takes("they have outlasted it", id(3))
}

func TestNodeThatStaysOverTheLevelIsNotCountedAgainAndAgain(t *testing.T) {
	l := newTimeline(t)
	l.container(3, 10)
	began := time.Now()
	for i := range 200 {
		l.node(600+i%5, 0)
		l.takes("the pressure is from outside")
	}
	if most := 1 + int(time.Since(began)/recheckInterval); l.scans > most {
		t.Errorf("%d scans, want at most %d", l.scans, most)
	}
}

func TestUnknownKillsNobody(t *testing.T) {
	l := newTimeline(t)
	l.container(3, 600)
	check(t, os.Remove(l.root+"/3/cwd"))
	l.node(499, 0)
	l.takes("it is under the level")
	l.write("meminfo", "MemTotal: nonsense\n")
	l.takes("the node cannot be read")
	if l.paced > longestPoll/4 {
		t.Errorf("one failed read blinds it for %v", l.paced)
	}
	l.node(600, 0)
	l.takes("nothing proves that the process is the container's")
}
