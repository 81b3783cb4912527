package spark

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-scheduler/headroom/internal/policy/rerun"
	"github.com/headroom-scheduler/headroom/internal/policy/rollout"
	"github.com/headroom-scheduler/headroom/internal/policy/totals"
	"github.com/headroom-scheduler/headroom/internal/spark/sparklog"
	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
	"github.com/headroom-scheduler/headroom/internal/wire/totalswire"
)

// recovered is the event log of a job on a real standalone Spark 3.5.9, without its paths. Its one task ran out of heap, and succeeded at 2×.
const recovered = "app-20261229042038-0001"

var end = time.UnixMilli(1798518044583)

func TestAReportByHandFromARealLog(t *testing.T) {
	outcome, err := readOutcome(sparklog.EventLog{Paths: []string{filepath.Join("testdata", recovered)}}, end, time.Hour)
	if err != nil {
		t.Fatal(err)
	}
	// The log's times, in seconds past one minute, and its sizes: the driver has 640 MiB and 1 core, an executor 512 MiB and 4, the larger one 1024 and 4.
	const started, executor, failed, larger, ended = 37.891, 40.834, 41.622, 43.906, 44.583
	const (
		mbSaved     = 640*(failed-started) + 512*(failed-executor) - 1024*(ended-larger) // 2387.84 + 403.456 − 693.248
		vcoresSaved = 1*(failed-started) + 4*(failed-executor) - 4*(ended-larger)        // 3.731 + 3.152 − 2.708
	)
	// Beside it, the same job fails after its retries, and two untreated ones run, of which one fails.
	exhausted := outcome
	exhausted.Failed, exhausted.Cause = true, sparkwire.ExecutorMemory
	untreated := sparkwire.JobOutcome{JobInfo: outcome.JobInfo, Arm: sparkwire.Untreated, StartedAt: outcome.StartedAt}
	outOfMemory := untreated
	outOfMemory.Failed, outOfMemory.Cause = true, sparkwire.ExecutorMemory

	figures := func(outcomes ...sparkwire.JobOutcome) totals.JobFigures {
		var ledger totalswire.JobLedger
		for _, o := range outcomes {
			shard, entry := rollout.EntryOf(rolloutwire.Rollout{}, o)
			ledger.Shard = shard
			ledger.Rows.Add(entry.JobRow)
		}
		var days totalswire.JobDays
		days.Add(ledger)
		return totals.ReportJobs(days).DaysByTier[0]
	}
	near := func(a, b float64) bool { return math.Abs(a-b) < 1e-6 }
	if f := figures(outcome); f.Day != "2026-12-29" || f.Tier != sparkwire.AdHoc || f.Recovered != 1 || !near(f.MBSecondsSaved, mbSaved) || !near(f.VCoreSecondsSaved, vcoresSaved) {
		t.Errorf("got %+v from %+v", f, outcome)
	}
	f := figures(outcome, outcome, outcome, exhausted, untreated, outOfMemory)
	if f.Recovered != 3 || f.Exhausted != 1 || !near(f.MBSecondsSaved, 3*mbSaved-1024*(ended-larger)) || !near(*f.OOMFall, 1-0.25/0.5) {
		t.Errorf("got %+v", f)
	}
}

func TestALogCountsAsTheRunThatSubmittedIt(t *testing.T) {
	assigned := end.Add(-time.Minute).UTC()
	got, known := rerun.OutcomeOf(runOf(sparklog.Diagnosis{
		App: "application_1_2", Name: "other", Outcome: sparklog.Failed, Cause: sparklog.DriverMemory,
		DriverMBSeconds: 1, ExecutorMBSeconds: 2, Plugin: sparklog.Plugin{State: "installed"},
		Facts: sparklog.Facts{User: "ann", StartedAt: end.Add(-time.Second), EndedAt: end, Settings: map[string]string{
			sparkwire.KeyRun: "run-7", sparkwire.KeyJob: "orders", sparkwire.KeyTier: "tier2", sparkwire.KeyArm: "treated",
			sparkwire.KeyQueue: "etl", sparkwire.KeyAssignedAt: assigned.Format(time.RFC3339Nano),
		}},
	}))
	want := sparkwire.JobOutcome{
		Key: "run-7", App: "application_1_2", JobInfo: sparkwire.JobInfo{Job: "orders", Tier: sparkwire.Tier2, Queue: "etl", User: "ann"},
		Arm: sparkwire.Treated, StartedAt: assigned, Seconds: 1, MBSeconds: 3, Failed: true, Cause: sparkwire.DriverMemory,
	}
	if diff := cmp.Diff(want, got); !known || diff != "" {
		t.Errorf("known is %v (-want +got):\n%s", known, diff)
	}
}

func TestWhenALogCounts(t *testing.T) {
	whole, err := os.ReadFile(filepath.Join("testdata", recovered))
	if err != nil {
		t.Fatal(err)
	}
	const failure = `{"Event":"SparkListenerApplicationEnd","Timestamp":1798518044583,"ExitCode":1}` + "\n"
	log := string(whole)
	unended, _, _ := strings.Cut(log, `{"Event":"SparkListenerJobEnd"`)
	with := func(text, old, more string) string { return strings.Replace(text, old, more+old, 1) }
	attempt := func(text, number string) string { return with(text, `"App Name"`, `"App Attempt ID":"`+number+`",`) }
	for _, c := range []struct {
		name   string
		files  map[string]string
		silent time.Duration
		want   string
	}{
		{"one that has ended", map[string]string{"": log, ".crc": ""}, 0, "treated succeeded"},
		{"whose plugin declined", map[string]string{"": strings.Replace(log, `"installed"`, `"declined"`, 1)}, 0, "declined succeeded"},
		{"one under a local master", map[string]string{"": with(log, `"spark.headroom.job"`, `"spark.master":"local[2]",`)}, 0, "declined succeeded"},
		{"one that runs", map[string]string{".inprogress": unended}, time.Hour, errUnfinished.Error()},
		{"whose driver has died", map[string]string{".inprogress": unended}, 7 * time.Hour, "treated failed"},
		{"a failure", map[string]string{"": unended + failure}, 0, "treated failed"},
		{"that YARN may repeat", map[string]string{"_1": attempt(unended+failure, "1")}, time.Minute, errUnfinished.Error()},
		{"and has", map[string]string{"_1": attempt(unended+failure, "1"), "_2": attempt(log, "2")}, time.Minute, "treated succeeded"},
		{"that its submitter may rerun", map[string]string{"": with(unended+failure, `"spark.headroom.job"`, `"spark.headroom.rerunnable":"true",`)}, time.Hour, errUnfinished.Error()},
		{"no log", map[string]string{".txt": "hello"}, 0, "not a Spark log"},
	} {
		dir := t.TempDir()
		for suffix, text := range c.files {
			name := map[bool]string{true: "."}[suffix == ".crc"] + recovered + suffix
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
		}
		logs, listErr := sparklog.EventLogs(dir)
		if err != nil || listErr != nil || len(logs) != 1 {
			t.Fatalf("%s: %v, %v, %v", c.name, logs, err, listErr)
		}
		logs[0].Modified = end.Add(-24 * time.Hour)
		outcome, err := readOutcome(logs[0], end.Add(c.silent), 6*time.Hour)
		got := string(outcome.Arm) + map[bool]string{true: " failed", false: " succeeded"}[outcome.Failed]
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: %s", c.name, got)
		}
	}
}
