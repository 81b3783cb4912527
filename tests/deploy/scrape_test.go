package deploy

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

const (
	// recording is what a real YARN said of an idle node.
	recording = "../../internal/yarn/testdata/3.4.3/idle.txt"
	// settling is how long a metric may take to appear.
	settling = 30 * time.Second
)

// exported returns the series of a real worker and a real agent, as Prometheus would label them.
func exported(t *testing.T) []string {
	t.Helper()
	prereq.Linux(t)
	s := stack.StartSimulated(t, stack.Simulated{Nodes: 1, Options: stack.Options{Worker: "sweep_interval: 1s"}})
	s.Worker.Start()
	s.Agent.Start()
	agentURL := startAgent(t, s)
	s.Headroom("node", "resume", "--all") // any decision will do

	worker := func() string {
		_, body := s.Worker.Get("/metrics")
		return body
	}
	agent := func() string { return get(t, agentURL) }
	return slices.Concat(
		scrape(t, "headroom-worker", worker, "headroom_fleet_nodes", "headroom_fleet_restrained", `headroom_rollout_overdue_seconds{subject="policy"}`),
		scrape(t, "headroom-agent", agent, "headroom_lease_renewed", "headroom_node_disk", `vcores{kind="capacity"}`, `vcores{kind="used_by_yarn"}`),
	)
}

// scrape returns a daemon's series, once it has made a decision and has those that appear late.
func scrape(t *testing.T, job string, metrics func() string, late ...string) []string {
	t.Helper()
	late = append(late, "headroom_decisions_total")
	for began := time.Now(); time.Since(began) < settling; time.Sleep(250 * time.Millisecond) {
		text := metrics()
		if late = slices.DeleteFunc(late, func(name string) bool { return strings.Contains(text, name) }); len(late) == 0 {
			return withEveryDecision(t, labelled(job, text))
		}
	}
	t.Fatalf("after %v, %s does not export %q", settling, job, late)
	return nil
}

// startAgent starts `headroom agent`, since simulated agents serve no metrics, and returns the URL of its own.
// It can kill nothing: it is in shadow mode, is switched to no-kill, and its node is one sleeping process.
func startAgent(t *testing.T, s *stack.Stack) string {
	t.Helper()
	run := func(spec process.Spec) *process.Process {
		p := stack.Must(process.Start(spec))(t)
		t.Cleanup(p.Kill)
		return p
	}
	dir, yarn := t.TempDir(), recordedYARN(t)
	write := func(name, text string) string {
		file := filepath.Join(dir, name)
		stack.Check(t, os.WriteFile(file, []byte(text), 0o644))
		return file
	}
	write("no-kill", "")
	node := run(process.Spec{Name: "node", Path: "sleep", Args: []string{"600"}})
	listen := fmt.Sprint("127.0.0.1:", stack.Must(process.FreePort())(t))
	config := writeYAML(t, object{
		"state_dir": dir,
		"temporal":  object{"address": s.TemporalAddress()},
		"redis":     object{"url": s.Redis.URL},
		"yarn":      object{"resourcemanagers": []string{yarn}, "nodemanager": yarn, "local_dirs": []string{t.TempDir()}, "user": "headroom"},
		"node":      object{"name": stack.Node.Host, "pid_file": write("node.pid", fmt.Sprint(node.PID())), "baseline": object{"memory": "4GiB", "vcores": 8}},
		"agent":     object{"listen": listen, "window": "2s"},
		"policy":    object{"mode": string(policywire.Shadow)},
	})
	log := filepath.Join(dir, "agent.log")
	run(process.Spec{Name: "agent", Path: stack.Binary(t, "headroom"), Args: []string{"agent", "--config", config}, LogFile: log})
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the end of the agent's log:\n%s", process.Tail(log))
		}
	})
	return "http://" + listen + "/metrics"
}

// recordedYARN plays both the ResourceManager and the NodeManager, and returns its URL.
func recordedYARN(t *testing.T) string {
	t.Helper()
	replies := map[string]string{}
	for _, m := range regexp.MustCompile(`(?m)^[rn]m (GET .*)\n200\n(.*)`).FindAllStringSubmatch(read(t, recording), -1) {
		replies[m[1]] = m[2]
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if reply, ok := replies[r.Method+" "+r.URL.RequestURI()]; ok {
			_, _ = io.WriteString(w, reply) // it fails only if the agent has gone
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// get returns nothing until the server is up.
func get(t *testing.T, url string) string {
	t.Helper()
	response, err := http.DefaultClient.Do(stack.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, url, http.NoBody))(t))
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	return string(stack.Must(io.ReadAll(response.Body))(t))
}

var sample = regexp.MustCompile(`(?m)^(\w+)(?:\{(.*)\})? \S+$`)

// labelled returns a scrape's series, and up, with the labels that the runbook asks for.
func labelled(job, text string) (series []string) {
	target := fmt.Sprintf(`cluster="default",job=%q,instance=%[1]q`, job)
	for _, m := range sample.FindAllStringSubmatch(text+"\nup 1", -1) {
		series = append(series, m[1]+"{"+strings.TrimPrefix(m[2]+","+target, ",")+"}")
	}
	return series
}

// withEveryDecision adds the decisions that have not been made, and so have no series yet. Each is a
// copy of a real series, with an action and a result that internal/wire declares.
func withEveryDecision(t *testing.T, series []string) []string {
	t.Helper()
	i := slices.IndexFunc(series, func(s string) bool { return strings.HasPrefix(s, "headroom_decisions_total{") })
	if i < 0 {
		t.Fatal("no decision was counted")
	}
	source, made := read(t, "../../internal/wire/eventwire/event.go"), series[i]
	for _, action := range captures(`\bAction += ("\w+")`, source) {
		for _, result := range captures(`\bResult += ("\w+")`, source) {
			series = append(series, relabel(relabel(made, "action", action), "result", result))
		}
	}
	slices.Sort(series)
	return slices.Compact(series)
}

func relabel(series, label, quoted string) string {
	return regexp.MustCompile(`\b`+label+`="\w+"`).ReplaceAllLiteralString(series, label+"="+quoted)
}
