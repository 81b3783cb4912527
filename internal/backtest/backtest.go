// Package backtest replays a trace's containers on simulated nodes, through the policy and
// eviction code of production, and says what a policy would gain and cost.
package backtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/headroom-scheduler/headroom/internal/backtest/tracefile"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

// Setup is the simulated cluster, which is the same for each policy that is compared.
type Setup struct {
	// Physical is one node's size. With no vcores, CPU is no limit.
	Physical wire.Size
	// Baseline is YARN's configured size, and the physical one where it is zero.
	Baseline wire.Size
	Bounds   capacitywire.Bounds
	Rules    policywire.Rules
	// Window is the time over which the agent takes memory's peak.
	Window   time.Duration
	Nodes    int
	Duration time.Duration
	Seed     uint64
}

// Policy is a way to run the nodes.
type Policy struct {
	Name string
	// sizing is that of an agent that runs Headroom's own policy, and newSizer makes another.
	sizing   policywire.Sizing
	newSizer func() Sizer
	// oracle admits containers by their future, and not by capacity.
	oracle bool
}

// ReadingInterval is the pace at which an agent measures its containers.
const ReadingInterval = 5 * time.Second

// Sizer stands in for one node's sizing policy. It gets each reading.
type Sizer func(capacitywire.Reading, policywire.Rules) wire.Size

// The policies of `headroom backtest`. Static and Oracle have no agent.
var (
	Static    = Policy{Name: "static"}
	Threshold = Policy{Name: string(policywire.ByThreshold), sizing: policywire.ByThreshold}
	Forecast  = Policy{Name: string(policywire.ByForecast), sizing: policywire.ByForecast}
	Oracle    = Policy{Name: "oracle", oracle: true}
)

// Policies lists them, from the plainest.
func Policies() []Policy { return []Policy{Static, Threshold, Forecast, Oracle} }

// Custom is a policy that sizes nodes in its own way, and evicts as Headroom does.
func Custom(name string, newSizer func() Sizer) Policy {
	return Policy{Name: name, sizing: policywire.ByThreshold, newSizer: newSizer}
}

// Replayable returns the containers that lived for a second or more. The others would do no
// work, and only make the eviction rate look lower.
func Replayable(trace []tracefile.Container) []tracefile.Container {
	return slices.DeleteFunc(slices.Clone(trace), func(c tracefile.Container) bool { return c.Lifetime() < 1 })
}

// Oversized reports whether a container uses too much for a node, even alone.
func (s Setup) Oversized(c tracefile.Container) bool {
	return slices.ContainsFunc(c.Samples, func(sample tracefile.Sample) bool {
		return float64(sample.Memory) > oracleLimit*float64(s.Physical.Memory)
	})
}

// Check says why a trace cannot run on the setup's nodes, if it cannot.
func (s Setup) Check(trace []tracefile.Container) error {
	if trace = Replayable(trace); len(trace) == 0 {
		return errors.New("no container has samples a second apart, so there is nothing to replay")
	}
	baseline := s.conditions(trace).Baseline
	for _, c := range trace {
		if c.Request.Exceeds(baseline) {
			return fmt.Errorf("container %q asks for %v, which is more than a node has; give a larger --node-memory or --node-vcores", c.ID, c.Request)
		}
	}
	return nil
}

// Compare simulates each policy on the same backlog. It calls advance for each simulated minute
// of each, from several goroutines.
func Compare(ctx context.Context, trace []tracefile.Container, s Setup, policies []Policy, advance func()) ([]Result, error) {
	if err := s.Check(trace); err != nil {
		return nil, err
	}
	results := make([]Result, len(policies))
	var runs sync.WaitGroup
	for i, p := range policies {
		runs.Go(func() {
			c := newCluster(Replayable(trace), s, p)
			c.run(ctx, advance)
			results[i] = c.result()
		})
	}
	if runs.Wait(); ctx.Err() != nil {
		return nil, ctx.Err()
	}
	for _, baseline := range results {
		for i, r := range results {
			switch {
			case baseline.Work == 0:
			case baseline.Policy == Static.Name:
				results[i].WorkVsStatic = r.Work / baseline.Work
			case baseline.Policy == Oracle.Name:
				results[i].WorkVsOracle = r.Work / baseline.Work
			}
		}
	}
	return results, nil
}
