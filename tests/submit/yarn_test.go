package submit

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

const (
	yarnClient  = "--rerun-safe -- --master yarn app.jar"
	yarnCluster = "--rerun-safe -- --master yarn --deploy-mode cluster app.jar"
)

// manager is a ResourceManager with one application, in a state that the test sets.
type manager struct {
	app   string
	state atomic.Value
	asked atomic.Int64
}

var applications atomic.Int64

const (
	running      = `"state":"RUNNING","finalStatus":"UNDEFINED"`
	finished     = `"state":"FINISHED","finalStatus":"SUCCEEDED"`
	killed       = `"state":"KILLED","finalStatus":"KILLED"`
	masterKilled = `"state":"FAILED","finalStatus":"FAILED","diagnostics":"AM Container for appattempt_1_1_000001 exited with  exitCode: -104"`
)

func (j *job) onYARN(state, settings string) *manager {
	m := &manager{app: fmt.Sprintf("application_1767225600000_%04d", applications.Add(1))}
	m.state.Store(state)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.asked.Add(1)
		switch state, tag := m.state.Load(), r.FormValue("applicationTags"); {
		case state != "" && path.Base(r.URL.Path) == m.app:
			fmt.Fprintf(w, `{"app":{"id":%q,"memorySeconds":1234,%s}}`, m.app, state)
		case state != "" && tag != "" && strings.Contains(strings.Join(j.calls(), " "), "spark.yarn.tags="+tag):
			fmt.Fprintf(w, `{"apps":{"app":[{"id":%q,"applicationTags":%q,"memorySeconds":1234,%s}]}}`, m.app, tag, state)
		case tag != "":
			fmt.Fprint(w, `{"apps":{}}`)
		default:
			http.NotFound(w, r)
		}
	}))
	j.Cleanup(server.Close)
	j.configure(fmt.Sprintf("yarn: {resourcemanagers: [%q]}\n%s", server.URL, settings))
	return m
}

func (m *manager) awaitPolling(j *job) {
	j.Helper()
	stack.Check(j.T, j.Start())
	eventually(j.T, "YARN is asked again", func(context.Context) bool { return m.asked.Load() > 2 || len(j.calls()) > 1 })
}

func TestRerunsAskYARN(t *testing.T) {
	p := startPlane(t)

	t.Run("and wait until the application has ended", func(t *testing.T) {
		j := p.job(t, `[ $n = 2 ] || driver_oom`, yarnClient)
		m := j.onYARN(running, "")
		if m.awaitPolling(j); len(j.calls()) != 1 {
			t.Error("it was rerun beside itself")
		}
		m.state.Store(finished) // the master of a driver that crashed says so too
		run := j.ends("exit status 0", 2).concludes(sparkwire.AppSucceeded, "succeeded")
		if first := run.Attempts[0]; first.Outcome != sparkwire.AppFailed || first.App != m.app || run.MBSeconds != 2*1234 {
			t.Errorf("%+v", run)
		}
	})

	t.Run("by its id where no tag fits", func(t *testing.T) {
		j := p.job(t, `echo "26/01/02 03:04:05 INFO YarnClientImpl: Submitted application $APP" >&2; [ $n = 2 ] || driver_oom`,
			"--rerun-safe -- --master yarn -c spark.yarn.tags=0,1,2,3,4,5,6,7,8,9 app.jar")
		m := j.onYARN(finished, "")
		j.Env = append(j.Env, "APP="+m.app)
		j.ends("exit status 0", 2)
	})

	t.Run("and a signal ends the wait", func(t *testing.T) {
		j := p.job(t, `driver_oom`, yarnClient)
		m := j.onYARN(running, "spark: {rerun_wait: 1h}")
		m.awaitPolling(j)
		j.signal(syscall.SIGTERM)
		j.ends("exit status 1", 1).concludes(sparkwire.AppFailed, "not_ended")
	})

	t.Run("whose diagnostics are evidence", func(t *testing.T) {
		j := p.job(t, `exit 1`, "--rerun-safe -- --master yarn --deploy-mode cluster -c spark.headroom.maxScale=2 app.jar")
		j.onYARN(masterKilled, "")
		if run := j.ends("exit status 1", 2).concludes(sparkwire.AppFailed, "max_scale"); run.Attempts[1].Scale.Driver != 2 {
			t.Errorf("%+v", run)
		}
	})

	t.Run("and then for the evictions", func(t *testing.T) {
		j := p.job(t, `executor_oom`, yarnClient)
		m := j.onYARN(finished, "")
		stack.Check(t, p.control.RecordVictims(t.Context(), m.app, []evictionwire.VictimEvent{{Host: "dn-17", Event: eventwire.Event{
			Time: time.Now(), Action: eventwire.ActionEvict, Result: eventwire.Done, Method: eventwire.BySignal, Victim: eventwire.Victim{App: m.app, Container: "c"},
		}}}))
		j.ends("exit status 1", 1).says("evicted").concludes(sparkwire.AppFailed, "evicted")
	})

	for name, c := range map[string]struct {
		args, state string
		outcome     sparkwire.Outcome
		rule        string
	}{
		"one that never ends":                     {yarnClient, running, sparkwire.AppFailed, "not_ended"},
		"one that it does not know":               {yarnClient, "", sparkwire.AppFailed, "not_ended"},
		"one that was killed":                     {yarnClient, killed, sparkwire.AppKilled, "killed"},
		"one that has outlived its launcher":      {yarnCluster, running, sparkwire.AppUnknown, "outcome_unknown"},
		"one that succeeded without its launcher": {yarnCluster, finished, sparkwire.AppSucceeded, "succeeded"},
	} {
		t.Run("and leave "+name, func(t *testing.T) {
			j := p.job(t, `driver_oom`, c.args)
			j.onYARN(c.state, "spark: {rerun_wait: 1s}")
			j.ends("exit status 1", 1).concludes(c.outcome, c.rule)
		})
	}
}
