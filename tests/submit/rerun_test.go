package submit

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

const (
	standalone = "--rerun-safe -- --master spark://m:7077 "
	installed  = `echo "26/01/02 03:04:05 INFO MemoryRetryPlugin: Headroom: installed, with rungs double_cpus whole_executor 2x 3x 4x" >&2; `
)

func joined(megabytes string) string {
	return `echo "26/01/02 03:04:05 INFO BlockManagerMasterEndpoint: Registering block manager 10.0.0.7:4000 with ` +
		megabytes + ` MiB RAM, BlockManagerId(2, 10.0.0.7, 4000, None)" >&2; `
}

func (p *plane) audited(t *testing.T, run sparkwire.SparkRun) (records []audit.Record) {
	for line := range strings.Lines(string(stack.Must(os.ReadFile(audit.Path(p.dir, audit.Worker)))(t))) {
		if r := stack.Decode[audit.Record](t, line); r.Spark != nil && r.Spark.Submission.Run == run.Run {
			records = append(records, r)
		}
	}
	return records
}

func TestReruns(t *testing.T) {
	p := startPlane(t)
	t.Run("input", p.testInput)

	t.Run("each part grows on its own and all is on record", func(t *testing.T) {
		j := p.job(t, `echo "password hunter2" >&2; case $n in 1|3) executor_oom;; 2) driver_oom;; esac`,
			standalone+"--executor-memory 3g -c spark.secret=hunter2 hunter2.jar hunter2")
		j.Env = append(j.Env, "TOKEN=hunter2")
		run := j.ends("exit status 0", 4).concludes(sparkwire.AppSucceeded, "succeeded")
		for i, want := range []string{"3g", "6g", "6g", "9g"} {
			if call := j.calls()[i]; !strings.Contains(call, "--executor-memory "+want) || strings.Contains(call, "--driver-memory 2g") != (i > 1) {
				t.Errorf("call %d is %s", i+1, call)
			}
		}
		history := stack.Must(proto.Marshal(p.keep(t, "reruns", run)))(t)
		if !bytes.Contains(history, []byte("executor_memory")) || bytes.Contains(history, []byte("hunter2")) || bytes.Contains(history, []byte("heap space")) {
			t.Errorf("the history is %q", history)
		}

		var actions []string
		records := p.audited(t, run)
		for _, r := range records {
			if actions = append(actions, string(r.Action)); r.TraceID == "" || r.TraceID != run.Attempts[0].Decision.TraceID {
				t.Errorf("%+v is not in the run's one trace", r)
			}
		}
		if fmt.Sprint(actions) != "[treat rerun rerun rerun conclude]" || records[2].Spark.Attempt.Cause != sparkwire.DriverMemory || records[2].Spark.Evictions == nil {
			t.Errorf("the audit log has %v", actions)
		}

		shown := stack.Run(t, nil, "", stack.Binary(t, "headroom"), "spark", "runs", j.name, "--config", p.config())
		if lines := strings.Split(strings.TrimSpace(shown.Stdout), "\n"); len(lines) != 5 || !strings.Contains(lines[2], "rerun: the driver ran out of memory") {
			t.Errorf("%+v", shown)
		}
	})

	t.Run("up to four times the size", func(t *testing.T) {
		p.job(t, `driver_oom`, standalone+"app.jar").ends("exit status 1", 4).concludes(sparkwire.AppFailed, "max_scale")
	})

	t.Run("when the plugin has declined", func(t *testing.T) {
		script := `[ $n = 2 ] && exit; echo "26/01/02 03:04:05 WARN MemoryRetryPlugin: Headroom: declined: unknown Spark" >&2; executor_oom`
		p.job(t, script, standalone+"-c spark.dynamicAllocation.enabled=true app.jar").ends("exit status 0", 2)
	})

	for name, c := range map[string]struct{ script, args, rule string }{
		"a job that is not marked safe":   {`driver_oom`, "--", "not_safe"},
		"a bare kill":                     {`abort 'ExecutorLostFailure (executor 2 exited caused by one of the running tasks) Reason: Command exited with code 137'`, standalone, "ambiguous"},
		"an ordinary exception":           {`abort java.lang.IllegalStateException`, standalone, "not_memory"},
		"what the plugin has tried":       {installed + `executor_oom`, standalone, "plugin"},
		"what a quiet plugin has tried":   {`executor_oom`, standalone + "-c spark.dynamicAllocation.enabled=true", "plugin"},
		"a master that the code chose":    {`executor_oom`, "--rerun-safe --", "other_master"},
		"a driver whose children live on": {`(until [ ! -e calls ]; do sleep 0.1; done) & driver_oom`, standalone, "not_ended"},
	} {
		t.Run("not "+name, func(t *testing.T) {
			p.job(t, c.script, c.args+" app.jar").ends("exit status 1", 1).concludes(sparkwire.AppFailed, c.rule)
		})
	}

	t.Run("not a JVM that was told to stop", func(t *testing.T) {
		p.job(t, `(driver_oom); exit 143`, standalone+"app.jar").ends("exit status 143", 1).concludes(sparkwire.AppUnknown, "signalled")
	})

	t.Run("a driver that kills itself for lack of memory", func(t *testing.T) {
		script := `[ $n = 2 ] && exit
			printf '#\n# java.lang.OutOfMemoryError: Java heap space\n# -XX:OnOutOfMemoryError="kill -9 %%p"\n#   Executing /bin/sh -c "kill -9 %d"...\n' $$
			kill -9 $$`
		if run := p.job(t, script, standalone+"app.jar").ends("exit status 0", 2).run(); run.Attempts[0].Cause != sparkwire.DriverMemory {
			t.Errorf("%+v", run)
		}
	})

	t.Run("while the executors grow", func(t *testing.T) {
		p.job(t, joined("$((n * 400))")+`executor_oom`, standalone+"app.jar").ends("exit status 1", 4).concludes(sparkwire.AppFailed, "max_scale")
	})

	t.Run("only once if the code sets their size", func(t *testing.T) {
		p.job(t, joined("400")+`executor_oom`, standalone+"app.jar").ends("exit status 1", 2).concludes(sparkwire.AppFailed, "no_growth")
	})

	t.Run("one whose executors never come is given up", func(t *testing.T) {
		script := `[ $n = 1 ] && executor_oom; for i in {1..600}; do echo 'WARN TaskSchedulerImpl: Initial job has not accepted any resources' >&2; sleep 0.1; done`
		p.job(t, script, standalone+"-c spark.headroom.executorWait=300ms app.jar").ends("exit status 1", 2).says("gave up the rerun")
	})

	for name, c := range map[string]struct {
		script, args string
		outcome      sparkwire.Outcome
		rule         string
	}{
		"a detached standalone launcher": {``, "--master spark://m:7077", sparkwire.AppUnknown, "detached"},
		"a detached YARN launcher":       {``, "--master yarn -c spark.yarn.submit.waitAppCompletion=false", sparkwire.AppUnknown, "detached"},
		"a Kubernetes launcher":          {``, "--master k8s://m", sparkwire.AppUnknown, "outcome_unknown"},
		"a standalone launcher that waits": {
			`echo 'INFO ClientEndpoint: State of driver driver-20260102030405-0000 is FAILED, exiting spark-submit JVM.' >&2`,
			"--master spark://m:7077 -c spark.standalone.submit.waitAppCompletion=true", sparkwire.AppFailed, "not_memory",
		},
	} {
		t.Run("status 0 is no success from "+name, func(t *testing.T) {
			p.job(t, c.script, "--rerun-safe -- --deploy-mode cluster "+c.args+" app.jar").ends("exit status 0", 1).concludes(c.outcome, c.rule)
		})
	}
}
