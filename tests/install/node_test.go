//go:build matrix

package install

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/rig/spark"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

var (
	baseline = wire.Size{Memory: 1024, VCores: 8}
	request  = wire.Size{Memory: 256, VCores: 1}
)

// active is a policy at a test's pace. The machine's own disk may be as full as it likes.
const active = "policy: {mode: active, min_interval: 2s, warmup: 2s, disk: {threshold: off}}\n"

func startNode(t *testing.T, acls bool) *stack.Stack {
	t.Helper()
	return stack.Start(t, stack.Options{
		YARN:     hadoop.Options{NodeSize: baseline, MaxAllocation: wire.Size{Memory: 512, VCores: 1}, ACLs: acls},
		Physical: wire.Size{Memory: 2048, VCores: 4}, Agent: "window: 3s", Config: active,
	})
}

// overcommit starts the worker and the agent, and returns a job that holds more than the baseline.
func overcommit(s *stack.Stack) *hadoop.Application {
	s.TB.Helper()
	s.Worker.Start()
	s.Agent.Start()
	job := s.Submit(5, request, "-memory", "20", "-lifetime", "1h")
	s.Eventually("YARN has handed out more than the baseline", func() bool { return s.InYARN().Containers == 6 && s.InYARN().Allocated.Memory > baseline.Memory })
	return job
}

// asUnit is a unit's command, held to its capabilities. It stands in for systemd, and applies nothing else.
func asUnit(t *testing.T, r root, name string) []string {
	t.Helper()
	prereq.Programs(t, "setpriv")
	unit := read(t, r.path("usr/lib/systemd/system/"+name))
	setting := func(key string) []string {
		return strings.Fields(regexp.MustCompile(`(?m)^` + key + `=(.*)$`).FindStringSubmatch(unit)[1])
	}
	capabilities := "-all"
	for _, capability := range setting("CapabilityBoundingSet") {
		capabilities += ",+" + strings.ToLower(strings.TrimPrefix(capability, "CAP_"))
	}
	command := setting("ExecStart")
	command[0] = r.path(stack.Must(os.Readlink(r.path(command[0])))(t))
	return append([]string{"setpriv", "--no-new-privs", "--bounding-set=" + capabilities}, command...)
}

// submit runs a real Spark job through an installed program, and returns what it printed: the jars that its driver has.
func submit(t *testing.T, s *stack.Stack, program string) stack.Outcome {
	t.Helper()
	prereq.Spark(t)
	distribution := stack.Must(spark.Fetch(t.Context(), spark.Version(), t.Output()))(t)
	script := filepath.Join(t.TempDir(), "jars.py")
	stack.Check(t, os.WriteFile(script, []byte("import pyspark\nprint('jars=' + pyspark.SparkContext().getConf().get('spark.jars', 'none'))\n"), 0o644))
	return stack.Run(t, append(s.Env(), distribution.Env()...), "", "env", "--chdir", filepath.Dir(script), program,
		"spark", "submit", "--", "--master", "local[1]", "--conf", "spark.ui.enabled=false", script)
}

