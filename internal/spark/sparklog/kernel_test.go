package sparklog

import (
	"testing"

	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
)

func TestABareKillIsMemoryOnlyIfAnAgentSawWhy(t *testing.T) {
	const (
		app                     = "application_1700000000000_0007"
		master, executor, other = "container_e03_1700000000000_0007_02_000001", "container_e03_1700000000000_0007_02_000003", "container_e03_1700000000000_0007_02_000004"
		ofOverhead              = "failed executor_memory container spark.executor.memoryOverhead"
		crash                   = "org.apache.spark.SparkException: Python worker exited unexpectedly (crashed)" + frames
	)
	killed := func(container string) string {
		return "ExecutorLostFailure (executor 2 exited caused by one of the running tasks) Reason: Container from a bad node: " + container +
			" on host: node-7. Exit status: 137. Diagnostics: [2025-03-01 10:00:00.000]Container killed on request. Exit code is 137"
	}
	masterKilled := entry("INFO Client: Application report for %s (state: FAILED)", app) +
		entry("INFO Client: \n\t diagnostics: Application failed 2 times due to AM Container for appattempt_1700000000000_0007_000002 exited with  exitCode: 137\n\t final status: FAILED")
	of := func(container string) []evictionwire.VictimEvent {
		return []evictionwire.VictimEvent{{Host: "node-7", Event: eventwire.Event{Victim: eventwire.Victim{Container: container, App: app}}}}
	}
	for _, c := range []struct{ name, log, atLimit, evicted, want string }{
		{"an executor at its own limit", aborts(0, 7, killed(executor)), executor, "", ofOverhead},
		{"another container at its own", aborts(0, 7, killed(executor)), other, "", ofAKill},
		{"an executor that was also evicted", aborts(0, 7, killed(executor)), executor, executor, ofAKill},
		{"fetches from such an executor", lost(2, 1, killed(executor)) + diesOfJob(fetchAbort), executor, "", ofOverhead},
		{"a bug after such a kill", lost(0, 7, killed(executor)) + finished(0, 7) + aborts(1, 0, ordinary), executor, "", ofABug},
		{"a Python worker whose executor lived on", aborts(0, 7, crash), executor, "", ofOverhead},
		{"a Python worker, when the kill ended an executor", lost(0, 1, killed(executor)) + aborts(1, 7, crash), executor, "", ofAKill},
		{"a Python worker, when the kill was in the master", aborts(0, 7, crash), master, "", ofAKill},
		{"the master at its own limit", masterKilled, master, "", "failed driver_memory driver spark.driver.memoryOverhead"},
		{"the master, when an executor was at its own", masterKilled, executor, "", ofAKill},
	} {
		t.Run(c.name, func(t *testing.T) {
			e := examine(t, c.log+stopped)
			before := e.Diagnosis()
			if sparkwire.Cause(before.Cause).IsMemory() || !before.Unexplained {
				t.Errorf("without the record: %+v", before)
			}
			e.Record = evictionwire.AppState{App: app, OOMKills: of(c.atLimit), Evictions: of(c.evicted)}
			d := e.Diagnosis()
			if brief(d) != c.want || d.FromAgent != sparkwire.Cause(d.Cause).IsMemory() || d.FromAgent != (d.Evidence[0].Source == "the agent on node-7") {
				t.Errorf("got %+v, want %s", d, c.want)
			}
		})
	}
}

func TestTheRecordOfAnotherApplicationExplainsNothing(t *testing.T) {
	named := entry("INFO Client: Application report for application_1700000000000_0007 (state: RUNNING)")
	e := examine(t, named+aborts(0, 7, "org.apache.spark.SparkException: Python worker exited unexpectedly (crashed)"+frames)+stopped)
	victim := eventwire.Victim{Container: "container_e03_1700000000000_0008_01_000003", App: "application_1700000000000_0008"}
	e.Record = evictionwire.AppState{App: victim.App, OOMKills: []evictionwire.VictimEvent{{Event: eventwire.Event{Victim: victim}}}}
	if got := brief(e.Diagnosis()); got != ofAKill {
		t.Errorf("got %q", got)
	}
}
