package faults

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/faults/plan"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

const (
	// idle is what a hog holds until it is pressed.
	idle wire.MiB = 10
	// backlog outlasts any run.
	backlog = 2000
)

// load is a job with a backlog of hogs, of which some can be made to press the node.
type load struct {
	*stack.Stack
	node *host.Node
	dial string
	job  *hadoop.Application
	// nodeID is the id of the NodeManager on which the job's master runs.
	nodeID string
}

func newLoad(s *stack.Stack) *load {
	l := &load{Stack: s, node: stack.Must(host.Open(host.Options{Cgroup: s.Cgroup.Path()}))(s.TB), dial: filepath.Join(s.Dir, "dial")}
	l.keepUp()
	return l
}

// keepUp replaces a job that has lost its master with the NodeManager.
func (l *load) keepUp() {
	if l.nodeID == l.NodeManager.ID() {
		return
	}
	if l.job != nil {
		stack.Check(l.TB, l.job.Kill(l.TB.Context()))
	}
	l.nodeID = l.NodeManager.ID()
	// Few hogs end by themselves just when they are pressed. A victim outlasts its grace,
	// so an eviction takes long enough for faults to fall into it.
	l.job = l.Submit(backlog, wire.Size{Memory: 256, VCores: 1},
		"-memory", fmt.Sprint(int64(idle)), "-lifetime", "2m-15m", "-linger", "10s", "-control", l.dial)
}

// hogs lists the running containers but for the master, oldest first.
func (l *load) hogs(ctx context.Context) (ids []string, err error) {
	listed, err := l.NodeManager.Client().Containers(ctx)
	for _, c := range listed {
		if c.App == l.job.ID && c.State.Running() && !strings.HasSuffix(c.ID, "_000001") {
			ids = append(ids, c.ID)
		}
	}
	slices.Sort(ids)
	return ids, err
}

// press has some hogs take what brings the node to a round's level. That is under the
// node's limit, so the kernel has no reason to kill, even while there is no agent.
func (l *load) press(ctx context.Context, round plan.Round) (release func() error, err error) {
	hogs, err := l.hogs(ctx)
	if err != nil {
		return nil, err
	}
	if round.Newest > 0 {
		slices.Reverse(hogs)
	}
	if hogs = hogs[:min(len(hogs), max(1, round.Newest))]; len(hogs) == 0 {
		return nil, errors.New("no hog runs")
	}
	reading, err := l.node.Read()
	if err != nil {
		return nil, err
	}
	set := func(each wire.MiB) (err error) {
		for _, id := range hogs {
			err = errors.Join(err, os.WriteFile(l.dial+"."+id, fmt.Append(nil, int64(each)), 0o644))
		}
		return err
	}
	return func() error { return set(idle) }, set(idle + (usageAt(round.Level)-reading.Used)/wire.MiB(len(hogs)))
}

func usageAt(level plan.Level) wire.MiB { return physical.Memory * wire.MiB(level) / 100 }

// under reports whether the node is known to use less than an amount.
func (l *load) under(amount wire.MiB) bool {
	reading, err := l.node.Read()
	return err == nil && reading.Used < amount
}
