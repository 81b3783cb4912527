package faults

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/faults/check"
	"github.com/headroom-scheduler/headroom/tests/faults/link"
	"github.com/headroom-scheduler/headroom/tests/faults/plan"
	"github.com/headroom-scheduler/headroom/tests/faults/variant"
	"github.com/headroom-scheduler/headroom/tests/stack"
	"github.com/headroom-scheduler/headroom/tests/stack/tmpfs"
)

var physical = wire.Size{Memory: 3072, VCores: 4}

// settings restate for the checker what the policy and the cluster below come to.
var settings = check.Settings{
	Baseline: wire.Size{Memory: 2048, VCores: 32},
	Floor:    wire.Size{Memory: 512, VCores: 1},
	Cap:      wire.Size{Memory: 3072, VCores: 32},
	Lease:    8 * time.Second,
	Short:    physical.Memory * 60 / 100,
}

// policy has a test's pace, and thresholds far enough apart for plan's levels.
const policy = `policy:
  mode: active
  min_interval: 2s
  warmup: 2s
  memory: {overcommit_threshold: 40%, dropoff_threshold: 50%, max_ratio: 1, change_ratio: 2}
  eviction: {threshold: 60%, extreme_threshold: 72%, critical_threshold: 84%, grace: 2s, signal_budget: 1000}
  disk: {threshold: off}
  taints: {stall_threshold: off, hold: 3s}
`

// rig is a stack whose every part can be broken, and the notes of what was done to it.
type rig struct {
	*stack.Stack
	links map[plan.Target]*link.Link
	// program is the agent's, and agentDir its state directory, on a disk of its own.
	program, agentDir string
	// clock is zero unless the program follows it.
	clock    variant.Clock
	load     *load
	resender *resender
	// turns let each target have one fault at a time.
	turns sync.Map

	mu       sync.Mutex
	evidence check.Evidence
	// rivals are the state directories of further agents, each with its log.
	rivals []string
	pauses int
}

func newRig(tb testing.TB, program string, clock variant.Clock) *rig {
	tb.Helper()
	s := stack.Start(tb, stack.Options{Physical: physical, HistoryLimit: 150, YARN: hadoop.Options{
		NodeSize: settings.Baseline, MaxAllocation: settings.Floor,
		Properties: map[string]string{
			// One container can then press the whole node.
			"yarn.nodemanager.pmem-check-enabled": "false",
			// Stock YARN's timeout, so that the ResourceManager never drops a frozen node.
			"yarn.nm.liveness-monitor.expiry-interval-ms": "600000",
		},
	}})
	r := &rig{Stack: s, program: program, agentDir: tmpfs.Mount(tb, 64, 0), clock: clock, links: map[plan.Target]*link.Link{}}
	r.evidence.From, r.evidence.Settings = time.Now(), settings
	host := func(address string) string { return stack.Must(url.Parse(address))(tb).Host }
	redis, resourceManager := host(s.Redis.URL), host(s.YARN.ResourceManager.URL())
	for target, server := range map[plan.Target]string{
		plan.AgentToTemporal: s.TemporalAddress(), plan.AgentToRedis: redis, plan.AgentToResourceManager: resourceManager,
		plan.WorkerToTemporal: s.TemporalAddress(), plan.WorkerToRedis: redis, plan.WorkerToResourceManager: resourceManager,
		plan.AgentToNodeManager: host(s.NodeManager.URL()),
	} {
		r.links[target] = link.To(tb, server)
	}

	r.load, r.resender = newLoad(s), newResender(s)
	s.Worker.Env = stack.Must(configure(filepath.Join(s.Dir, "worker.yaml"), r.workerConfig()))(tb)
	s.Agent.Env = stack.Must(r.agentEnv(filepath.Join(s.Dir, "agent.yaml"), r.agentDir, s.Agent.Address()))(tb)
	s.Agent.Use(program)
	s.Worker.Start()
	s.Agent.Start()
	return r
}

func (r *rig) workerConfig() string {
	return fmt.Sprintf(`state_dir: %q
temporal: {address: %q}
redis: {url: "redis://%s/0"}
yarn: {resourcemanagers: ["http://%s"]}
worker: {listen: %q, sweep_interval: 2s, probe_timeout: 3s}
`, r.StateDir(), r.links[plan.WorkerToTemporal].Address(), r.links[plan.WorkerToRedis].Address(),
		r.links[plan.WorkerToResourceManager].Address(), r.Worker.Address())
}

// agentEnv writes an agent's config, and returns the environment to start it with.
func (r *rig) agentEnv(file, stateDir, listen string) ([]string, error) {
	env, err := configure(file, fmt.Sprintf(`state_dir: %q
temporal: {address: %q}
redis: {url: "redis://%s/0"}
yarn: {resourcemanagers: ["http://%s"], nodemanager: "http://%s"}
node: {name: %s, cgroup: %q, physical: {vcores: %d}}
agent: {listen: %q, lease: %v, window: 3s}
`, stateDir, r.links[plan.AgentToTemporal].Address(), r.links[plan.AgentToRedis].Address(),
		r.links[plan.AgentToResourceManager].Address(), r.links[plan.AgentToNodeManager].Address(),
		r.Host, r.Cgroup.Path(), physical.VCores, listen, settings.Lease))
	if r.clock.Env != "" {
		env = append(env, r.clock.Env)
	}
	return env, err
}

func configure(file, sections string) (env []string, err error) {
	return []string{"HEADROOM_CONFIG=" + file}, os.WriteFile(file, []byte(sections+"log: {format: json}\n"+policy), 0o644)
}

// note adds to the evidence.
func (r *rig) note(add func(*check.Evidence)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	add(&r.evidence)
}
