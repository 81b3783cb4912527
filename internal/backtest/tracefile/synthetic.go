package tracefile

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

const (
	syntheticPrefix   = "synthetic-"
	syntheticJobs     = 24
	syntheticInterval = 10 // seconds
)

// shapes give the share of its peak that a container uses at a share of its lifetime.
var shapes = []struct {
	name  string
	level func(done float64) float64
}{
	{"plateau", func(done float64) float64 { return min(1, 0.1+8*done) }},
	{"ramp", func(done float64) float64 { return 0.1 + 0.9*done }},
	{"sawtooth", func(done float64) float64 { return min(1, 0.1+8*done) * (0.6 + 0.4*math.Mod(7*done, 1)) }},
	{"late-spike", func(done float64) float64 { return 0.25 + 0.75*math.Floor(done+0.25) }},
}

type syntheticJob struct {
	name    string
	level   func(float64) float64
	request wire.Size
	// Typical for its containers: shares of the request, and seconds.
	peak, cpu, lifetime float64
}

// Synthetic makes up a trace. The same seed gives the same one, and every name in it says that it is synthetic.
func Synthetic(seed uint64, containers int) []Container {
	random := rand.New(rand.NewPCG(seed, 0))
	jobs := make([]syntheticJob, syntheticJobs)
	for i := range jobs {
		shape, size := shapes[i%len(shapes)], 1<<random.IntN(4)
		jobs[i] = syntheticJob{
			name: fmt.Sprintf("%s%s-%d", syntheticPrefix, shape.name, i/len(shapes)+1), level: shape.level,
			request: wire.Size{Memory: wire.MiB(size) * 2 * wire.GiB, VCores: max(1, size/2)},
			peak:    0.2 + 0.7*random.Float64(), cpu: 0.2 + 0.6*random.Float64(), lifetime: 60 * math.Pow(60, random.Float64()),
		}
	}
	trace := make([]Container, containers)
	for i := range trace {
		trace[i] = jobs[random.IntN(len(jobs))].run(fmt.Sprintf("%s%07d", syntheticPrefix, i+1), random)
	}
	return trace
}

// IsSynthetic reports whether any of a trace was made up by Synthetic.
func IsSynthetic(trace []Container) bool {
	return slices.ContainsFunc(trace, func(c Container) bool { return strings.HasPrefix(c.ID, syntheticPrefix) })
}

func (j syntheticJob) run(id string, random *rand.Rand) Container {
	vary := func(by float64) float64 { return math.Exp(by * random.NormFloat64()) }
	c := Container{ID: id, Job: j.name, Request: j.request}
	steps, peak := math.Ceil(j.lifetime*vary(0.3)/syntheticInterval), j.peak*vary(0.15)
	for step := 0.0; step <= steps; step++ {
		c.Samples = append(c.Samples, Sample{
			Seconds: step * syntheticInterval,
			Memory:  float32(math.Round(float64(j.request.Memory) * min(1, peak*j.level(step/steps)*vary(0.02)))),
			VCores:  float32(math.Round(100*float64(j.request.VCores)*j.cpu*vary(0.2)) / 100),
		})
	}
	return c
}
