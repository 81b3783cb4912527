package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// The node on which evictions are tested. Its floor is YARN's maximum allocation.
var (
	roomy         = wire.Size{Memory: 3072, VCores: 4}
	roomyBaseline = wire.Size{Memory: 2560, VCores: 32}
)

const floor wire.MiB = 512

// Levels of usage, in percent of the node. Each lies midway between two thresholds of
// the tuning, since the JVMs' memory drifts.
const (
	settled  = 45 // too much to reopen the node, and too little to shrink it
	short    = 66
	extreme  = 79
	critical = 93
)

// fixedSize keeps the node from growing past its baseline, so that it has room for ten containers.
const fixedSize = "overcommit_threshold: 30%, dropoff_threshold: 50%, max_ratio: 0.5"

// tuning replaces sections of the policy under which evictions are tested.
type tuning struct{ memory, cpu, limits, disk, taints string }

func (t tuning) String() string {
	return fmt.Sprintf(`policy:
  mode: active
  min_interval: 2s
  warmup: 2s
  memory: {%s}
  cpu: {%s}
  eviction: {threshold: 60%%, extreme_threshold: 72%%, critical_threshold: 86%%, protect: {priority: 5, tags: [critical]}, %s}
  disk: {%s}
  taints: {stall_threshold: off, %s}
`, cmp.Or(t.memory, "overcommit_threshold: 40%, dropoff_threshold: 50%"), t.cpu, t.limits, cmp.Or(t.disk, "threshold: off"), cmp.Or(t.taints, "hold: 3s"))
}

// pressureFixture is an active node whose agent and worker run. An empty localDir is one on the machine's disk.
func pressureFixture(t *testing.T, tuned tuning, localDir string) (fixture, *collector) {
	t.Helper()
	prereq.LongRun(t)
	s := fixture{baseline: roomyBaseline, Stack: stack.Start(t, stack.Options{
		YARN: hadoop.Options{
			Profile: hadoop.Production, NodeSize: roomyBaseline, MaxAllocation: wire.Size{Memory: floor, VCores: 1}, LocalDir: localDir,
			// One container can then press the whole node, which makes the victim certain.
			Properties: map[string]string{"yarn.nodemanager.pmem-check-enabled": "false"},
		},
		Physical: roomy, Agent: "lease: 20s, window: 3s", Config: tuned.String(), HistoryLimit: 150,
	})}
	traces := newCollector(t)
	s.Agent.Env, s.Worker.Env = traces.overHTTP(), traces.overHTTP()
	s.Worker.Start()
	s.Agent.Start()
	s.Eventually("the agent is ready", s.Agent.Ready)
	return s, traces
}

func (s fixture) retune(tuned tuning) {
	s.TB.Helper()
	s.Configure(tuned.String())
	stack.Check(s.TB, s.Agent.Signal(syscall.SIGHUP))
}

func (s fixture) closed() bool {
	node := s.InYARN()
	return node.Capacity.Memory == max(floor, node.Allocated.Memory-1)
}

func (s fixture) open() bool { return s.InYARN().Capacity.Memory >= s.baseline.Memory }

func (s fixture) tainted(key capacitywire.TaintKey) bool {
	s.TB.Helper()
	return slices.ContainsFunc(s.status().Taints, func(t capacitywire.Taint) bool { return t.Key == key })
}

// forbidKills creates the no-kill file, and returns a function that removes it.
func (s fixture) forbidKills() (allow func()) {
	s.TB.Helper()
	file := filepath.Join(s.StateDir(), "no-kill")
	stack.Check(s.TB, os.WriteFile(file, nil, 0o644))
	return func() { stack.Check(s.TB, os.Remove(file)) }
}

// audited returns an actor's records of one action with one result.
func (s fixture) audited(actor audit.Actor, action eventwire.Action, result eventwire.Result) []audit.Record {
	s.TB.Helper()
	return slices.DeleteFunc(s.Audit(actor), func(r audit.Record) bool { return r.Action != action || r.Result != result })
}
