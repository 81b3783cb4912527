package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// hog is one container, whose memory the test sets.
type hog struct{ id, dial string }

// idle is what a hog holds at first.
const idle wire.MiB = 20

// hogs is a job, and those of its containers that run on one node.
type hogs struct {
	*hadoop.Application
	dial string
	each []hog
}

// run starts a job, and waits until each of its containers holds its memory.
func (s fixture) run(job hadoop.Job, args ...string) hogs {
	s.TB.Helper()
	return s.await(s.start(job, args...), job.Containers)
}

func (s fixture) start(job hadoop.Job, args ...string) hogs {
	s.TB.Helper()
	dial := filepath.Join(stack.Must(os.MkdirTemp(s.Dir, "dial"))(s.TB), "mib")
	job.Request = request
	return hogs{Application: s.SubmitJob(job, append(args, "-memory", fmt.Sprint(int64(idle)), "-control", dial)...), dial: dial}
}

// await waits until so many of a job's containers hold their memory on the node, and lists them oldest first.
func (s fixture) await(h hogs, containers int) hogs {
	s.TB.Helper()
	s.Eventually("the job is launched", func() bool { return len(stack.Must(h.Launches())(s.TB)) >= containers })
	s.Eventually("the job's containers hold their memory", func() bool {
		h.each = nil
		for _, c := range s.snapshot().Containers {
			if c.App == h.ID && !c.Master && !c.Unranked && c.Usage.Memory != nil && *c.Usage.Memory >= idle {
				h.each = append(h.each, hog{c.ID, h.dial + "." + c.ID})
			}
		}
		return len(h.each) == containers
	})
	slices.SortFunc(h.each, func(a, b hog) int { return strings.Compare(a.id, b.id) })
	return h
}

// runProtected starts a container that only ExtremeKill may take. While it is the newest,
// YARN's preemption would take it first, so victims are signalled.
func (s fixture) runProtected() hog {
	s.TB.Helper()
	return s.run(hadoop.Job{Containers: 1, Tags: []string{"critical"}}).each[0]
}

func (s fixture) snapshot() policy.Snapshot {
	s.TB.Helper()
	return stack.Decode[policy.Snapshot](s.TB, s.Headroom("snapshot"))
}

func percent(share int) wire.MiB { return roomy.Memory * wire.MiB(share) / 100 }

func (s fixture) dial(h hog, mib wire.MiB) {
	s.TB.Helper()
	stack.Check(s.TB, os.WriteFile(h.dial, fmt.Append(nil, int64(mib)), 0o644))
}

// press has a hog take or free what brings the node to a level, and returns what it will hold.
func (s fixture) press(h hog, level int) wire.MiB {
	s.TB.Helper()
	now := s.snapshot()
	mib := percent(level) - *now.NodeUsage.Memory + heldBy(now, h)
	s.dial(h, mib)
	return mib
}

// hold has a hog hold an amount, and waits until it does.
func (s fixture) hold(h hog, mib wire.MiB) {
	s.TB.Helper()
	s.dial(h, mib)
	s.Eventually(fmt.Sprintf("%s holds %v", h.id, mib), func() bool {
		held := heldBy(s.snapshot(), h)
		return held >= mib && held < mib+2*idle
	})
}

func heldBy(now policy.Snapshot, h hog) wire.MiB {
	for _, c := range now.Containers {
		if c.ID == h.id && c.Usage.Memory != nil {
			return *c.Usage.Memory
		}
	}
	return 0
}
