package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
)

// Result is what the demo did. Its sizes come from the ResourceManager, not from Headroom.
type Result struct {
	Node               string   `json:"node"` // "cgroup" or "processes"
	Physical           wire.MiB `json:"physical_mb"`
	Baseline           wire.MiB `json:"baseline_mb"`
	PeakCapacity       wire.MiB `json:"peak_capacity_mb"`
	PeakAllocated      wire.MiB `json:"peak_allocated_mb"`
	FinalCapacity      wire.MiB `json:"final_capacity_mb"`
	PeakContainers     int      `json:"peak_containers"`
	ContainersFinished int      `json:"containers_finished"`
	Evictions          int      `json:"evictions"`
	KernelOOMKills     int      `json:"kernel_oom_kills"`
}

// Describe writes the result as a table.
func (r Result) Describe(w io.Writer) {
	fmt.Fprintf(w, "\nbaseline\t%v\n", r.Baseline)
	fmt.Fprintf(w, "peak capacity\t%v\n", r.PeakCapacity)
	fmt.Fprintf(w, "peak allocated\t%v, %.2f times the baseline\n", r.PeakAllocated, float64(r.PeakAllocated)/float64(r.Baseline))
	fmt.Fprintf(w, "final capacity\t%v\n", r.FinalCapacity)
	fmt.Fprintf(w, "containers\t%d finished, %d evicted, at most %d at once\n", r.ContainersFinished, r.Evictions, r.PeakContainers)
	fmt.Fprintf(w, "kernel OOM kills\t%d\n", r.KernelOOMKills)
}

const statusInterval = 30 * time.Second

// watch follows the node from outside, through YARN and the agent's audit log.
type watch struct {
	cluster   *hadoop.Cluster
	jobs      stream
	decisions decisions
	out       io.Writer
	result    Result
}

func (w *watch) read(ctx context.Context) (yarn.Node, error) {
	node, err := w.cluster.ResourceManager.Client().Node(ctx, w.cluster.NodeManager.ID())
	r := &w.result
	r.PeakCapacity, r.PeakAllocated = max(r.PeakCapacity, node.Capacity.Memory), max(r.PeakAllocated, node.Allocated.Memory)
	r.PeakContainers = max(r.PeakContainers, node.Containers)
	return node, err
}

// begin reads the baseline, before there is an agent, and submits the first job.
func (w *watch) begin(ctx context.Context) error {
	node, err := w.read(ctx)
	if err != nil {
		return err
	}
	w.result.Baseline = node.Capacity.Memory
	fmt.Fprintln(w.out, "submitting a job")
	return w.jobs.feed(ctx)
}

// follow prints what happens until the time is up or something stops.
func (w *watch) follow(ctx context.Context, o Options, agentDone <-chan struct{}) error {
	var timeUp <-chan time.Time
	if o.Duration > 0 {
		timeUp = time.After(o.Duration)
	}
	polls, statuses := time.Tick(time.Second), time.Tick(statusInterval)
	var node yarn.Node
	for {
		var err error
		select {
		case <-polls:
			if node, err = w.read(ctx); err == nil {
				err = errors.Join(w.jobs.feed(ctx), w.decisions.print(w.out))
			}
		case <-statuses:
			fmt.Fprintf(w.out, "%s  YARN runs %d containers with %v, on a node configured for %v\n",
				time.Now().Format(time.TimeOnly), node.Containers, node.Allocated.Memory, w.result.Baseline)
		case <-timeUp:
			return nil
		case <-ctx.Done():
			return nil
		case <-agentDone:
			return errors.New("the agent ended early")
		case <-o.Abort:
			return errors.New("the worker ended early")
		}
		if err != nil && ctx.Err() == nil {
			return err
		}
	}
}

// end takes the last figures, once the agent has stopped.
func (w *watch) end(ctx context.Context, n *node) (Result, error) {
	node, readErr := w.read(ctx)
	r := w.result
	r.Node, r.Physical, r.FinalCapacity = n.scope(), physical, node.Capacity.Memory
	var countErr, killsErr error
	r.ContainersFinished, r.Evictions, countErr = w.jobs.countExits()
	r.KernelOOMKills, killsErr = n.oomKills()
	return r, errors.Join(readErr, countErr, killsErr, w.decisions.print(w.out))
}
