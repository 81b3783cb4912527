package observe

import (
	"math"
	"slices"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// nodeSample is what the window needs of a reading.
type nodeSample struct {
	at      time.Time
	used    wire.MiB
	cpuTime time.Duration
}

type nodeSide struct {
	last    host.Reading
	samples []nodeSample // the window, oldest first
	err     error
}

// SampleNode reads the kernel. It makes no network call.
func (o *Observer) SampleNode() {
	o.sampling.Lock()
	defer o.sampling.Unlock()
	reading, err := o.Host.Read()
	now := o.Now()
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.node.err = err; err != nil {
		return
	}
	samples := o.node.samples
	if n := len(samples); n > 0 && now.Sub(samples[n-1].at) > nodeStale {
		samples = samples[:0] // what happened in the gap is not known
	}
	// One sample at or beyond the window's edge stays, to take a difference from.
	expired := 0
	for expired+1 < len(samples) && now.Sub(samples[expired+1].at) >= o.Window {
		expired++
	}
	o.node.last, o.node.samples = reading, append(slices.Delete(samples, 0, expired), nodeSample{now, reading.Used, reading.CPUTime})
}

func (o *Observer) describeNode(v *View) {
	samples := o.node.samples
	if v.HostErr = o.node.err; len(samples) == 0 {
		return
	}
	first, last, at := samples[0], o.node.last, samples[len(samples)-1].at
	s := &v.Snapshot
	s.Physical = o.Physical.Or(wire.Size{Memory: last.Memory, VCores: max(1, int(last.CPUs))})
	s.YARNLimit = last.YARNMemory
	if v.HostErr = staleness(o.node.err, at, v.Time, nodeStale); v.HostErr != nil {
		return
	}

	s.NodeUsage.Memory, s.Load, s.Stalls = new(last.Used), last.Load, last.Stalls
	if len(samples) > 1 {
		s.NodeUsage.VCores = new(cores(last.CPUTime-first.cpuTime, at.Sub(first.at)))
	}
	for _, sample := range samples {
		s.Peak = max(s.Peak, sample.used)
	}
	if !o.SharedPageCache {
		s.Dirty = last.Dirty
	}
}

// cores is CPU time over wall time, to a thousandth.
func cores(used, elapsed time.Duration) float64 {
	return math.Round(1000*float64(used)/float64(max(1, elapsed))) / 1000
}
