package install

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/control"
	"github.com/headroom-scheduler/headroom/internal/control/nodeclient"
	"github.com/headroom-scheduler/headroom/internal/wire/fleetwire"
	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

const nodes = 6

// onPostgres is simulated nodes and two workers, on a Temporal whose stores are in PostgreSQL.
type onPostgres struct {
	*stack.Stack
	first, second *stack.Daemon
}

func startOnPostgres(t *testing.T) onPostgres {
	t.Helper()
	s := stack.StartOnPostgres(t, nodes, stack.Options{Agent: "resync: 10s, window: 3s", Worker: "sweep_interval: 1s", HistoryLimit: 100})
	s.Control = dial(t, s, stack.Node.Cluster)
	return onPostgres{s, s.AddWorker("first worker"), s.AddWorker("second worker")}
}

func dial(t *testing.T, s *stack.Stack, cluster string) *control.Client {
	t.Helper()
	cfg := stack.Must(config.Load(s.ConfigFile()))(t)
	cfg.Cluster = cluster
	client := stack.Must(control.Dial(cfg, slog.New(slog.DiscardHandler), noop.NewTracerProvider().Tracer("")))(t)
	t.Cleanup(client.Close)
	return client
}

func (p onPostgres) members() []nodeclient.ListedNode {
	return stack.Must(p.Control.ListNodes(p.TB.Context()))(p.TB)
}

func (p onPostgres) grown() bool { return p.Simulation(time.Now()).Over > 0 }

// grow starts the first worker before the second, so that it has the workflows cached.
func (p onPostgres) grow() {
	p.TB.Helper()
	p.first.Start()
	p.Agent.Start()
	policy := filepath.Join(p.Dir, "policy.yaml")
	stack.Check(p.TB, os.WriteFile(policy, []byte("policy: {mode: active, min_interval: 2s, warmup: 2s}"), 0o644))
	p.Headroom("fleet", "apply", policy)
	p.second.Start()
	p.Eventually("nodes have grown", p.grown)
}

func TestFromSetupToTeardownOnPostgres(t *testing.T) {
	t.Parallel()
	p := startOnPostgres(t)
	s, namespace := p.Stack, p.Control.Namespace

	s.Step(t, "setup creates the namespace once", func(t *testing.T) {
		expect(t, headroom(s, "setup", "--retention", "24h"), 2, "at least 48h")
		expect(t, headroom(s, "setup"), 0, "created namespace default", "168h")
		if found := p.members(); len(found) > 0 {
			t.Errorf("a new namespace has the nodes %v", found)
		}
		expect(t, headroom(s, "setup"), 0, "nothing was changed")
	})

	s.Step(t, "setup changes a retention only if it is told to, or it is too short", func(t *testing.T) {
		expect(t, headroom(s, "setup", "--retention", "72h"), 0, "from 168h", "to 72h")
		expect(t, headroom(s, "setup"), 0, "72h", "nothing was changed")
		stack.Check(t, namespace.SetRetention(t.Context(), time.Hour))
		expect(t, headroom(s, "setup", "--json"), 0, `"retention_was": "1h`)
		if has := stack.Must(namespace.Retention(t.Context()))(t); has != 7*24*time.Hour {
			t.Errorf("the retention is %v", has)
		}
	})

	s.Step(t, "two workers grow the fleet, and memos show it", func(t *testing.T) {
		p.grow()
		s.Eventually("every node is listed, and a memo has its lease", func() bool {
			listed := p.members()
			return len(listed) == nodes && slices.ContainsFunc(listed, func(m nodeclient.ListedNode) bool { return m.Leased && m.Totals != nil })
		})
		expect(t, headroom(s, "fleet", "report"), 0, "simulated-")
		expect(t, headroom(s, "spark", "runs"), 0)
	})

	s.Step(t, "teardown refuses while nodes or workers run", func(t *testing.T) {
		s.Headroom("rollout", "start", documentedPlan(t))
		expect(t, headroom(s, "teardown", "--yes"), 1, "of its nodes, such as simulated-", "headroom agent retire")
		stack.Check(t, s.Agent.Stop())
		var listed []nodeclient.ListedNode
		// A listing can miss a workflow that is continuing as new.
		s.Eventually("every node is listed", func() bool { listed = p.members(); return len(listed) == nodes })
		for _, m := range listed {
			stack.Check(t, s.Control.Temporal().TerminateWorkflow(t.Context(), m.WorkflowID(), "", "the simulation has ended"))
		}
		s.Eventually("no node is listed", func() bool { return len(p.members()) == 0 })
		expect(t, headroom(s, "teardown", "--yes"), 1, "stop every `headroom worker`")
	})

	s.Step(t, "teardown deletes one cluster's workflows and keys, once it is told to", func(t *testing.T) {
		keys := redis.NewClient(stack.Must(redis.ParseURL(s.Redis.URL))(t))
		defer keys.Close()
		const othersKey = "headroom:v1:default-2:alive:dn-1"
		stack.Check(t, keys.Set(t.Context(), othersKey, "{}", 0).Err())
		other := dial(t, s, "default-2")
		stack.Check(t, other.StartFleet(t.Context()))
		stack.Check(t, errors.Join(p.first.Stop(), p.second.Stop()))

		const namesakesKey = "headroom:v1:default:alive:dn-1"
		stack.Check(t, keys.Set(t.Context(), namesakesKey, "{}", 0).Err())
		expect(t, headroom(s, "teardown", "--yes"), 1, "an agent has written")
		stack.Check(t, keys.Del(t.Context(), namesakesKey).Err())
		s.Eventually("no agent is alive", func() bool { return headroom(s, "teardown").Status != 1 })

		expect(t, headroom(s, "teardown"), 2, "would delete", fleetwire.Workflow, rolloutwire.Workflow, "totals", "add --yes")
		expect(t, headroom(s, "teardown", "--yes"), 0, "deleted", fleetwire.Workflow, "Redis keys")
		if left := stack.Must(keys.Keys(t.Context(), "*").Result())(t); !slices.Equal(left, []string{othersKey}) {
			t.Errorf("Redis has %v", left)
		}
		if runs := stack.Must(other.Namespace.Runs(t.Context(), stack.Timeout))(t); len(runs) != 1 || !runs[0].Running {
			t.Errorf("the other cluster has %+v", runs)
		}
	})

	s.Step(t, "a new worker inherits nothing", func(t *testing.T) {
		p.first.Start()
		if policy := stack.Must(s.Control.Policy(t.Context()))(t); policy != nil {
			t.Errorf("the fleet's policy is %+v", policy)
		}
		s.Headroom("rollout", "start", documentedPlan(t)) // which is refused while one is under way
	})
}

// documentedPlan returns a file with the canary plan of docs/how-to/turn-on-overcommit.md.
func documentedPlan(t *testing.T) string {
	t.Helper()
	block := regexp.MustCompile("(?s)```yaml\n(.*?) *```").FindStringSubmatch(read(t, filepath.Join(stack.Root(t), "docs", "how-to", "turn-on-overcommit.md")))
	file := filepath.Join(t.TempDir(), "plan.yaml")
	stack.Check(t, os.WriteFile(file, []byte(block[1]), 0o644))
	return file
}
