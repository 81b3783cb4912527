package bench

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"

	"github.com/headroom-scheduler/headroom/internal/cache"
	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// seedFleet starts a real workflow for each node, and keeps its view in Redis. There are
// no agents: each workflow starts with made-up totals, which it puts in its memo.
func seedFleet(b *testing.B, s *stack.Stack, count int) {
	physical, baseline := wire.Size{Memory: 256 * wire.GiB, VCores: 48}, wire.Size{Memory: 212 * wire.GiB, VCores: 48}
	reading := capacitywire.Reading{Containers: 40, Allocated: wire.Size{Memory: 280 * wire.GiB, VCores: 40}, Conditions: capacitywire.Conditions{
		Physical: physical, Baseline: baseline, Capacity: wire.Size{Memory: 290 * wire.GiB, VCores: 48},
		NodeUsage: wire.Using(160*wire.GiB, 25), YARNUsage: wire.Using(150*wire.GiB, 24),
	}}
	added := wire.Amount{Memory: 60_000}
	sums := totalswire.Sums{
		Seconds: 1, Physical: physical.Amount(), Baseline: baseline.Amount(), Allocated: reading.Allocated.Amount(), Used: reading.NodeUsage.Amount(),
		Added: totalswire.Gain{Advertised: added, Allocated: added, Used: added}, Containers: 200, Evictions: 1,
	}.Times(3600)
	now := time.Now()
	totals := &totalswire.NodeTotals{Time: now, Resync: wire.Duration(10 * time.Minute), Class: "large", Mode: policywire.Active, Physical: physical, Containers: 40}
	for _, until := range []time.Time{now.AddDate(0, 0, -1), now} {
		totals.Days = append(totals.Days, totalswire.DayTotals{Since: until.Add(-time.Hour), Until: until, Class: "large", Mode: policywire.Active, Sums: sums, ReceivedAt: until})
	}

	nodes := make([]wire.Node, count)
	var starts errgroup.Group
	starts.SetLimit(8)
	for i := range nodes {
		node := wire.Node{Cluster: stack.Node.Cluster, Host: fmt.Sprintf("simulated-%04d", i+1)}
		nodes[i] = node
		starts.Go(func() error {
			_, err := s.Control.Temporal().ExecuteWorkflow(b.Context(), client.StartWorkflowOptions{ID: node.WorkflowID(), TaskQueue: wire.ControlQueue(node.Cluster)},
				nodewire.Workflow, nodewire.NodeState{NodeStatus: nodewire.NodeStatus{Node: node}, Totals: totals})
			return err
		})
	}
	stack.Check(b, starts.Wait())
	keepViews(b, s, nodes, reading)

	for began, ready := time.Now(), 0; ready < count; time.Sleep(5 * time.Second) {
		if time.Since(began) > 20*time.Minute {
			b.Fatalf("only %d of %d workflows have a memo", ready, count)
		}
		ready = 0
		for _, m := range stack.Must(s.Control.ListNodes(b.Context()))(b) {
			if m.Totals != nil {
				ready++
			}
		}
	}
}

func keepViews(b *testing.B, s *stack.Stack, nodes []wire.Node, reading capacitywire.Reading) {
	redis := stack.Must(cache.Open(config.Redis{URL: s.Redis.URL}))(b)
	var keeping sync.WaitGroup
	b.Cleanup(func() { keeping.Wait(); redis.Close() })
	publish := func(ctx context.Context) {
		for _, node := range nodes {
			view := &cache.View{Time: time.Now(), Mode: policywire.Active, Class: "large", Reading: reading}
			if _, err := redis.Publish(ctx, node, nil, view); err != nil && ctx.Err() == nil {
				b.Error(err)
				return
			}
		}
	}
	publish(b.Context())
	keeping.Go(func() {
		for ticks := time.Tick(cache.LivenessTTL / 3); ; {
			select {
			case <-ticks:
				publish(b.Context())
			case <-b.Context().Done():
				return
			}
		}
	})
}
