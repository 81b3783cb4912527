package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// TestNoEvictionThatWouldNotHelp puts a node under each load that only looks like a reason to evict.
func TestNoEvictionThatWouldNotHelp(t *testing.T) {
	t.Parallel()
	usual := tuning{taints: "left_threshold: 60%, sustain: 2s, hold: 3s"}
	s, _ := pressureFixture(t, usual, "")
	spin := filepath.Join(s.Dir, "spin")
	batch := s.run(hadoop.Job{Containers: 4}, "-spin", spin)
	vip := s.runProtected()
	everyone := append([]hog{vip}, batch.each...)
	expectNoVictims := func() {
		s.expectQuiet(everyone...)
		s.expectVictims()
		s.expectKernelKills(0)
	}

	s.Step(t, "a CPU spike costs nothing of the baseline", func(t *testing.T) {
		stack.Check(t, os.WriteFile(spin, nil, 0o644))
		// A busy machine may have little more than this to give. The agent reports each change of its settings.
		for try := 0; s.status().Last == nil || s.status().Last.Decision.CPU != capacitywire.Dropoff; try++ {
			if try == 20 {
				t.Fatalf("the CPU is not over its threshold: %+v", s.status().Last)
			}
			s.retune(tuning{cpu: fmt.Sprintf("overcommit_threshold: 2%%, dropoff_threshold: 4.%02d%%", try)})
			time.Sleep(3 * time.Second)
		}
		s.Throughout(quietPeriod, "the node is at its baseline", s.atBaseline)
		expectNoVictims()
		stack.Check(t, os.Remove(spin))
		s.retune(usual)
		s.Eventually("the node is open", s.open)
	})

	s.Step(t, "a large file is written, and read twice", func(t *testing.T) {
		// With what else runs, it is more than the node can cache.
		size := percent(85)
		writer := s.run(hadoop.Job{Containers: 1}, "-write", fmt.Sprint(int64(size)))
		files := stack.Must(filepath.Glob(filepath.Join(s.YARN.NodeManager.LocalDir(), "usercache/*/appcache", writer.ID, "hog-*/data")))(t)
		if len(files) != 1 || stack.Must(os.Stat(files[0]))(t).Size() != size.Bytes() {
			t.Fatalf("the job has written %v", files)
		}
		stack.Check(t, s.startOutsideYARN("cat", files[0], files[0]).Wait())
		expectNoVictims()
		stack.Check(t, writer.Kill(t.Context()))
	})

	s.Step(t, "a hog outside YARN closes and taints the node, and does not empty it", func(*testing.T) {
		mib := percent(critical) - *s.snapshot().NodeUsage.Memory
		outsider := s.startOutsideYARN(s.Hog, "-memory", fmt.Sprint(int64(mib)))
		s.Eventually("the node is over the critical level", func() bool { return *s.snapshot().NodeUsage.Memory > percent(87) })
		s.Eventually("the node is tainted and closed", func() bool { return s.closed() && s.tainted(capacitywire.LowResourceTaint) })
		expectNoVictims()
		outsider.Kill()
		s.Eventually("the node is well and open", func() bool { return s.open() && len(s.status().Taints) == 0 })
	})

	s.Step(t, "usage that hovers at the dropoff threshold never grows the node", func(t *testing.T) {
		high := s.press(vip, 50+swing)
		s.Eventually("the node has shrunk", func() bool { return !s.open() })
		before := len(s.audited(audit.Agent, eventwire.ActionResize, eventwire.Done))
		s.hover(vip, high)
		for _, r := range s.audited(audit.Agent, eventwire.ActionResize, eventwire.Done)[before:] {
			if r.To.Memory > r.From.Memory {
				t.Errorf("the node flaps: %+v", r.Event)
			}
		}
		s.expectVictims()
	})

	victim := batch.each[0]
	s.Step(t, "usage that hovers at the eviction threshold evicts once", func(*testing.T) {
		s.hold(vip, idle)
		s.hold(victim, percent(18))
		high := s.press(vip, 60+swing)
		s.awaitEviction(victim.id, eventwire.StageContainers, eventwire.BySignal)
		s.hover(vip, high)
		s.expectVictims(victim.id)
	})

	s.Step(t, "the victim, submitted again, lands on another node", func(t *testing.T) {
		s.hold(vip, s.press(vip, 50+swing))
		s.Eventually("the node is closed", s.closed)
		again := s.Submit(1, request)
		launches := func() []hadoop.Launch { return stack.Must(again.Launches())(t) }
		s.Throughout(3*time.Second, "it waits for room", func() bool { return stack.Must(again.Status(t.Context()))(t).Running == 0 })
		second := stack.Must(s.YARN.AddNodeManager(t.Context(), hadoop.NodeOptions{}))(t)
		s.Eventually("it runs", func() bool { return len(launches()) > 0 })
		if got := launches()[0].Node; got != second.ID() {
			t.Errorf("it runs on %s, want %s", got, second.ID())
		}
		s.expectVictims(victim.id)
	})
	s.replayAll("restraint")
}

// startOutsideYARN starts a process on the node that is no container. It ends with the step.
func (s fixture) startOutsideYARN(program string, args ...string) *process.Process {
	s.TB.Helper()
	p := stack.Must(process.Start(process.Spec{Name: program, Path: program, Args: args, Cgroup: s.Cgroup}))(s.TB)
	s.TB.Cleanup(p.Kill)
	return p
}

// swing is how far hovering usage goes to either side of a threshold, in percent of the node.
const swing = 4

// hover has a hog go down from an amount and up again, slowly enough for the agent to see each.
func (s fixture) hover(h hog, high wire.MiB) {
	s.TB.Helper()
	for range 3 {
		for _, mib := range []wire.MiB{high - percent(2*swing), high} {
			s.dial(h, mib)
			time.Sleep(3 * time.Second)
		}
	}
}