// TestThePackageOnARealNode installs what `make dist` builds, and upgrades and removes it under load.
func TestThePackageOnARealNode(t *testing.T) {
	r := newRoot(t, dpkg)
	dist := makeDist(t, "1.0.0")
	expect(t, r.installFrom(t, dist), 0)
	s := startNode(t, false)
	// The daemons run outside the root, and the package's scripts inside it. They share the state directory.
	stack.Check(t, os.MkdirAll(r.path("var/lib/headroom"), 0o750))
	stack.Check(t, os.Symlink(r.path("var/lib/headroom"), s.StateDir()))
	r.write(t, "etc/headroom/headroom.env", "TEMPORAL_ADDRESS='"+s.TemporalAddress()+"'\nHEADROOM_REDIS_URL='"+s.Redis.URL+"'\n")
	s.Worker.UseCommand("/", asUnit(t, r, "headroom-worker.service")...)
	s.Agent.UseCommand("/", asUnit(t, r, "headroom-agent.service")...)
	job := overcommit(s)
	untouched := func() bool {
		// The job's master hands back containers that it was granted beyond its need.
		ended := slices.DeleteFunc(stack.Must(job.Exits())(s.TB), func(e hadoop.Exit) bool { return e.Status == hadoop.ExitAborted })
		if len(ended) > 0 {
			s.TB.Logf("these have ended: %+v", ended)
		}
		return len(ended) == 0 && len(stack.Must(job.Launches())(s.TB)) == 5 && s.InYARN().Containers == 6
	}
	s.Eventually("every container runs", untouched)
	if log := s.Agent.Log(); !strings.Contains(log, "version=1.0.0") || !strings.Contains(log, "SignalOthers:true ReadPIDFiles:true LockMemory:true") {
		t.Errorf("the agent's log is:\n%s", log)
	}

	s.Step(t, "a driver gets the jar by a path that no upgrade changes", func(t *testing.T) {
		lasting := stack.Must(filepath.EvalSymlinks(r.path(jarLink)))(t)
		expect(t, submit(t, s, r.path(program)), 0, "jars=file://"+lasting)
	})

	s.Step(t, "an upgrade neither drains nor evicts", func(t *testing.T) {
		r.systemctl(t)
		expect(t, r.installFrom(t, pack(t, "1.0.1", standInJar(t, "next"))), 0)
		if calls := r.systemctl(t); !strings.Contains(calls, restart) {
			t.Fatalf("systemctl was called with:\n%s", calls)
		}
		for _, daemon := range []*stack.Daemon{s.Agent, s.Worker} {
			stack.Check(t, daemon.Stop())
			if size := s.InYARN().Capacity; size.Memory < baseline.Memory {
				t.Errorf("the node has shrunk to %v", size)
			}
			daemon.Start()
		}
		s.Eventually("the node has grown again", func() bool { return s.InYARN().Capacity.Memory > baseline.Memory })
		s.Throughout(5*time.Second, "every container runs", untouched)
	})

	s.Step(t, "a removal is refused while the node holds more than its baseline", func(t *testing.T) {
		expect(t, r.manage(t, []string{"HEADROOM_RETIRE_TIMEOUT=5s"}, r.purge...), 1, "not removed")
		s.Eventually("the extra capacity is back", func() bool { return s.InYARN().Capacity == baseline })
		if calls := r.systemctl(t); calls != "" || !r.has(program) || !s.Agent.Healthy() || !untouched() {
			t.Fatalf("the guard or a container is gone; systemctl was called with:\n%s", calls)
		}
	})

	s.Step(t, "then it retires the node, and teardown leaves nothing", func(t *testing.T) {
		stack.Check(t, job.Kill(t.Context()))
		// Isolate points Temporal's profile at /dev/null, which in the root is a plain file with the scripts' output.
		r.write(t, "dev/null", "")
		removal := r.manage(t, nil, r.purge...)
		if expect(t, removal, 0, s.Host+" is retired"); strings.Contains(removal.Stderr, "headroom node retire") {
			t.Fatalf("the workflow was not ended: %+v", removal)
		}
		stack.Check(t, s.Agent.Wait())
		if size := s.InYARN().Capacity; size != baseline || r.has(program) {
			t.Errorf("the node has %v, and the program is there: %v", size, r.has(program))
		}
		s.Eventually("no node is listed", func() bool { return len(stack.Must(s.Control.ListNodes(t.Context()))(t)) == 0 })
		stack.Check(t, s.Worker.Stop())
		expect(t, headroom(s, "teardown", "--yes"), 0, nodewire.Workflow, sparkwire.Workflow)
		s.Eventually("Temporal has deleted it all", func() bool { return len(stack.Must(s.Control.Namespace.Runs(t.Context(), stack.Timeout))(t)) == 0 })
		expect(t, headroom(s, "teardown"), 0, "nothing is left")
	})
}
