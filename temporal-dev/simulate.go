package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/temporal-dev/internal/hosted"
	"github.com/headroom-scheduler/headroom/temporal-dev/simulation"
	"github.com/headroom-scheduler/headroom/temporal-dev/simulation/agents"
)

const (
	// fallbackNodes is how many nodes are simulated where the demo cannot run.
	fallbackNodes = 10
	// A small fleet sends its totals each minute, so that `fleet report` soon has something to show.
	smallFleet     = 500
	statusInterval = 10 * time.Second
)

// simulated is what a simulation did. It has the demo's fields, as sums over its nodes.
type simulated struct {
	Simulated     bool     `json:"simulated"`
	Nodes         int      `json:"nodes"`
	Stranded      int      `json:"stranded_nodes"`
	Baseline      wire.MiB `json:"baseline_mb"`
	PeakCapacity  wire.MiB `json:"peak_capacity_mb"`
	PeakAllocated wire.MiB `json:"peak_allocated_mb"`
	FinalCapacity wire.MiB `json:"final_capacity_mb"`
	simulation.Outcomes
}

func (r *simulated) add(s simulation.Status) {
	r.Nodes, r.Stranded, r.Baseline = s.Started, len(s.Stranded), s.Baseline
	r.PeakCapacity, r.PeakAllocated = max(r.PeakCapacity, s.Capacity), max(r.PeakAllocated, s.Allocated)
}

func (r *simulated) describe(w io.Writer) {
	fmt.Fprintf(w, "\nsimulated nodes\t%d, of which %d stranded\n", r.Nodes, r.Stranded)
	fmt.Fprintf(w, "baseline\t%v\n", r.Baseline)
	fmt.Fprintf(w, "peak capacity\t%v\n", r.PeakCapacity)
	fmt.Fprintf(w, "peak allocated\t%v\n", r.PeakAllocated)
	fmt.Fprintf(w, "final capacity\t%v\n", r.FinalCapacity)
	fmt.Fprintf(w, "containers\t%d finished, %d evicted\n", r.ContainersFinished, r.Evictions)
	fmt.Fprintf(w, "kernel OOM kills\t%d\n", r.KernelOOMKills)
}

// simulate runs the agents, and says every so often how their nodes are doing.
func simulate(ctx context.Context, o options, at addresses, out io.Writer, abort <-chan struct{}) (*simulated, error) {
	var last bytes.Buffer
	cmd := agents.Command()
	cmd.SetOut(&last)
	running, err := hosted.Start(cmd, at.Config, filepath.Join(filepath.Dir(at.Config), "agent.log"),
		"--nodes", strconv.Itoa(o.simulate), "--seed", strconv.FormatUint(o.seed, 10))
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(out, "Simulating %d nodes. Their agents, workflows and Redis are real; their YARN, kernel and containers are made up.\n\n", o.simulate)

	result := &simulated{Simulated: true}
	err = follow(ctx, o.duration, at.ResourceManager, out, result, running.Done(), abort)
	fmt.Fprintln(out, "stopping the agents, which give the extra capacity back")
	if err := errors.Join(err, running.Stop()); err != nil {
		return nil, err
	}
	var final simulation.Status
	if err := json.Unmarshal(last.Bytes(), &final); err != nil {
		return nil, fmt.Errorf("read the simulation's last status: %w", err)
	}
	result.FinalCapacity, result.Outcomes = final.Capacity, final.Outcomes
	return result, nil
}

// follow reads the simulation until the time is up, which counts from when every agent has started.
func follow(ctx context.Context, duration time.Duration, address string, out io.Writer, result *simulated, agentsDone, workerDone <-chan struct{}) error {
	var timeUp <-chan time.Time
	var status simulation.Status
	var unanswered error
	for polls, lines := time.Tick(time.Second), time.Tick(statusInterval); ; {
		select {
		case <-polls:
			var s simulation.Status
			if s, unanswered = simulation.ReadStatus(ctx, address, time.Now()); unanswered == nil {
				status = s
				result.add(s)
			}
			if timeUp == nil && duration > 0 && status.Nodes > 0 && status.Started == status.Nodes {
				timeUp = time.After(duration)
			}
		case <-lines:
			if unanswered != nil {
				fmt.Fprintf(out, "%s  %v\n", time.Now().Format(time.TimeOnly), unanswered)
				continue
			}
			fmt.Fprintf(out, "%s  simulated: %d of %d agents run, %d stranded; %d nodes are over their baseline; %.2f times the baseline is allocated\n",
				time.Now().Format(time.TimeOnly), status.Started, status.Nodes, len(status.Stranded), status.Over,
				float64(status.Allocated)/float64(max(1, status.Baseline)))
		case <-timeUp:
			return nil
		case <-ctx.Done():
			return nil
		case <-agentsDone:
			return errors.New("the agents ended early")
		case <-workerDone:
			return errors.New("the worker ended early")
		}
	}
}
