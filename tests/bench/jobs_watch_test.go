package bench

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

const (
	watchInterval = time.Second
	printInterval = 15 * time.Second
)

// nodeUse is what a node did during a phase. Memory is anonymous resident memory.
type nodeUse struct {
	Executors float64 `json:"mean_executors"`
	// These are shares of an executor's request, over every executor and second, its start included.
	ExecutorShare       float64 `json:"executor_memory_share_mean"`
	ExecutorShareMedian float64 `json:"executor_memory_share_median"`

	PeakMemory float64 `json:"node_memory_share_peak"`
	CPU        float64 `json:"node_cpu_share_mean"`
	// MachineCPU includes the ResourceManager, the storage, Headroom and whatever else runs.
	MachineCPU float64 `json:"machine_cpu_share_mean"`

	MinCapacity wire.MiB `json:"min_capacity_mb"`
	MaxCapacity wire.MiB `json:"max_capacity_mb"`
}

// nodeSample is read from /proc, and not from the agent, so that it is the same in every way.
type nodeSample struct {
	at        time.Time
	memory    float64   // as a share of the node
	executors []float64 // each one's memory, as a share of its request
	// These are CPU seconds so far.
	cpu, machineCPU float64
}

// cpuSince returns the shares of all cores that the node and the machine have used.
func (s nodeSample) cpuSince(earlier nodeSample) (node, machine float64) {
	available := s.at.Sub(earlier.at).Seconds() * float64(runtime.NumCPU())
	return (s.cpu - earlier.cpu) / available, (s.machineCPU - earlier.machineCPU) / available
}

// nodeWatch samples the node during one phase.
type nodeWatch struct {
	way        jobsWay
	phase      string
	began      time.Time
	samples    []nodeSample
	capacities []wire.MiB
	// cpuOf has the CPU seconds of each process of the latest sample.
	cpuOf map[int]float64
}

func newNodeWatch(way jobsWay, phase string) *nodeWatch {
	w := &nodeWatch{way: way, phase: phase, began: time.Now()}
	w.sample()
	return w
}

// until samples the node, and now and then prints a line, until the channel is closed.
func (w *nodeWatch) until(over <-chan struct{}) {
	tick := time.NewTicker(watchInterval)
	defer tick.Stop()
	for printed := w.samples[0]; ; {
		select {
		case <-over:
			return
		case <-tick.C:
		}
		now := w.sample()
		// A ResourceManager that is slow to answer must not hold up the end of the phase.
		ctx, cancel := context.WithTimeout(w.way.TB.Context(), 2*watchInterval)
		rm := w.way.YARN.ResourceManager.Client()
		node, err := rm.Node(ctx, w.way.NodeManager.ID())
		if err == nil {
			w.capacities = append(w.capacities, node.Capacity.Memory)
		}
		if err == nil && now.at.Sub(printed.at) > printInterval-watchInterval/2 {
			if load, err := rm.Load(ctx); err == nil {
				cpu, machineCPU := now.cpuSince(printed)
				fmt.Printf("%-8s %-6s %3.0fs  capacity %5d  allocated %5d  pending %5d  executors %2d at %2.0f%%  memory %2.0f%%  cpu %3.0f%%  machine %3.0f%%\n",
					w.way.name, w.phase, now.at.Sub(w.began).Seconds(), int64(node.Capacity.Memory), int64(node.Allocated.Memory), int64(load.Pending.Memory),
					len(now.executors), 100*meanOf(now.executors), 100*now.memory, 100*cpu, 100*machineCPU)
				printed = now
			}
		}
		cancel()
	}
}

func (w *nodeWatch) sample() nodeSample {
	tb := w.way.TB
	machine := stack.Must(stack.Must(procfs.NewDefaultFS())(tb).Stat())(tb).CPUTotal
	s := nodeSample{at: time.Now(), machineCPU: machine.User + machine.Nice + machine.System + machine.IRQ + machine.SoftIRQ}
	if n := len(w.samples); n > 0 {
		s.cpu = w.samples[n-1].cpu
	}
	cpuOf := map[int]float64{}
	for field := range strings.FieldsSeq(string(stack.Must(os.ReadFile(filepath.Join(w.way.Cgroup.Dir(), "cgroup.procs")))(tb))) {
		proc, err := procfs.NewProc(stack.Must(strconv.Atoi(field))(tb))
		if err != nil {
			continue // It has just ended.
		}
		stat, statErr := proc.Stat()
		status, statusErr := proc.NewStatus()
		if statErr != nil || statusErr != nil {
			continue
		}
		cpuOf[proc.PID] = stat.CPUTime()
		s.cpu += stat.CPUTime() - w.cpuOf[proc.PID]
		s.memory += float64(status.RssAnon) / float64(jobsNode.Bytes())
		if args, _ := proc.CmdLine(); slices.Contains(args, "org.apache.spark.executor.YarnCoarseGrainedExecutorBackend") {
			s.executors = append(s.executors, float64(status.RssAnon)/float64(executorRequest.Bytes()))
		}
	}
	w.samples, w.cpuOf = append(w.samples, s), cpuOf
	return s
}

func (w *nodeWatch) summary() (use nodeUse) {
	var shares []float64
	for _, s := range w.samples {
		shares = append(shares, s.executors...)
		use.PeakMemory = max(use.PeakMemory, hundredths(s.memory))
	}
	if slices.Sort(shares); len(shares) > 0 {
		use.Executors = hundredths(float64(len(shares)) / float64(len(w.samples)))
		use.ExecutorShare, use.ExecutorShareMedian = hundredths(meanOf(shares)), hundredths(shares[len(shares)/2])
	}
	if len(w.capacities) > 0 {
		use.MinCapacity, use.MaxCapacity = slices.Min(w.capacities), slices.Max(w.capacities)
		cpu, machineCPU := w.samples[len(w.samples)-1].cpuSince(w.samples[0])
		use.CPU, use.MachineCPU = hundredths(cpu), hundredths(machineCPU)
	}
	return use
}

func meanOf(values []float64) (mean float64) {
	for _, value := range values {
		mean += value / float64(len(values))
	}
	return mean
}

func hundredths(value float64) float64 { return math.Round(100*value) / 100 }
