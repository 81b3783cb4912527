//go:build matrix

package install

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

type finding struct{ Check, Status, Detail, Remedy string }

type diagnosis struct {
	OK       bool
	Findings []finding
}

func (d diagnosis) has(check, status, phrase string) bool {
	return slices.ContainsFunc(d.Findings, func(f finding) bool {
		return f.Check == check && f.Status == status && strings.Contains(f.Detail+f.Remedy, phrase)
	})
}

func (d diagnosis) expect(tb testing.TB, check, status, phrase string) {
	tb.Helper()
	if !d.has(check, status, phrase) {
		tb.Errorf("want %s to be %s, with %q: %+v", check, status, phrase, d.Findings)
	}
}

// diagnose runs a doctor, and checks what holds for each of its reports.
func diagnose(s *stack.Stack, env []string, args ...string) diagnosis {
	tb := s.TB
	tb.Helper()
	o := stack.Run(tb, append(s.Env(), env...), "", stack.Binary(tb, "headroom"), append([]string{"doctor", "--json", "--timeout=1m"}, args...)...)
	d := stack.Decode[diagnosis](tb, o.Stdout)
	failed := slices.ContainsFunc(d.Findings, func(f finding) bool { return f.Status == "fail" })
	unremedied := slices.ContainsFunc(d.Findings, func(f finding) bool { return f.Status != "ok" && f.Remedy == "" })
	if unremedied || d.OK == failed || o.Status != map[bool]int{true: 1}[failed] {
		tb.Errorf("the report is at odds with itself: %+v", o)
	}
	return d
}

// unusedAddress is a port of the test's own, on which nothing listens.
func unusedAddress(tb testing.TB) string {
	return fmt.Sprint("127.0.0.1:", stack.Must(process.FreePort())(tb))
}

func TestDoctor(t *testing.T) {
	s := startNode(t, true)
	with := func(yarn string) { s.Configure(active + "yarn: {" + yarn + "}\n") }
	const admin = "user: " + hadoop.Admin

	s.Step(t, "a new cluster lacks a worker, and nothing is changed", func(t *testing.T) {
		with("user: stranger")
		d := diagnose(s, nil)
		d.expect(t, "workers", "fail", "headroom worker")
		d.expect(t, "rights", "warn", "stranger is not named")
		d.expect(t, "temporal", "warn", "headroom setup")
		runs := stack.Must(s.Control.Namespace.Runs(t.Context(), stack.Timeout))(t)
		if _, err := os.Stat(s.StateDir()); err == nil || len(runs) > 0 || s.InYARN().Capacity != baseline {
			t.Errorf("the state directory: %v; workflows: %v; the node: %v", err, runs, s.InYARN())
		}
	})

	with(admin)
	s.Headroom("setup")
	overcommit(s)

	s.Step(t, "a healthy node passes", func(t *testing.T) {
		var d diagnosis
		s.Eventually("the containers and the scheduler have started", func() bool {
			d = diagnose(s, nil)
			return d.has("containers", "ok", "6 measured") && d.has("calculator", "ok", "ignores vcores")
		})
		for check, phrase := range map[string]string{
			"config": s.Host, "state_dir": s.StateDir(), "cgroups": s.Cgroup.Path(), "nodemanager": baseline.String(), "resizable": "RUNNING",
			"resourcemanager": hadoop.Version(), "rights": hadoop.Admin, "temporal": "168h", "workers": "answers", "redis": "read", "clock": "ResourceManager",
		} {
			d.expect(t, check, "ok", phrase)
		}
		d.expect(t, "clock", "ok", "Redis")
		t.Log("\n" + s.Headroom("doctor"))
		s.Headroom("doctor", "worker")
	})

	s.Step(t, "missing privileges are warnings", func(t *testing.T) {
		expect(t, stack.Run(t, s.Env(), "", "setpriv", "--bounding-set=-kill,-sys_nice", stack.Binary(t, "headroom"), "doctor"), 0, "WARN", "remedy: if any do, give it CAP_KILL")
	})

	s.Step(t, "a user without rights fails", func(t *testing.T) {
		with("user: stranger")
		diagnose(s, nil).expect(t, "rights", "fail", "yarn.admin.acl")
	})

	s.Step(t, "a wrong clock fails", func(t *testing.T) {
		// The fault is injected: this proxy moves the real ResourceManager's time.
		proxy := httputil.NewSingleHostReverseProxy(stack.Must(url.Parse(s.YARN.ResourceManager.URL()))(t))
		proxy.ModifyResponse = func(r *http.Response) error {
			r.Header.Set("Date", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))
			return nil
		}
		ahead := httptest.NewServer(proxy)
		defer ahead.Close()
		with(fmt.Sprintf("%s, resourcemanagers: [%q]", admin, ahead.URL))
		diagnose(s, nil).expect(t, "clock", "fail", "behind the ResourceManager")
	})

	s.Step(t, "wrong settings fail, each by itself", func(t *testing.T) {
		with(fmt.Sprintf("%s, local_dirs: [%q]", admin, s.Dir))
		d := diagnose(s, []string{"TEMPORAL_NAMESPACE=absent"})
		d.expect(t, "containers", "fail", "yarn.local_dirs")
		d.expect(t, "temporal", "fail", "headroom setup")
		d.expect(t, "redis", "ok", "")

		with(admin)
		cfg := strings.Replace(read(t, s.ConfigFile()), s.Cgroup.Path(), s.Cgroup.Path()+"/absent", 1)
		stack.Check(t, os.WriteFile(s.ConfigFile(), []byte(cfg), 0o644))
		diagnose(s, nil).expect(t, "cgroups", "fail", "node.cgroup")
		with(admin)
		expect(t, headroom(s, "doctor", "gatway"), 2, "gateway")
	})

	s.Step(t, "a gateway needs Spark and the jar", func(t *testing.T) {
		s.Configure("spark: {plugin_jar: " + s.ConfigFile() + "}\n")
		d := diagnose(s, []string{"PATH=", "SPARK_HOME="}, "gateway")
		d.expect(t, "spark", "fail", "SPARK_HOME")
		d.expect(t, "plugin", "fail", "make plugin")
		d.expect(t, "workers", "ok", "")
	})

	s.Step(t, "servers that are down fail", func(t *testing.T) {
		with(admin)
		s.Agent.Kill()
		s.Worker.Kill()
		s.YARN.ResourceManager.Kill()
		s.Redis.Kill()
		d := diagnose(s, nil)
		for _, check := range []string{"resourcemanager", "redis", "workers"} {
			d.expect(t, check, "fail", "")
		}
		d.expect(t, "nodemanager", "ok", "")

		s.Temporal.Kill()
		s.NodeManager.Kill()
		d = diagnose(s, nil, "--timeout=5s")
		d.expect(t, "temporal", "fail", "TEMPORAL_ADDRESS")
		d.expect(t, "nodemanager", "fail", "headroom doctor gateway")
	})
}
