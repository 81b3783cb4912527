// Package e2e tests the whole product as users run it, on real Temporal, Redis and YARN.
package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	historypb "go.temporal.io/api/history/v1"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/stack"
	"github.com/headroom-scheduler/headroom/workflows"
)

var record = flag.String("record", "", "save the workflows' histories in a new directory of this `name`, under tests/replay/testdata")

func TestMain(m *testing.M) {
	stack.Isolate()
	os.Exit(m.Run())
}

var (
	host     = stack.Node.Host
	physical = wire.Size{Memory: 2048, VCores: 4}
	request  = wire.Size{Memory: 256, VCores: 1}
)

// quick is a policy at a test's pace, with the default thresholds and caps for resizing. Eviction
// is kept well clear of a dropoff, and the machine's own disk may be as full as it likes.
// With the default min_change, a step that lands just under the cap would leave the node there.
func quick(mode policywire.Mode) string {
	return fmt.Sprintf("policy: {mode: %s, memory: {min_change: 1MiB}, min_interval: 2s, warmup: 2s, disk: {threshold: off}, "+
		"eviction: {threshold: 98%%, extreme_threshold: 98%%, critical_threshold: 98%%}}\n", mode)
}

// fixture is a stack, and the questions that tests ask of it.
type fixture struct {
	*stack.Stack
	baseline wire.Size
}

func newFixture(t *testing.T, baseline wire.Size, dominant bool, mode policywire.Mode) fixture {
	t.Helper()
	// A lone, full node has nothing to spare under the dominant calculator, so it could not shrink with the monitor on.
	monitor := map[string]string{"yarn.resourcemanager.scheduler.monitor.enable": strconv.FormatBool(!dominant)}
	prereq.LongRun(t)
	return fixture{baseline: baseline, Stack: stack.Start(t, stack.Options{
		YARN: hadoop.Options{
			Profile: hadoop.Production, NodeSize: baseline, MaxAllocation: wire.Size{Memory: 512, VCores: 1}, Dominant: dominant, Properties: monitor,
		},
		Physical: physical, Agent: "lease: 20s, window: 3s", Config: quick(mode), HistoryLimit: 80,
	})}
}

func (s fixture) atBaseline() bool { return s.InYARN().Capacity == s.baseline }

// givenBack reports whether the node is as near its baseline as it can be without YARN preempting.
func (s fixture) givenBack() bool {
	node := s.InYARN()
	return node.Capacity == s.baseline.Max(wire.Size{Memory: node.Allocated.Memory - 1})
}

// overcommitted reports whether YARN both offers and has handed out more memory than is configured.
func (s fixture) overcommitted() bool {
	node := s.InYARN()
	return node.Capacity.Memory > s.baseline.Memory && node.Allocated.Memory > s.baseline.Memory
}

func (s fixture) status() nodewire.NodeStatus {
	s.TB.Helper()
	return stack.Decode[nodewire.NodeStatus](s.TB, s.Headroom("node", "show", s.Host, "--json"))
}

func (s fixture) happened(match func(eventwire.Event) bool) bool {
	s.TB.Helper()
	return slices.ContainsFunc(stack.Decode[[]eventwire.Event](s.TB, s.Headroom("node", "history", s.Host, "--json")), match)
}

func (s fixture) noticed(drift capacitywire.Drift) func() bool {
	return func() bool { return s.happened(func(e eventwire.Event) bool { return e.Drift == drift }) }
}

// expectNoKills checks that neither YARN nor the kernel has ended a container of a job that runs for an hour.
func (s fixture) expectNoKills(job *hadoop.Application) {
	s.TB.Helper()
	exits := slices.DeleteFunc(stack.Must(job.Exits())(s.TB), func(e hadoop.Exit) bool { return e.Status == hadoop.ExitAborted })
	if kills := stack.Must(s.Cgroup.OOMKills())(s.TB); len(exits) > 0 || kills > 0 || stack.Must(job.Status(s.TB.Context()))(s.TB).Ended() {
		s.TB.Fatalf("containers have ended: %v; the kernel killed %d", exits, kills)
	}
}

// replayAll replays what the workflows have just written, and returns the number of the node's runs.
func (s fixture) replayAll(name string) (nodeRuns int) {
	s.TB.Helper()
	nodes := s.Histories(stack.Node.WorkflowID())
	replay(s.TB, name, map[string]histories{
		"node": nodes, "fleet": s.Histories(fleetwire.WorkflowID(stack.Node.Cluster)),
		"eviction": s.HistoriesOfType(evictionwire.Workflow), "app": s.HistoriesOfType(evictionwire.AppWorkflow),
	})
	return len(nodes)
}

type histories = []*historypb.History

func replay(tb testing.TB, name string, byKind map[string]histories) {
	tb.Helper()
	for kind, runs := range byKind {
		for i, history := range runs {
			stack.Check(tb, stack.Replay(history, workflows.Register))
			if *record != "" {
				dir := filepath.Join("..", "replay", "testdata", *record)
				stack.Check(tb, os.MkdirAll(dir, 0o755))
				stack.SaveHistory(tb, filepath.Join(dir, fmt.Sprintf("%s-%s-%d.json.gz", name, kind, i+1)), history)
			}
		}
	}
}
