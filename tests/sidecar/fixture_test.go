// Package sidecar tests the agent beside a real NodeManager, each in a cgroup and namespaces
// of its own, and has a real kube-apiserver check the manifests. No kubelet runs.
package sidecar

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/headroom-scheduler/headroom/internal/control/rpc"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

var record = flag.String("record", "", "save the node's histories in a new directory of this `name`, under tests/replay/testdata")

func TestMain(m *testing.M) {
	stack.Isolate()
	os.Exit(m.Run())
}

const limit = 2 * wire.GiB

var baseline = wire.Size{Memory: 1536, VCores: 16}

// fixture is a stack whose NodeManager runs in a pod.
type fixture struct {
	*stack.Stack
	t               *testing.T
	nodeManagerSpec process.Spec
	agentCgroup     *process.Cgroup
	redis           *redis.Client

	*pod
	node               wire.Node
	socket, config     string
	agent, nodeManager container
}

// status is what scripts read from the socket.
type status struct {
	NodeManager bool `json:"nodemanager"`
	Limits      struct {
		Memory wire.MiB `json:"memory_mb"`
	} `json:"limits"`
	Physical, Baseline, Capacity wire.Size
	Draining                     bool
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	needPods(t)
	s := &fixture{t: t, Stack: stack.Start(t, stack.Options{
		YARN:     hadoop.Options{NodeSize: baseline, MaxAllocation: wire.Size{Memory: 256, VCores: 1}},
		Physical: wire.Size{Memory: limit, VCores: 4}, AccountCPU: true, Worker: "sweep_interval: 1s, probe_timeout: 5s, retire_after: 5s",
	})}
	s.nodeManagerSpec = specOf(t, "nodemanager", s.NodeManager.PID())
	s.nodeManagerSpec.Cgroup = s.Cgroup
	stack.Check(t, s.NodeManager.Stop())
	s.agentCgroup = stack.Must(process.NewCgroup("headroom-sidecar", 512))(t)
	t.Cleanup(func() { stack.Check(t, s.agentCgroup.Remove()) })
	s.redis = redis.NewClient(stack.Must(redis.ParseURL(s.Redis.URL))(t))
	t.Cleanup(func() { stack.Check(t, s.redis.Close()) })
	s.Worker.Start()
	return s
}

// schedule makes a new pod, with its volumes, and starts its sidecar.
func (s *fixture) schedule(name string) {
	s.pod, s.node = newPod(s.t, s.Stack), wire.Node{Cluster: stack.Node.Cluster, Host: name}
	// A socket's path must be short, and other users must be able to reach this one.
	dir := stack.Must(os.MkdirTemp("", "pod"))(s.t)
	pause := s.pause
	s.t.Cleanup(func() { pause.Kill(); _ = os.RemoveAll(dir) })
	stack.Check(s.t, os.Chmod(dir, 0o755))
	s.socket, s.config = filepath.Join(dir, "agent.sock"), filepath.Join(dir, "headroom.yaml")
	stack.Check(s.t, os.WriteFile(s.config, fmt.Appendf(nil, `state_dir: %q
temporal: {address: %q}
redis: {url: %q}
sidecar: {socket: %q, uids: [4242]}
node: {physical: {vcores: 4}}
agent: {listen: "", window: 3s}
policy: {mode: active, memory: {min_change: 1MiB}, min_interval: 2s, warmup: 2s, disk: {threshold: off}, eviction: {grace: 2s}}
`, filepath.Join(dir, "state"), s.TemporalAddress(), s.Redis.URL, s.socket), 0o644))
	s.startAgent()
}

func (s *fixture) startAgent() {
	s.agent = s.run(s.t, process.Spec{
		Name: "sidecar", Path: stack.Binary(s.t, "headroom"), Args: []string{"agent", "--config", s.config}, Cgroup: s.agentCgroup,
		Env: []string{"HADOOP_CONF_DIR=" + s.NodeManager.ConfDir(), "HEADROOM_NODE_NAME=" + s.node.Host},
	})
}

// call runs a command for the socket, without a config.
func (s *fixture) call(args ...string) stack.Outcome {
	s.TB.Helper()
	return stack.Run(s.TB, nil, "", stack.Binary(s.TB, "headroom"), append(append([]string{"agent"}, args...), "--json", "--socket", s.socket)...)
}

func (s *fixture) must(args ...string) status {
	s.TB.Helper()
	o := s.call(args...)
	if o.Status != 0 {
		s.TB.Fatalf("%v: %+v", args, o)
	}
	return stack.Decode[status](s.TB, o.Stdout)
}

// curl calls the socket as a user, and returns the answer with its status at the end.
func (s *fixture) curl(uid int, method, route, body string) string {
	s.TB.Helper()
	return stack.Run(s.TB, nil, body, "setpriv", fmt.Sprint("--reuid=", uid), "curl", "--disable", "--silent", "--noproxy", "*", "--write-out", "%{http_code}",
		"--unix-socket", s.socket, "--request", method, "--data-binary", "@-", "http://agent"+route).Stdout
}

// inYARN returns the node as the ResourceManager has it, and the size that the NodeManager itself reports.
func (s *fixture) inYARN() (yarn.Node, wire.Size) {
	info, err := s.NodeManager.Client().Info(s.TB.Context())
	if err != nil {
		return yarn.Node{}, wire.Size{}
	}
	node, _ := s.YARN.ResourceManager.Client().Node(s.TB.Context(), info.ID)
	return node, info.Capacity
}

func (s *fixture) capacity() wire.MiB {
	node, _ := s.inYARN()
	return node.Capacity.Memory
}

func (s *fixture) hasWorkflow() bool {
	_, err := s.Control.Status(s.TB.Context(), s.node)
	return !errors.Is(err, rpc.ErrNotRunning)
}

func (s *fixture) keys() []string {
	return stack.Must(s.redis.Keys(s.TB.Context(), "*"+s.node.Host+"*").Result())(s.TB)
}

func expectEnding(tb testing.TB, got, want string) {
	tb.Helper()
	if !strings.HasSuffix(got, want) {
		tb.Errorf("got %.300s, want it to end with %s", got, want)
	}
}
