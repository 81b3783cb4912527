// Package demo overcommits a real YARN node, a few GiB of this machine, under a
// stream of containers that use about 40% of the memory that they ask for.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/nodeagent"
	"github.com/headroom-scheduler/headroom/temporal-dev/internal/hosted"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
)

// At the default cap of 1.5 times its memory, the node runs eight containers and their
// master. It has room for them even if all draw the most, so the kernel kills none.
const physical = 3 * wire.GiB

var (
	baseline = wire.Size{Memory: 2560, VCores: 16}
	request  = wire.Size{Memory: 512, VCores: 1}
)

// Options describe a demo.
type Options struct {
	Dir string
	// Config is the stack's config file. The demo adds the node to it.
	Config string
	// Duration is zero to run until the context ends.
	Duration time.Duration
	Seed     uint64
	Out      io.Writer
	// Abort ends the demo early when it is closed.
	Abort <-chan struct{}
}

// Check says what this machine lacks for the demo, if anything.
func Check(ctx context.Context) error {
	if runtime.GOOS != "linux" {
		return fmt.Errorf("it needs Linux, and this is %s", runtime.GOOS)
	}
	if _, err := exec.LookPath("go"); err != nil {
		return errors.New("it builds its containers' program, so it needs go on PATH")
	}
	return hadoop.Check(ctx)
}

// Run runs the demo, and leaves nothing running.
func Run(ctx context.Context, o Options) (result Result, err error) {
	fmt.Fprintln(o.Out, "building the containers' program")
	hog, err := hadoop.BuildHog(ctx, o.Dir)
	if err != nil {
		return Result{}, cmp.Or(ctx.Err(), err)
	}
	node, err := newNode(o.Out)
	if err != nil {
		return Result{}, err
	}
	defer func() { err = errors.Join(err, node.remove()) }()
	cluster, err := hadoop.Start(ctx, hadoop.Options{Dir: o.Dir, NodeSize: baseline, Cgroup: node.cgroup, Progress: o.Out})
	if err != nil {
		return Result{}, cmp.Or(ctx.Err(), err)
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()

	w := &watch{cluster: cluster, out: o.Out, jobs: stream{cluster: cluster, hog: hog, seed: o.Seed}}
	w.decisions.skipExisting(audit.Path(o.Dir, audit.Agent))
	if err := w.begin(ctx); err != nil {
		return Result{}, cmp.Or(ctx.Err(), err)
	}
	if err := describeNode(o.Config, cluster, node); err != nil {
		return Result{}, err
	}
	agent, err := hosted.Start(nodeagent.Command(), o.Config, filepath.Join(o.Dir, "agent.log"))
	if err != nil {
		return Result{}, err
	}
	fmt.Fprintf(o.Out, "\nYARN (%s) has node \"demo\" at %v of its %v. Each container asks for %v.\n\n",
		cluster.ResourceManager.URL(), baseline.Memory, physical, request.Memory)

	err = w.follow(ctx, o, agent.Done())
	fmt.Fprintln(o.Out, "stopping the agent, which gives the extra capacity back")
	if err := errors.Join(err, agent.Stop()); err != nil {
		return Result{}, err
	}
	return w.end(context.WithoutCancel(ctx), node)
}

// describeNode adds the agent's settings to the stack's config. The pace suits
// containers that live for half a minute; the thresholds and the cap are the defaults.
// How full this machine's disk is should not decide how the demo goes.
func describeNode(file string, cluster *hadoop.Cluster, node *node) error {
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(f, `yarn: {conf_dir: %q}
node: {name: demo, %s}
agent: {listen: "", window: 10s}
policy: {mode: active, min_interval: 10s, warmup: 10s, disk: {threshold: off}}
`, cluster.ConfDir(), node.settings(cluster.NodeManager.PIDFile()))
	return errors.Join(err, f.Close())
}
